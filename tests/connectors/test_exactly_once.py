"""Whatever happens to a job, what it has committed is what an undisturbed run commits."""

import json
import random
import shutil
import signal
import time

import pytest
from support import IS_FULL, Job, unique

KILLS = 50 if IS_FULL else 8
ROWS_PER_ROUND = 300


def checkpointed(folder):
    return f"""SET 'execution.checkpointing.dir' = '{folder}'; SET 'execution.checkpointing.interval' = '40 ms';
        SET 'restart-strategy.type' = 'fixed-delay'; SET 'restart-strategy.fixed-delay.attempts' = '20';"""


def last_checkpoint(folder):
    return max((path.name for path in folder.glob("checkpoint-*")), default="")


def disturb(tmp_path, script, feed, restart_server):
    """Kills the job after each round of input, starts it on any number of workers, and restarts a server under it."""
    draw, folder = random.Random(1), tmp_path / "disturbed"
    for round_ in range(KILLS):
        before = last_checkpoint(folder)
        with Job(tmp_path, checkpointed(folder) + script, "--parallelism", str(draw.choice([1, 2, 4]))) as job:
            # Some kills come during the recovery.
            if draw.random() < 0.8 or round_ == 0:
                job.until("it takes a checkpoint", lambda before=before: last_checkpoint(folder) > before)
                time.sleep(draw.uniform(0, 0.6))
            feed(round_)
            if round_ in (KILLS // 3, 2 * KILLS // 3)[: 2 if IS_FULL else 1]:
                restart_server()
                time.sleep(3)
            time.sleep(draw.uniform(0, 0.15))
            assert job.process.poll() is None
    return checkpointed(folder) + script


def restarter(server):
    def restart():
        server.kill()
        server.start()

    return restart


def windows(kafka, source, sink):
    columns = "k INT, v INT, at_ BIGINT, ts AS TO_TIMESTAMP_LTZ(at_, 3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND"
    options = {
        "sink.delivery-guarantee": "exactly-once",
        "sink.transactional-id-prefix": sink,
        "key.format": "csv",
        "key.fields": "k",
    }
    return (
        kafka.endless("t", columns, source)
        + kafka.endless("u", "k INT, ends TIMESTAMP(3), n BIGINT, total INT", sink, options)
        + """INSERT INTO u SELECT k, window_end, COUNT(*), SUM(v) FROM TUMBLE(TABLE t, DESCRIPTOR(ts),
            INTERVAL '1' SECOND)
        GROUP BY k, window_start, window_end"""
    )


def send_events(kafka, topic, round_):
    """Each round has three seconds, and ten keys in each."""
    for partition in range(3):
        numbers = range(round_ * ROWS_PER_ROUND + partition, (round_ + 1) * ROWS_PER_ROUND, 3)
        kafka.send(topic, *({"k": n % 10, "v": n, "at_": n * 10} for n in numbers), partition=partition)


def finish_windows(kafka, tmp_path, script, sink, rounds):
    with Job(tmp_path, script) as job:
        job.until("all windows are there", lambda: len(set(kafka.values(sink))) >= (rounds * 3 - 2) * 10)
        job.stop()
    return sorted(kafka.values(sink))


def test_kafka_to_windows_to_kafka(kafka, tmp_path):
    source, disturbed, calm = kafka.create(3), kafka.create(2), kafka.create(2)
    script = disturb(
        tmp_path,
        windows(kafka, source, disturbed),
        lambda round_: send_events(kafka, source, round_),
        restarter(kafka.server),
    )
    assert len(kafka.values(disturbed)) > 0
    wanted = finish_windows(
        kafka, tmp_path, checkpointed(tmp_path / "calm") + windows(kafka, source, calm), calm, KILLS
    )
    assert len(wanted) == (KILLS * 3 - 2) * 10
    assert finish_windows(kafka, tmp_path, script, disturbed, KILLS) == wanted


def test_a_crash_between_a_checkpoint_and_its_commit(kafka, tmp_path):
    """The broker is frozen, so the commit of a complete checkpoint cannot go through before the job is killed."""
    source, sink, folder = kafka.create(3), kafka.create(), tmp_path / "c"
    script = checkpointed(folder).replace("40 ms", "4 s") + windows(kafka, source, sink)
    send_events(kafka, source, 0)
    with Job(tmp_path, script) as job:
        job.until("it has begun", lambda: last_checkpoint(folder))
        time.sleep(2.5)
        kafka.server.process.send_signal(signal.SIGSTOP)
        try:
            job.until("a checkpoint has output", lambda: list(folder.glob("committed-*")))
            job.process.kill()
        finally:
            kafka.server.process.send_signal(signal.SIGCONT)
    assert kafka.values(sink) == []
    assert len(finish_windows(kafka, tmp_path, script, sink, 1)) == 10
    assert len(finish_windows(kafka, tmp_path, script, sink, 1)) == 10


def test_a_zombie_is_fenced(kafka, tmp_path):
    source, sink = kafka.create(3), kafka.create()
    old, new = (checkpointed(tmp_path / name) + windows(kafka, source, sink) for name in ["old", "new"])
    send_events(kafka, source, 0)
    with Job(tmp_path, old) as zombie:
        zombie.until("it has committed", lambda: len(kafka.values(sink)) == 10)
        zombie.freeze()
        shutil.copytree(tmp_path / "old", tmp_path / "new")
        send_events(kafka, source, 1)
        with Job(tmp_path, new) as successor:
            successor.until("it has gone on", lambda: len(kafka.values(sink)) == 40)
            zombie.process.send_signal(signal.SIGCONT)
            assert zombie.process.wait(90) == 1
            assert "another run of this job has taken over" in zombie.said() and "restart" not in zombie.said()
            send_events(kafka, source, 2)
            successor.until("it still goes on", lambda: len(kafka.values(sink)) >= 70)
            successor.stop()
    assert len(kafka.values(sink)) == len(set(kafka.values(sink))) == 70


class Shop:
    """Debezium's events of orders and customers, with the join of the two that they come to."""

    def __init__(self, kafka):
        self.kafka, self.draw, self.topics, self.tables = (
            kafka,
            random.Random(2),
            [kafka.create(2), kafka.create(2)],
            [{}, {}],
        )

    def change(self, _round):
        for _ in range(60):
            side = self.draw.randrange(2)
            table, key = self.tables[side], self.draw.randrange([200, 20][side])
            row = {"id": key, "customer": self.draw.randrange(20)} if side == 0 else {"id": key, "name": unique("name")}
            before, after = table.pop(key, None), row
            if before and self.draw.random() < 0.3:
                after = None
            else:
                table[key] = row
            event = {"before": before, "after": after, "op": "c" if not before else "u" if after else "d"}
            self.kafka.producer.produce(self.topics[side], json.dumps(event), partition=key % 2)
        assert self.kafka.producer.flush(90) == 0

    def joined(self):
        orders, customers = self.tables
        return sorted(
            (key, customers[row["customer"]]["name"]) for key, row in orders.items() if row["customer"] in customers
        )

    def script(self, database, name):
        columns = ["id INT PRIMARY KEY NOT ENFORCED, customer INT", "id INT PRIMARY KEY NOT ENFORCED, name STRING"]
        tables = (
            self.kafka.endless(*each, format="debezium-json")
            for each in zip(["orders", "customers"], columns, self.topics, strict=True)
        )
        sink = database.table("u", columns[1], name, {"sink.delivery-guarantee": "exactly-once"})
        return (
            "".join(tables)
            + sink
            + "INSERT INTO u SELECT o.id, c.name FROM orders o JOIN customers c ON o.customer = c.id"
        )


@pytest.fixture
def named(database):
    name = unique("named")
    database.ask(f"CREATE TABLE {name} (id int PRIMARY KEY, name text)")
    return name


def test_debezium_joined_and_upserted_into_postgres(kafka, database, named, tmp_path):
    shop = Shop(kafka)

    def restart_both():
        restarter(database.server)()
        restarter(kafka.server)()

    script = disturb(tmp_path, shop.script(database, named), shop.change, restart_both)
    assert database.ask(f"SELECT * FROM {named}") != []
    with Job(tmp_path, script) as job:
        job.until("the table is the join", lambda: database.ask(f"SELECT * FROM {named} ORDER BY id") == shop.joined())
        job.stop()
    assert database.ask(f"SELECT * FROM {named} ORDER BY id") == shop.joined()


def test_a_zombie_is_fenced_from_postgres(kafka, database, named, tmp_path):
    shop = Shop(kafka)
    is_right = lambda: database.ask(f"SELECT * FROM {named} ORDER BY id") == shop.joined()  # noqa: E731
    shop.change(0)
    with Job(tmp_path, checkpointed(tmp_path / "old") + shop.script(database, named)) as zombie:
        zombie.until("it has committed", is_right)
        time.sleep(0.5)
        zombie.freeze()
        shutil.copytree(tmp_path / "old", tmp_path / "new")
        shop.change(1)
        with Job(tmp_path, checkpointed(tmp_path / "new") + shop.script(database, named)) as successor:
            successor.until("it has gone on", is_right)
            zombie.process.send_signal(signal.SIGCONT)
            assert zombie.process.wait(90) == 1 and "another run of this job has taken over" in zombie.said()
    assert is_right()


def test_an_outage_is_reported_and_then_ends_the_job(kafka, tmp_path):
    topic = kafka.create()
    kafka.send(topic, {"n": 1})
    scripts = [
        kafka.endless("t", "n INT", topic, {"properties.default.api.timeout.ms": millis}) + "SELECT n FROM t"
        for millis in [4000, None]
    ]
    with Job(tmp_path, scripts[0]) as impatient, Job(tmp_path, scripts[1]) as patient:
        impatient.shows("+I[1]")
        patient.shows("+I[1]")
        kafka.server.kill()
        try:
            patient.says(f"warning: cannot reach Kafka at {kafka.server.address}")
            assert (
                impatient.process.wait(90) == 1
                and f"error: cannot reach Kafka at {kafka.server.address}" in impatient.said()
            )
        finally:
            kafka.server.start()
        kafka.send(topic, {"n": 2})
        patient.shows("+I[2]")
        patient.says("is back")
