"""The connector `jdbc`, against PostgreSQL."""

import socket
import time
from datetime import date, datetime, timezone
from datetime import time as clock
from decimal import Decimal

import pytest
from servers import PASSWORD, free_ports
from support import Job, changes, failure, flinkc, rows, said, unique

THEIRS = """id int, flag bool, small int2, big int8, single real, ratio float8, price numeric(10, 2), wide numeric,
    name text,
    padded char(3), raw bytea, day_ date, clock time, stamp timestamp, instant timestamptz, tags text[], grid int[][],
    token uuid, doc jsonb"""
OURS = """id INT, flag BOOLEAN, small SMALLINT, big BIGINT, single FLOAT, ratio DOUBLE, price DECIMAL(10, 2),
    wide DECIMAL(38, 18),
    name STRING, padded STRING, raw BYTES, day_ DATE, clock TIME(0), stamp TIMESTAMP(6), instant TIMESTAMP_LTZ(3),
    tags ARRAY<STRING>, grid ARRAY<ARRAY<INT>>, token STRING, doc STRING"""
TOKEN = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
HOSTILE = "'); DROP TABLE x; --\"\\{é}"


def make(database, columns, *statements):
    name = unique("t")
    for statement in [f"CREATE TABLE {name} ({columns})", *statements]:
        database.ask(statement.replace("$T", name))
    return name


def test_every_type_both_ways(database):
    source, copy = make(database, THEIRS), make(database, THEIRS)
    full = (
        1,
        True,
        -3,
        -(2**63),
        1.5,
        -2.5e100,
        Decimal("-0.05"),
        Decimal("12345678901234567890.000000000000000001"),
        HOSTILE,
        "a",
        b"\0\xff",
    )
    full += (
        date(1, 1, 1),
        clock(23, 59, 58),
        datetime(1999, 12, 31, 23, 59, 59, 999999),
        datetime(2024, 7, 1, tzinfo=timezone.utc),
    )
    full += ([HOSTILE, None, "NULL"], [[1, 2], [3, None]], TOKEN, '{"a": 1}')
    database.ask(f"INSERT INTO {source} VALUES ({', '.join(['%s'] * len(full))})", *full)
    database.ask(f"INSERT INTO {source} (id, tags) VALUES (2, '{{}}')")
    script = (
        "SET 'table.local-time-zone' = 'Europe/Berlin';"
        + database.table("t", OURS, source)
        + database.table("u", OURS, copy)
    )
    assert changes(script + "SELECT * FROM t") == [
        "+I[1, TRUE, -3, -9223372036854775808, 1.5, -2.5E100, -0.05, 12345678901234567890.000000000000000001, "
        f"{HOSTILE}, a  , x'00ff', "
        "0001-01-01, 23:59:58, 1999-12-31 23:59:59.999999, 2024-07-01 02:00:00.000, "
        f'[{HOSTILE}, NULL, NULL], [[1, 2], [3, NULL]], {TOKEN}, {{"a": 1}}]',
        "+I[2" + ", NULL" * 14 + ", [], NULL, NULL, NULL]",
    ]
    said(script + "INSERT INTO u SELECT * FROM t")
    assert database.ask(f"SELECT * FROM {copy} ORDER BY id") == database.ask(f"SELECT * FROM {source} ORDER BY id")
    assert "column `name`" in failure(database.table("t", "name INT", source) + "SELECT * FROM t")


def test_names_are_quoted_and_found_as_flink_finds_them(database):
    schema = unique("s")
    database.ask(
        f'CREATE SCHEMA {schema}; CREATE TABLE {schema}."Odd ""T"";" '
        '("select" int PRIMARY KEY, "a"" b" text, folded int)'
    )
    columns = '`select` INT PRIMARY KEY NOT ENFORCED, `a" b` STRING, FolDed INT'
    said(database.table("t", columns, f'{schema}.Odd "T";') + "INSERT INTO t VALUES (1, 'x', 2)")
    in_schema = {"url": f"{database.server.url}?currentSchema={schema}"}
    assert changes(database.table("t", columns, '"Odd ""T"";"', in_schema) + "SELECT * FROM t") == ["+I[1, x, 2]"]
    assert "has no table 'x; DROP TABLE y'" in failure(
        database.table("t", "n INT", "x; DROP TABLE y") + "SELECT * FROM t"
    )
    assert "did you mean 'folded'?" in failure(
        database.table("t", "foldd INT", 'Odd "T";', in_schema) + "INSERT INTO t VALUES (1)"
    )


