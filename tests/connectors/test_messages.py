"""Avro, Protobuf and JSON Schema in messages, against fastavro and Confluent's serializers, with a real registry."""

import base64
import http.server
import importlib.util
import io
import json
import random
import ssl
import threading
import urllib.request
from pathlib import Path

import fastavro
import grpc_tools
import grpc_tools.protoc
import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import SerializationContext
from samples import AVRO, COLUMNS, EMPTY, INSERT, NATIVE, SHOWN, nullable, record
from servers import PASSWORD, free_ports
from support import changes, failure, flinkc, rows, said, unique

PROTO = """syntax = "proto3";
package shop;
option java_package = "com.example";
option java_outer_classname = "Shop";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";
message Order {
  enum State { NEW = 0; PAID = 2; }
  message Line { string item = 1; sint32 count = 2; }
  int64 id = 1;
  optional string note = 2;
  State state = 3;
  repeated int32 codes = 4;
  repeated Line lines = 5;
  map<string, double> prices = 6;
  google.protobuf.Timestamp placed = 7;
  google.protobuf.BoolValue gift = 8;
  fixed64 hash = 9;
  bytes blob = 300;
}
"""
ORDER = """id BIGINT, note STRING, state STRING, codes ARRAY<INT>, `lines` ARRAY<ROW<item STRING, `count` INT>>,
    prices MAP<STRING, DOUBLE>, placed TIMESTAMP_LTZ(6), gift BOOLEAN, hash BIGINT, `blob` BYTES"""
SHOWN_ORDERS = [
    "+I[-5, , PAID, [1, -1], [(tea, -2), (, 0)], {tea=1.5}, 1970-01-01 00:01:00.000007, FALSE, -1, x'00']",
    "+I[0, NULL, NEW, NULL, NULL, NULL, NULL, NULL, 0, x'']",
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("proto")
    (folder / "shop.proto").write_text(PROTO)
    includes = [f"-I{folder}", f"-I{Path(grpc_tools.__file__).parent}/_proto"]
    outputs = [f"--python_out={folder}", f"--descriptor_set_out={folder}/shop.desc", "--include_imports"]
    assert grpc_tools.protoc.main(["protoc", *includes, *outputs, "shop.proto"]) == 0
    spec = importlib.util.spec_from_file_location("shop_pb2", folder / "shop_pb2.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    full = {
        "id": -5,
        "note": "",
        "state": "PAID",
        "codes": [1, -1],
        "lines": [{"item": "tea", "count": -2}, {}],
        "prices": {"tea": 1.5},
    }
    full |= {"placed": {"seconds": 60, "nanos": 7000}, "gift": {"value": False}, "hash": 2**64 - 1, "blob": b"\0"}
    module.folder, module.orders = folder, [module.Order(**full), module.Order()]
    return module


@pytest.fixture
def client(registry):
    return SchemaRegistryClient({"url": registry.url})


def value_of(topic):
    return SerializationContext(topic, "value")


def framed(kafka, registry, name, columns, topic, format, **options):
    own = {f"{format}.{key}": value for key, value in {"url": registry.url, **options}.items()}
    return kafka.table(name, columns, topic, own, format)


def bare_avro(row):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, AVRO, row)
    return out.getvalue()


def test_avro_both_ways(kafka):
    theirs, ours = kafka.create(), kafka.create()
    kafka.send(theirs, bare_avro(NATIVE), None, bare_avro(EMPTY))
    assert changes(kafka.table("t", COLUMNS, theirs, format="avro") + "SELECT * FROM t") == SHOWN
    assert changes(kafka.table("t", COLUMNS, theirs, format="avro") + "SELECT holder.sizes FROM t") == [
        "+I[[(1), (2)]]",
        "+I[NULL]",
    ]
    said(kafka.table("t", COLUMNS, ours, format="avro") + INSERT)
    assert [fastavro.schemaless_reader(io.BytesIO(value), AVRO) for value in kafka.values(ours)] == [NATIVE, EMPTY]


def test_avro_in_json_both_ways(kafka):
    topic, schema = (
        kafka.create(),
        record("R", n="int", text=nullable("string"), list_=nullable("array", items=nullable("bytes"))),
    )
    script = kafka.table(
        "t", "n INT NOT NULL, text STRING, list_ ARRAY<BYTES>", topic, {"avro.encoding": "json"}, "avro"
    )
    said(script + "INSERT INTO t VALUES (1, 'é', ARRAY[x'ff', NULL])")
    row, text = {"n": 1, "text": "é", "list_": [b"\xff", None]}, io.StringIO()
    assert list(fastavro.json_reader(io.StringIO(kafka.values(topic)[0].decode()), schema)) == [row]
    fastavro.json_writer(text, schema, [row])
    kafka.send(topic, text.getvalue())
    assert changes(script + "SELECT * FROM t") == ["+I[1, é, [x'ff', NULL]]"] * 2


