import os
import subprocess
import sys
from pathlib import Path

import pytest

import flinkc.dataframe as fd
from flinkc.common import Configuration
from flinkc.table import EnvironmentSettings, TableEnvironment

REPOSITORY = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def no_environment():
    fd.set_table_environment(None)
    fd.config._options = Configuration()


@pytest.fixture
def env():
    return TableEnvironment.create(EnvironmentSettings.in_streaming_mode())


@pytest.fixture
def batch_mode():
    fd.config.set("execution.runtime-mode", "batch")


@pytest.fixture
def silent(tmp_path):
    """An endless frame, which has two rows and then nothing more."""
    (tmp_path / "silent").mkdir()
    (tmp_path / "silent/rows.csv").write_text("a,1\na,2\n")
    return fd.read_csv(tmp_path / "silent", schema={"key": str, "n": int}, monitor_interval="1 h")


def python(*arguments, cwd=REPOSITORY, executable=sys.executable):
    """What a program prints."""
    variables = {**os.environ, "TZ": "UTC", "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run([executable, *arguments], cwd=cwd, env=variables, capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def values(frame):
    """The final rows as tuples, in an order that does not depend on the plan."""
    return sorted((tuple(row.values()) for row in frame.to_list()), key=repr)