def test_filters_and_columns_are_pushed_down_and_change_no_answer(database):
    fill = """INSERT INTO $T SELECT n, 'n' || n, n / 1000.0, timestamp '2020-01-01' + n * interval '100 us',
        md5(n::text)::uuid, NULLIF(n % 3, 0) FROM generate_series(1, 3000) n"""
    name = make(database, "id int2, name varchar(9), price numeric, stamp timestamp, token uuid, gap int", fill)
    columns = "id INT, name STRING, price DECIMAL(5, 2), stamp TIMESTAMP(3), token STRING, gap INT"
    for condition, sent in [
        ("id > 2990", '"id" >= $1::int8'),
        ("id IN (1, 2, 100000)", '"id" = $3::int8'),
        ("name = 'n7' OR name = 'it''s'", '"name" = $2::text'),
        ("name < 'n11'", '"name" IS NOT NULL'),
        ("price = 1.50", '"price" BETWEEN'),
        ("stamp = TIMESTAMP '2020-01-01 00:00:00.100'", '"stamp" BETWEEN'),
        ("token IN ('c4ca4238-a0b9-2382-0dcc-509a6f75849b', 'no uuid')", '"token" = $1::uuid OR false'),
        ("gap IS NULL AND id < 10", '"gap" IS NULL'),
    ]:
        query, before = f"SELECT id FROM t WHERE {condition}", len(database.log())
        pushed = changes(database.table("t", columns, name) + query)
        assert sent in database.log()[before:], condition
        assert pushed == changes(database.table("t", columns, name, {"filter.handling.policy": "never"}) + query) != []
    assert f'SELECT "id", "gap" FROM public.{name}' in database.log()
    span = {
        "scan.partition.column": "id",
        "scan.partition.num": 4,
        "scan.partition.lower-bound": 11,
        "scan.partition.upper-bound": 2010,
    }
    assert rows(
        database.table("t", columns, name, span | {"scan.fetch-size": 100}) + "SELECT COUNT(*) AS n FROM t"
    ) == [{"n": 2000}]


def test_upserts_and_deletes_are_batched(database):
    name = make(database, "a int, b text, n int8, PRIMARY KEY (a, b)")
    source = """CREATE TABLE g (x INT) WITH ('connector' = 'datagen', 'fields.x.kind' = 'sequence',
        'fields.x.start' = '0', 'fields.x.end' = '4999');"""
    sink = database.table(
        "t", "a INT, b STRING, n BIGINT, PRIMARY KEY (a, b) NOT ENFORCED", name, {"sink.buffer-flush.max-rows": 1000}
    )
    before = database.log().count("INSERT INTO")
    said(source + sink + "INSERT INTO t SELECT x % 1500, 'b', COUNT(*) FROM g GROUP BY x % 1500 HAVING COUNT(*) < 4")
    assert database.ask(f"SELECT * FROM {name} ORDER BY a") == [(a, "b", 3) for a in range(500, 1500)]
    assert database.log().count("INSERT INTO") - before < 100
    keyless = make(database, "a int, b text, n int8")
    assert "primary key or a unique index" in failure(sink.replace(name, keyless) + "INSERT INTO t VALUES (1, 'b', 1)")


def lookup(kafka, database, topic, name, options=None):
    orders = kafka.endless("orders", "n INT, customer BIGINT, seen AS PROCTIME()", topic)
    return (
        orders
        + database.table("customers", "id INT, name STRING", name, options)
        + (
            """SELECT n, c.name FROM orders LEFT JOIN customers FOR SYSTEM_TIME AS OF seen AS c
                ON customer = c.id AND c.name <> 'hidden'"""
        )
    )


