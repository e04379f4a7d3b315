"""The metrics endpoint, read with Prometheus's own parser."""

import os
import re
import socket
import subprocess
import urllib.request
from contextlib import ExitStack

import pytest
from prometheus_client.parser import text_string_to_metric_families
from servers import wait_until
from support import FLINKC, Job, files, flinkc, table

JOB = "flink_jobmanager_job_"
TASK = "flink_taskmanager_job_task_"
OPERATOR = TASK + "operator_"
ENDLESS = table("g", "s STRING", {"connector": "datagen", "rows-per-second": 1_000_000, "fields.s.length": 1000})
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Endpoint:
    def __init__(self, said):
        self.url, port = re.search(r"metrics are at (http://127\.0\.0\.1:(\d+)/metrics)", said).groups()
        self.address = ("127.0.0.1", int(port))

    @classmethod
    def of(cls, job):
        job.says("/metrics")
        return cls(job.said())

    def text(self):
        # A silent client is given longer than this.
        with DIRECT.open(self.url, timeout=8) as answer:
            assert answer.headers["Content-Type"].startswith("text/plain; version=0.0.4")
            return answer.read().decode()

    def samples(self, name, **labels):
        families = text_string_to_metric_families(self.text())
        found = [sample for family in families for sample in family.samples if sample.name == name]
        return [sample for sample in found if labels.items() <= sample.labels.items()]

    def total(self, name, **labels):
        return sum(sample.value for sample in self.samples(name, **labels))

    def reaches(self, name, value, **labels):
        wait_until(f"{name} is {value}", lambda: self.total(name, **labels) == value, 60)


def watched(folder, columns, name="events", **options):
    (folder / "in").mkdir()
    own = {"connector": "filesystem", "path": folder / "in", "format": "csv", "source.monitor-interval": "20 ms"}
    return table(name, columns, {**own, **options})


def add(folder, name, rows):
    (folder / name).write_text(rows)
    os.rename(folder / name, folder / "in" / name)


def checkpoints(folder):
    return f"SET 'execution.checkpointing.dir' = '{folder}/saved'; SET 'execution.checkpointing.interval' = '50 ms';"


@pytest.mark.parametrize("workers", [1, 3])
def test_the_metrics_have_flinks_names_and_the_jobs_figures(tmp_path, workers):
    columns = "k INT, s BIGINT, ts AS TO_TIMESTAMP_LTZ(s, 0), WATERMARK FOR ts AS ts"
    source = watched(tmp_path, columns, **{"dead-letter.path": tmp_path / "bad.json"})
    query = "SELECT k, COUNT(*) FROM TUMBLE(TABLE events, DESCRIPTOR(ts), INTERVAL '10' SECOND)"
    query += " GROUP BY k, window_start, window_end"
    add(tmp_path, "1.csv", "1,1\n2,2\nx,y\n1,25\n")
    with Job(tmp_path, checkpoints(tmp_path) + source + query, "--metrics", "0", "--parallelism", str(workers)) as job:
        metrics = Endpoint.of(job)
        metrics.reaches(OPERATOR + "numRecordsOut", 2, operator_name="SliceAggregate")
        add(tmp_path, "2.csv", "1,3\n")
        metrics.reaches(OPERATOR + "numLateRecordsDropped", 1)
        metrics.reaches(OPERATOR + "numRecordsIn", 5, operator_name="Scan events", job_name="collect")
        metrics.reaches(OPERATOR + "numRecordsOut", 4, operator_name="Scan events")
        metrics.reaches(OPERATOR + "numRecordsInErrors", 1)
        metrics.reaches(OPERATOR + "numRecordsIn", 2, operator_name="Result")
        metrics.reaches(OPERATOR + "currentInputWatermark", 25_000 * workers, operator_name="SliceAggregate")
        assert metrics.total(OPERATOR + "stateSize", operator_name="SliceAggregate") > 0

        completed = metrics.total(JOB + "numberOfCompletedCheckpoints")
        job.until("two more checkpoints", lambda: metrics.total(JOB + "numberOfCompletedCheckpoints") > completed + 2)
        assert 0 < metrics.total(JOB + "lastCheckpointSize") < metrics.total(JOB + "lastCheckpointFullSize")
        assert len(metrics.samples(JOB + "lastCheckpointDuration")) == 1
        for name in ["numberOfFailedCheckpoints", "numRestarts"]:
            assert [sample.value for sample in metrics.samples(JOB + name)] == [0]
        for name in ["Busy", "Idle"]:
            assert len(metrics.samples(f"{TASK}accumulate{name}TimeMs")) == workers
        job.until("it has been idle", lambda: metrics.total(TASK + "idleTimeMsPerSecond", subtask_index="0") > 0)