def test_avro_of_a_registry_both_ways(kafka, registry, client):
    theirs, ours = kafka.create(), kafka.create()
    serialize = AvroSerializer(client, json.dumps(AVRO))
    kafka.send(theirs, *(serialize(row, value_of(theirs)) for row in [NATIVE, EMPTY]))
    assert changes(framed(kafka, registry, "t", COLUMNS, theirs, "avro-confluent") + "SELECT * FROM t") == SHOWN
    said(framed(kafka, registry, "t", COLUMNS, ours, "avro-confluent") + INSERT)
    assert [AvroDeserializer(client)(value, value_of(ours)) for value in kafka.values(ours)] == [NATIVE, EMPTY]
    assert f"{ours}-value" in client.get_subjects()
    assert (
        "use the format 'avro-confluent'"
        in flinkc("run", script=kafka.table("t", COLUMNS, theirs, format="avro") + "SELECT * FROM t", status=1).stderr
    )
    assert "ends in '-confluent'" in failure(kafka.table("t", COLUMNS, theirs) + "SELECT * FROM t")


def test_schemas_evolve_and_refer_to_others(kafka, registry, client):
    topic, part = kafka.create(), unique("part")
    client.register_schema(part, Schema(json.dumps(record("geo.Place", town="string")), "AVRO"))
    newer = Schema(
        json.dumps(record("R", place="geo.Place", id="long", title="string", rank="int")),
        "AVRO",
        [SchemaReference("geo.Place", part, 1)],
    )
    kafka.send(
        topic,
        AvroSerializer(client, json.dumps(record("R", id="int", name="string")))(
            {"id": 1, "name": "old"}, value_of(topic)
        ),
    )
    kafka.send(
        topic,
        AvroSerializer(client, newer)({"place": {"town": "Rome"}, "id": 2, "title": "new", "rank": 3}, value_of(topic)),
    )
    columns = "id BIGINT, title STRING, `rank` INT, place ROW<town STRING>"
    assert changes(framed(kafka, registry, "t", columns, topic, "avro-confluent") + "SELECT * FROM t") == [
        "+I[1, NULL, NULL, NULL]",
        "+I[2, new, 3, (Rome)]",
    ]
    reader = record("R", id="long")
    reader["fields"] += [
        {"name": "title", "type": "string", "aliases": ["name"]},
        {"name": "rank", "type": "int", "default": -1},
    ]
    script = framed(kafka, registry, "t", columns, topic, "avro-confluent", schema=json.dumps(reader))
    assert changes(script + "SELECT id, title, `rank` FROM t") == ["+I[1, old, -1]", "+I[2, new, 3]"]
    kafka.send(topic, b"\0\x7f\0\0\0")
    assert "offset 2: schema 2130706432: the registry does not have it" in failure(script + "SELECT id FROM t")