PARTIAL = {"lookup.cache": "PARTIAL", "lookup.partial-cache.max-rows": 100}


@pytest.mark.parametrize(
    ("options", "second", "third"),
    [
        ({}, "bob", "cid"),
        (PARTIAL, "ann", "NULL"),
        (PARTIAL | {"lookup.partial-cache.cache-missing-key": "false"}, "ann", "cid"),
        (PARTIAL | {"lookup.partial-cache.max-rows": 0}, "bob", "cid"),
        (PARTIAL | {"lookup.partial-cache.expire-after-write": "200 ms"}, "bob", "cid"),
        ({"lookup.cache.max-rows": 100, "lookup.cache.ttl": "1 h"}, "ann", "NULL"),
    ],
)
def test_a_lookup_sees_changes_unless_it_has_the_answer_cached(kafka, database, tmp_path, options, second, third):
    topic, name = (
        kafka.create(),
        make(database, "id int PRIMARY KEY, name text", "INSERT INTO $T VALUES (1, 'ann'), (3, 'hidden')"),
    )
    kafka.send(
        topic,
        {"n": 1, "customer": 1},
        {"n": 2, "customer": 2},
        {"n": 3, "customer": 3},
        {"n": 4},
        {"n": 5, "customer": 2**40},
    )
    with Job(tmp_path, lookup(kafka, database, topic, name, options)) as job:
        job.shows("+I[1, ann]", "+I[2, NULL]", "+I[3, NULL]", "+I[4, NULL]", "+I[5, NULL]")
        database.ask(f"UPDATE {name} SET name = 'bob' WHERE id = 1; INSERT INTO {name} VALUES (2, 'cid')")
        time.sleep(0.3)
        kafka.send(topic, {"n": 6, "customer": 1}, {"n": 7, "customer": 2})
        job.shows(f"+I[6, {second}]", f"+I[7, {third}]")


@pytest.mark.parametrize("workers", ["1", "3"])
def test_a_lookup_by_several_columns_gives_what_a_join_does(database, workers):
    fill = "INSERT INTO $T SELECT n % 50, md5((n % 7)::text)::uuid, n FROM generate_series(1, 700) n"
    name, before = make(database, "a int, token uuid, n int", fill), len(database.log())
    script = database.table("d", "a INT, token STRING, n INT", name) + database.table(
        "f", "a INT, token STRING, n INT, seen AS PROCTIME()", name
    )
    query = "SELECT f.n, d.n FROM f JOIN d {} ON f.a + 1 = d.a AND f.token = d.token WHERE d.n > 100"
    looked_up = changes(script + query.format("FOR SYSTEM_TIME AS OF f.seen"), "--parallelism", workers)
    assert sorted(looked_up) == sorted(changes(script + query.format(""))) != []
    assert database.log()[before:].count("unnest(") == 1
    assert "Lookup d" in flinkc("explain", script=script + query.format("FOR SYSTEM_TIME AS OF f.seen")).stdout


def test_a_lookup_and_a_sink_outlast_a_restart_of_the_server(kafka, database, tmp_path):
    topic, name, out = (
        kafka.create(),
        make(database, "id int, name text", "INSERT INTO $T VALUES (1, 'ann')"),
        make(database, "n int, name text"),
    )
    sink = database.table("u", "n INT, name STRING", out, {"sink.buffer-flush.interval": "10 ms"})
    with Job(
        tmp_path, sink + lookup(kafka, database, topic, name).replace("SELECT n", "INSERT INTO u SELECT n")
    ) as job:
        for n in range(2):
            kafka.send(topic, {"n": n, "customer": 1})
            job.until(
                "the row is there", lambda n=n: database.ask(f"SELECT n, name FROM {out} WHERE n = {n}") == [(n, "ann")]
            )
            database.server.kill()
            database.server.start()
        assert job.said().count("retry 1 follows") == 2