def test_restarts_and_failed_checkpoints_are_counted(tmp_path):
    settings = """SET 'restart-strategy.type' = 'fixed-delay'; SET 'restart-strategy.fixed-delay.delay' = '1 h';
        SET 'execution.checkpointing.tolerable-failed-checkpoints' = '2';"""
    script = settings + checkpoints(tmp_path) + watched(tmp_path, "n INT") + "SELECT n FROM events"
    with Job(tmp_path, script, "--metrics", "0") as job:
        metrics = Endpoint.of(job)
        job.until("a checkpoint", lambda: metrics.total(JOB + "numberOfCompletedCheckpoints") > 0)
        os.rename(tmp_path / "saved", tmp_path / "gone")
        metrics.reaches(JOB + "numRestarts", 1)
        assert metrics.total(JOB + "numberOfFailedCheckpoints") == 3
        assert metrics.total(JOB + "numberOfCompletedCheckpoints") > 0


def test_labels_are_escaped_and_hold_no_option_or_literal(tmp_path):
    source = watched(tmp_path, "s STRING", name='`a"b\\c}`').replace("/in'", "/in', 'csv.null-literal' = 'hunter2'")
    script = (
        "SET 'pipeline.name' = 'x\"y\nz é';" + source + "SELECT s || 'hunter2' FROM `a\"b\\c}` WHERE s <> 'hunter2'"
    )
    with Job(tmp_path, script, "--metrics", "0") as job:
        metrics = Endpoint.of(job)
        labels = {"job_name": 'x"y\\nz é', "operator_name": 'Scan a"b\\c}'}
        job.until("it has metrics", lambda: metrics.samples(OPERATOR + "numRecordsIn", **labels))
        assert "hunter2" not in metrics.text()


@pytest.mark.parametrize("workers", ["1", "2"])
def test_a_job_that_is_stuck_in_its_sink_shows_back_pressure(workers):
    command = [FLINKC, "run", "--metrics", "0", "--parallelism", workers, "-e", ENDLESS + "SELECT s FROM g"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            metrics = Endpoint(process.stderr.readline())
            metrics.reaches(TASK + "backPressuredTimeMsPerSecond", 1000, subtask_index="0")
            assert metrics.total(TASK + "busyTimeMsPerSecond", subtask_index="0") == 0
        finally:
            process.kill()


def test_silent_slow_and_confused_clients_hold_up_nothing(tmp_path):
    with (
        Job(tmp_path, watched(tmp_path, "n INT") + "SELECT n FROM events", "--metrics", "0") as job,
        ExitStack() as held,
    ):
        metrics = Endpoint.of(job)
        for number in range(80):
            held.enter_context(socket.create_connection(metrics.address)).sendall(b"GET /met"[: number % 8])
        add(tmp_path, "1.csv", "7\n")
        job.shows("+I[7]")
        metrics.reaches(OPERATOR + "numRecordsIn", 1, operator_name="Result")
        for request, status in [(b"\0\1\r\n\r\n", b"400"), (b"POST / HTTP/1.1\r\n\r\n", b"405")]:
            with socket.create_connection(metrics.address, timeout=8) as client:
                client.sendall(request)
                assert client.recv(100).split()[1] == status


def test_a_port_in_use_stops_the_script_before_it_writes(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        script = files("t", "n INT", tmp_path / "out", "csv") + "INSERT INTO t VALUES (1)"
        said = flinkc("run", "--metrics", str(port), script=script, status=1).stderr
    assert f"cannot serve metrics on '127.0.0.1:{port}'" in said and not (tmp_path / "out").exists()
