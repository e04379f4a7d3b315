"""Executables with connectors. Compiling those takes minutes, so this runs only with FLINKC_FULL=1."""

import os
import subprocess

from servers import CACHE, PASSWORD
from support import FLINKC, files, unique


def build(folder, script):
    environment = {**os.environ, "FLINKC_CACHE_DIR": str(CACHE / "builds"), "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0"}
    subprocess.run([FLINKC, "build", "-e", script, "-o", folder / "job"], env=environment, check=True)
    return (folder / "job").read_bytes()


def test_an_executable_has_only_the_connectors_that_it_uses_and_no_password(kafka, database, tmp_path):
    orders, out, name = kafka.create(), kafka.create(), unique("customers")
    database.ask(f"CREATE TABLE {name} AS SELECT n AS id, 'c' || n AS name FROM generate_series(1, 9) n")
    kafka.send(orders, {"id": 2}, {"id": 8})
    script = kafka.table("t", "id INT, seen AS PROCTIME()", orders) + kafka.table("u", "name STRING", out)
    script += database.table("c", "id INT, name STRING", name)
    script += """INSERT INTO u SELECT name FROM t JOIN c FOR SYSTEM_TIME AS OF t.seen ON t.id = c.id WHERE name <> 'c8';
        INSERT INTO u SELECT name FROM c WHERE id > 8"""
    program = build(tmp_path, script)
    assert b"rd_kafka_produce" in program and b"parquet::file" not in program and PASSWORD.encode() not in program
    refusal = subprocess.run([tmp_path / "job"], capture_output=True, text=True)
    assert refusal.returncode == 1 and "FLINKC_SECRET_C_PASSWORD is not set" in refusal.stderr
    subprocess.run([tmp_path / "job"], env={"FLINKC_SECRET_C_PASSWORD": PASSWORD}, check=True)
    assert kafka.values(out) == [b'{"name":"c2"}', b'{"name":"c9"}']
    program = build(tmp_path, files("t", "id INT", tmp_path / "in", "avro") + "SELECT * FROM t")
    assert b"rd_kafka_produce" not in program and b"libssl" not in program
