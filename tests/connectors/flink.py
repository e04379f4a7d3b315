"""Apache Flink with its connectors. As a program, it runs the statements that its standard input has as JSON."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from servers import artifact, call, fetched

JARS = [
    "org.apache.flink:flink-sql-connector-kafka:5.0.0-2.2",
    "org.apache.flink:flink-sql-avro:2.3.0",
    "org.apache.flink:flink-sql-avro-confluent-registry:2.3.0",
]


def command() -> list[str]:
    """What starts this program. PyFlink gets an environment of its own, since it pins its libraries."""

    def install(folder: Path) -> None:
        call(sys.executable, "-m", "venv", folder)
        call(folder / "bin/pip", "install", "apache-flink==2.3.0")

    def download(folder: Path) -> None:
        for jar in JARS:
            artifact(jar, folder)

    jars = ";".join(path.as_uri() for path in fetched("flink-jars", download).glob("*.jar"))
    return [str(fetched("flink", install) / "bin/python"), __file__, jars]


def statements(script: str) -> str:
    return json.dumps([part for part in re.split(r";\s*\n", script + "\n") if part.strip()])


def run(script: str) -> list[list[str]]:
    """The changes of each query of a script, as `--format changelog` prints them."""
    done = subprocess.run(command(), input=statements(script), capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("[")]


def main() -> None:
    os.environ.setdefault("JVM_ARGS", "-XX:TieredStopAtLevel=1 -Dfile.encoding=UTF-8")
    from pyflink.table import EnvironmentSettings, TableEnvironment

    flink = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
    settings = {
        "pipeline.jars": sys.argv[1],
        "table.dml-sync": "true",
        "parallelism.default": "1",
        "pipeline.object-reuse": "true",
    }
    settings |= {"table.local-time-zone": "UTC", "rest.bind-address": "127.0.0.1"}
    for key, value in settings.items():
        flink.get_config().set(key, value)
    for statement in json.load(sys.stdin):
        result = flink._j_tenv.executeSql(statement)
        if statement.lstrip().startswith("SELECT"):
            to_strings, rows, changes = result.getRowDataToStringConverter(), result.collectInternal(), []
            while rows.hasNext():
                row = rows.next()
                values = ", ".join(to_strings.convert(row)).replace("<NULL>", "NULL")
                changes.append(f"{row.getRowKind().shortString()}[{values}]")
            print(json.dumps(changes), flush=True)


if __name__ == "__main__":
    main()