def test_subjects_and_which_schema_is_written(kafka, registry, client):
    topic, name = kafka.create(), unique("Order")
    schema = record(f"shop.{name}", state={"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]})
    schema["fields"].append({"name": "version", "type": "int", "default": 2})

    def write(run=said, **options):
        return run(
            framed(kafka, registry, "t", "state STRING", topic, "avro-confluent", **options)
            + "INSERT INTO t VALUES ('PAID')"
        )

    assert "does not have the table's schema" in write(failure, **{"properties.auto.register.schemas": "false"})
    write(schema=json.dumps(schema), **{"subject-name-strategy": "record-name"})
    write(
        schema=json.dumps(schema),
        **{"properties.value.subject.name.strategy": "io.confluent.kafka.serializers.subject.TopicRecordNameStrategy"},
    )
    write(subject=f"shop.{name}", **{"properties.use.latest.version": "true"})
    assert {subject for subject in client.get_subjects() if name in subject or topic in subject} == {
        f"shop.{name}",
        f"{topic}-shop.{name}",
    }
    assert [AvroDeserializer(client)(value, value_of(topic)) for value in kafka.values(topic)] == [
        {"state": "PAID", "version": 2}
    ] * 3
    client.set_compatibility(f"shop.{name}", "FULL")
    assert "not compatible" in write(failure, subject=f"shop.{name}")


def test_a_key_may_be_a_bare_value(kafka, registry, client):
    topic = kafka.create()
    key = AvroSerializer(client, '"string"')("ann", SerializationContext(topic, "key"))
    kafka.send(topic, AvroSerializer(client, json.dumps(record("R", n="int")))({"n": 1}, value_of(topic)), key=key)
    options = {f"{half}.avro-confluent.url": registry.url for half in ["key", "value"]} | {
        "value.fields-include": "EXCEPT_KEY"
    }
    script = kafka.upserts("t", "name STRING PRIMARY KEY NOT ENFORCED, n INT", topic, options, "avro-confluent")
    assert changes(script + "SELECT * FROM t") == ["+I[ann, 1]"]


def test_debezium_in_avro_both_ways(kafka, registry, client):
    theirs, ours = kafka.create(), kafka.create()
    row = record("Value", id="int", name="string")
    serialize = AvroSerializer(
        client,
        json.dumps(
            record(
                "Envelope",
                before=nullable(row),
                after=nullable("Value"),
                source=record("Source", db="string"),
                op="string",
            )
        ),
    )
    ann, bob = {"id": 1, "name": "ann"}, {"id": 1, "name": "bob"}
    for before, after, op in [(None, ann, "r"), (ann, bob, "u"), (bob, None, "d")]:
        kafka.send(
            theirs, serialize({"before": before, "after": after, "op": op, "source": {"db": "shop"}}, value_of(theirs))
        )
    kafka.send(theirs, None)
    script = "".join(
        framed(kafka, registry, name, "id INT, name STRING", topic, "debezium-avro-confluent")
        for name, topic in [("t", theirs), ("u", ours)]
    )
    assert changes(script + "SELECT * FROM t") == ["+I[1, ann]", "-U[1, ann]", "+U[1, bob]", "-D[1, bob]"]
    said(script + "INSERT INTO u SELECT * FROM t")
    events = [tuple(AvroDeserializer(client)(value, value_of(ours)).values()) for value in kafka.values(ours)]
    assert events == [(None, ann, "c"), (ann, None, "d"), (None, bob, "c"), (bob, None, "d")]
    kafka.send(theirs, serialize({"before": None, "after": ann, "op": "u", "source": {"db": "shop"}}, value_of(theirs)))
    assert "REPLICA IDENTITY FULL" in failure(script + "SELECT * FROM t")


@pytest.mark.parametrize(
    ("name", "path"), [("com.example.Shop$Order", ""), ("shop.Order", "shop.proto"), ("shop.Order", "shop.desc")]
)
def test_protobuf_both_ways(kafka, shop, name, path):
    theirs, ours = kafka.create(), kafka.create()
    kafka.send(theirs, *(order.SerializeToString() for order in shop.orders))
    options = {"protobuf.message-class-name": name, "protobuf.schema-path": shop.folder / path}
    script = kafka.table("t", ORDER, theirs, options, "protobuf") + kafka.table("u", ORDER, ours, options, "protobuf")
    assert changes(script + "SELECT * FROM t") == SHOWN_ORDERS
    said(script + "INSERT INTO u SELECT * FROM t")
    assert kafka.values(ours) == kafka.values(theirs)


def test_protobuf_defaults_and_mistakes(kafka, shop):
    topic = kafka.create()
    kafka.send(topic, b"")
    options = {"protobuf.message-class-name": "shop.Order", "protobuf.read-default-values": "true"}
    script = (
        kafka.table("t", "note STRING, codes ARRAY<INT>, state INT", topic, options, "protobuf") + "SELECT * FROM t"
    )
    assert rows(script, env={"FLINKC_PROTO_PATH": str(shop.folder)}) == [{"note": "", "codes": [], "state": 0}]
    assert "needs its .proto file" in failure(script)
    options["protobuf.schema-path"] = shop.folder
    assert "has no field `ID`" in failure(kafka.table("t", "ID INT", topic, options, "protobuf") + "SELECT * FROM t")


def test_protobuf_of_a_registry_both_ways(kafka, registry, client, shop):
    theirs, ours, derived, lines = (kafka.create() for _ in range(4))
    kafka.send(theirs, *(ProtobufSerializer(shop.Order, client)(order, value_of(theirs)) for order in shop.orders))
    source = framed(kafka, registry, "t", ORDER, theirs, "protobuf-confluent")
    assert changes(source + "SELECT * FROM t") == SHOWN_ORDERS
    kafka.send(lines, ProtobufSerializer(shop.Order.Line, client)(shop.Order.Line(item="tea"), value_of(lines)))
    assert changes(framed(kafka, registry, "t", "item STRING", lines, "protobuf-confluent") + "SELECT * FROM t") == [
        "+I[tea]"
    ]
    said(
        source
        + framed(kafka, registry, "u", ORDER, ours, "protobuf-confluent", schema=PROTO)
        + "INSERT INTO u SELECT * FROM t"
    )
    assert [ProtobufDeserializer(shop.Order)(value, value_of(ours)) for value in kafka.values(ours)] == shop.orders
    script = framed(kafka, registry, "t", COLUMNS, derived, "protobuf-confluent")
    assert changes(script + INSERT + "SELECT * FROM t") == [SHOWN[0].replace("[a, NULL]", "[a, ]"), SHOWN[1]]
    assert "use the format 'protobuf-confluent'" in failure(
        framed(kafka, registry, "t", "id INT", theirs, "avro-confluent") + "SELECT * FROM t"
    )


def test_json_schema_both_ways(kafka, registry, client):
    theirs, ours = kafka.create(), kafka.create()
    schema = {"title": "Order", "type": "object", "properties": {"id": {"type": "integer"}, "name": {"type": "string"}}}
    kafka.send(theirs, JSONSerializer(json.dumps(schema), client)({"id": 1, "name": "é"}, value_of(theirs)))
    assert changes(
        framed(kafka, registry, "t", "id INT, name STRING", theirs, "json-confluent") + "SELECT * FROM t"
    ) == ["+I[1, é]"]
    said(framed(kafka, registry, "t", COLUMNS, ours, "json-confluent") + INSERT)
    # It validates each message against the schema that was registered.
    full, empty = (
        JSONDeserializer(None, schema_registry_client=client)(value, value_of(ours)) for value in kafka.values(ours)
    )
    assert (full["holder"], full["name"], empty) == (NATIVE["holder"], NATIVE["name"], EMPTY)


@pytest.mark.parametrize("format", ["avro", "protobuf"])
def test_no_damaged_message_causes_a_panic(kafka, shop, format):
    topic, draw = kafka.create(), random.Random(1)
    sound = bare_avro(NATIVE) if format == "avro" else shop.orders[0].SerializeToString()
    damage = lambda byte: byte if draw.random() > 0.02 else draw.choice([0, 1, 127, 255, draw.randrange(256)])  # noqa: E731
    kafka.send(topic, *(bytes(map(damage, sound)) for _ in range(5000)))
    options = {f"{format}.ignore-parse-errors": "true"}
    options |= (
        {"protobuf.message-class-name": "shop.Order", "protobuf.schema-path": shop.folder}
        if format == "protobuf"
        else {}
    )
    done = flinkc(
        "run",
        "--format",
        "json",
        script=kafka.table("t", COLUMNS if format == "avro" else ORDER, topic, options, format) + "SELECT * FROM t",
    )
    assert "rows were bad" in done.stderr and done.stdout.count("\n") > 500


def test_a_registry_behind_tls_and_a_login_is_asked_once_for_a_schema(kafka, broker, registry, client):
    topic, requests = kafka.create(), []
    serialize = AvroSerializer(client, json.dumps(record("R", n="int")))
    kafka.send(topic, *(serialize({"n": n}, value_of(topic)) for n in range(100)))
    logins = ["Basic " + base64.b64encode(f"ann:{PASSWORD}".encode()).decode(), f"Bearer {PASSWORD}"]

    class Gate(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            is_known = self.headers["Authorization"] in logins
            body = urllib.request.urlopen(registry.url + self.path).read() if is_known else b'{"message": "who?"}'
            self.send_response(200 if is_known else 401)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=broker.folder / "ca.pem")
    context.load_cert_chain(broker.folder / "server.pem", broker.folder / "server.key")
    context.verify_mode = ssl.CERT_REQUIRED
    with http.server.HTTPServer(("127.0.0.1", 0), Gate) as gate:
        gate.socket = context.wrap_socket(gate.socket, server_side=True)
        threading.Thread(target=gate.serve_forever, daemon=True).start()
        address, closed = f"127.0.0.1:{gate.server_port}", f"http://127.0.0.1:{free_ports(1)[0]}"

        def script(**options):
            own = {
                "url": f"https://{address}",
                "ssl.truststore.location": broker.folder / "ca.pem",
                "ignore-parse-errors": "true",
            }
            own |= {"ssl.keystore.location": broker.folder / "client.p12", "ssl.keystore.password": PASSWORD}
            return (
                framed(kafka, registry, "t", "n INT", topic, "avro-confluent", **own | options)
                + "SELECT SUM(n) AS n FROM t"
            )

        basic = {"basic-auth.credentials-source": "USER_INFO", "basic-auth.user-info": f"ann:{PASSWORD}"}
        for options in [
            basic,
            {"bearer-auth.token": PASSWORD},
            {"url": f"{closed},https://%61nn:{PASSWORD}@{address}"},
        ]:
            requests.clear()
            assert (rows(script(**options)), len(requests)) == ([{"n": 4950}], 1)
        message = failure(script(url=f"https://bob:{PASSWORD}@{address}"))
        assert f"https://{address} answers 401" in message and PASSWORD not in message
        assert f"cannot reach the schema registry at {closed}" in failure(script(url=closed))
        assert "cannot reach" in failure(script(**basic, **{"ssl.truststore.location": None}))
        gate.shutdown()
