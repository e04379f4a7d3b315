"""Runs the command, and talks to topics."""

import json
import os
import signal
import subprocess
import uuid
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, ElectionType, KafkaError, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from servers import wait_until

FLINKC = os.environ.get("FLINKC", str(Path(__file__).parents[2] / "target/debug/flinkc"))
IS_FULL = os.environ.get("FLINKC_FULL") == "1"
BOUNDED = {"scan.startup.mode": "earliest-offset", "scan.bounded.mode": "latest-offset"}


def unique(stem):
    return f"{stem}_{uuid.uuid4().hex[:8]}"


def table(name, columns, options):
    quoted = lambda text: "'" + str(text).replace("'", "''") + "'"  # noqa: E731
    pairs = ",\n".join(f"{quoted(key)} = {quoted(value)}" for key, value in options.items() if value is not None)
    return f"CREATE TABLE {name} ({columns}) WITH (\n{pairs});\n"


def files(name, columns, path, format, **options):
    own = {f"{format}.{key.replace('_', '-')}": value for key, value in options.items()}
    return table(name, columns, {"connector": "filesystem", "path": path, "format": format, **own})


def flinkc(*arguments, script, status=0, env=None):
    environment = {**os.environ, "TZ": "UTC", **(env or {})}
    done = subprocess.run(
        [FLINKC, *arguments, "-"], input=script, capture_output=True, text=True, timeout=120, env=environment
    )
    assert done.returncode == status and "panicked" not in done.stderr, done.stderr
    return done


def rows(script, **options):
    """The final table of a query, each row as a dictionary."""
    return [
        json.loads(line) for line in flinkc("run", "--format", "json", script=script, **options).stdout.splitlines()
    ]


def changes(script, *flags):
    return flinkc("run", "--format", "changelog", *flags, script=script).stdout.splitlines()


def said(script):
    return flinkc("run", script=script).stderr


def failure(script, command="run"):
    return flinkc(command, script=script, status=1).stderr


class Job:
    """A job in the background, which is killed at the end of its `with`."""

    def __init__(self, folder, script, *flags):
        self.path = folder / unique("job")
        self.path.write_text(script)
        with open(f"{self.path}.out", "w") as out, open(f"{self.path}.err", "w") as err:
            command = [FLINKC, "run", "--format", "changelog", *flags, self.path]
            self.process = subprocess.Popen(command, stdout=out, stderr=err, env={**os.environ, "TZ": "UTC"})

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.process.kill()
        self.process.wait()
        if failure:
            print(self.said())

    def changes(self):
        return Path(f"{self.path}.out").read_text().splitlines()

    def said(self):
        return Path(f"{self.path}.err").read_text()

    def until(self, what, holds):
        def has_come():
            is_running = self.process.poll() is None
            return holds() or not is_running

        wait_until(what, has_come, 90)
        assert holds(), f"it ended before {what}"

    def shows(self, *wanted):
        self.until(f"it shows {wanted}", lambda: all(change in self.changes() for change in wanted))

    def says(self, text):
        self.until(f"it says {text}", lambda: text in self.said())

    def freeze(self):
        """Returns once all of its threads stand still."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)

    def stop(self):
        def catches_signal():
            caught = Path(f"/proc/{self.process.pid}/status").read_text().partition("SigCgt:")[2].split()[0]
            return int(caught, 16) >> (signal.SIGTERM - 1) & 1

        # What a test waits for may hold before the process has even started its job.
        self.until("it can stop in good order", catches_signal)
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(90) == 0, self.said()


class Topics:
    """Confluent's Python client."""

    def __init__(self, server):
        self.server = server
        self.config = {"bootstrap.servers": server.address, "log_level": 0, "reconnect.backoff.max.ms": 200}
        self.admin = AdminClient(self.config)
        self.producer = Producer({**self.config, "enable.idempotence": True, "linger.ms": 0, "partitioner": "murmur2"})

    def create(self, partitions=1, name=None, **more):
        name = name or unique("topic")
        self.admin.create_topics([NewTopic(name, partitions, **more)])[name].result()
        self.await_partitions(name, partitions)
        return name

    def await_partitions(self, topic, count):
        def is_ready():
            found = self.admin.list_topics(topic, timeout=30).topics[topic].partitions.values()
            return len(found) == count and all(partition.leader > 0 for partition in found)

        wait_until("the partitions have their leader", is_ready)

    def prefer_leaders(self):
        """Has the first replica of each partition lead it, if that is in sync."""
        self.admin.elect_leaders(ElectionType.PREFERRED).result()

    def send(self, topic, *values, **message):
        def check(error, _):
            assert error is None

        for value in values:
            value = json.dumps(value) if isinstance(value, dict) else value
            self.producer.produce(topic, value, on_delivery=check, **message)
        assert self.producer.flush(90) == 0

    def consumer(self, group="reader"):
        own = {"group.id": group, "enable.partition.eof": True, "enable.auto.commit": False, "fetch.wait.max.ms": 10}
        return Consumer({**self.config, **own, "isolation.level": "read_committed"})

    def read(self, topic):
        """The committed messages."""
        numbers = self.admin.list_topics(topic, timeout=30).topics[topic].partitions
        consumer, ended, messages = self.consumer(), set(), []
        consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in numbers])
        while len(ended) < len(numbers):
            message = consumer.poll(60)
            assert message is not None
            if message.error() is None:
                messages.append(message)
            elif message.error().code() == KafkaError._PARTITION_EOF:
                ended.add(message.partition())
        consumer.close()
        return messages

    def values(self, topic):
        return [message.value() for message in self.read(topic)]

    def table(self, name, columns, topic, options=None, format="json"):
        own = {
            "connector": "kafka",
            "topic": topic,
            "properties.bootstrap.servers": self.server.address,
            "format": format,
        }
        return table(name, columns, {**own, **BOUNDED, **(options or {})})

    def endless(self, name, columns, topic, options=None, format="json"):
        return self.table(name, columns, topic, {"scan.bounded.mode": None, **(options or {})}, format)

    def upserts(self, name, columns, topic, options=None, format="json"):
        own = {"connector": "upsert-kafka", "scan.startup.mode": None, "key.format": format, "value.format": format}
        return self.table(name, columns, topic, {**own, **(options or {})}, None)