def test_a_killed_scan_repeats_no_row(database, tmp_path):
    source, copy = make(database, "n int", "INSERT INTO $T SELECT generate_series(1, 20000)"), make(database, "n int")
    script = f"SET 'execution.checkpointing.dir' = '{tmp_path}/c'; SET 'execution.checkpointing.interval' = '10 ms';"
    script += database.table("t", "n INT", source, {"scan.fetch-size": 20}) + database.table(
        "u", "n INT", copy, {"sink.delivery-guarantee": "exactly-once"}
    )
    script, before = script + "INSERT INTO u SELECT n FROM t", database.log().count("FETCH")
    with Job(tmp_path, script) as job:
        job.until("it is within the table", lambda: database.log().count("FETCH") > before + 100)
    said(script)
    said(script)
    assert database.ask(f"SELECT COUNT(*), COUNT(DISTINCT n) FROM {copy}") == [(20000, 20000)]


def test_tls_is_verified_when_the_url_says_so(database):
    name, (url, folder) = (
        make(database, "n int", "INSERT INTO $T VALUES (1)"),
        (database.server.url, database.server.folder),
    )
    script = lambda url: database.table("t", "n INT", name, {"url": url}) + "SELECT n FROM t"  # noqa: E731
    for query in ["sslmode=disable", "sslmode=require", f"ssl=true&sslrootcert={folder}/ca.pem"]:
        assert changes(script(f"{url}?{query}")) == ["+I[1]"]
    assert "certificate verify failed" in failure(script(f"{url}?sslmode=verify-full"))
    by_name = url.replace("127.0.0.1", "localhost") + f"?sslrootcert={folder}/ca.pem&sslmode="
    assert changes(script(by_name + "verify-ca")) == ["+I[1]"]
    assert "cannot reach" in failure(script(by_name + "verify-full"))


@pytest.mark.parametrize("statement", ["SELECT n FROM t", "INSERT INTO t VALUES (1)"])
def test_an_unreachable_server_is_named_and_tried_again(database, statement):
    restart = "SET 'restart-strategy.type' = 'fixed-delay'; SET 'restart-strategy.fixed-delay.delay' = '1 ms';"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for port in [free_ports(1)[0], silent.getsockname()[1]]:
            url = f"jdbc:postgresql://127.0.0.1:{port}/shop?password={PASSWORD}&connectTimeout=1"
            message = failure(restart + database.table("t", "n INT", "t", {"url": url}) + statement)
            assert message.count(f"cannot reach PostgreSQL at 127.0.0.1:{port}/shop") == 2 and PASSWORD not in message


def test_a_password_is_nowhere_to_be_seen(kafka, database, tmp_path):
    name = make(database, "n int", "INSERT INTO $T VALUES (1)")
    login = {"properties.sasl.jaas.config": f'x required username="ann" password="{PASSWORD}";'}
    tables = database.table("t", "n INT", name) + database.table(
        "u", "n INT", name, {"sink.delivery-guarantee": "exactly-once"}
    )
    tables += kafka.table("k", "n INT", kafka.create(), login)
    script = tables + "INSERT INTO u SELECT n FROM t UNION ALL SELECT n FROM k;"
    checkpoints = f"SET 'execution.checkpointing.dir' = '{tmp_path}/c'; SET 'execution.checkpointing.interval' = '1 s';"
    outcomes = [
        flinkc(
            "run", script=checkpoints + script + "SHOW CREATE TABLE t; SHOW CREATE TABLE k; EXPLAIN SELECT * FROM t, k"
        ),
        flinkc("explain", "--ir", script=script),
        flinkc(
            "check", script=script.replace("\n", " ").replace("'password'", "'lookup.cach' = '', 'password'"), status=1
        ),
        flinkc("run", script=script.replace(f"'{PASSWORD}'", f"'not {PASSWORD}'"), status=1),
        compiled := flinkc("compile", script=script),
    ]
    assert all(PASSWORD not in done.stdout + done.stderr for done in outcomes)
    assert (
        "${FLINKC_SECRET_T_PASSWORD}" in compiled.stdout
        and "FLINKC_SECRET_K_PROPERTIES_SASL_JAAS_CONFIG" in compiled.stderr
    )
    saved = [path.read_bytes() for path in (tmp_path / "c").iterdir()]
    assert any(name.encode() in content for content in saved) and all(
        PASSWORD.encode() not in content for content in saved
    )
