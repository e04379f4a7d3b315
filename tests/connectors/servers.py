"""Fetches, starts and stops real servers on loopback. One that cannot be had is an error."""

from __future__ import annotations

import fcntl
import glob
import os
import shutil
import socket
import subprocess
import tarfile
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

CACHE = Path(os.environ.get("FLINKC_SERVERS", Path(__file__).parents[2] / "target/tmp/connectors"))
KAFKA = "org.apache.kafka:kafka_2.13:4.1.1"
REGISTRY = "io.apicurio:apicurio-registry-app:2.6.13.Final:tar.gz:all"
QUICK_JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g"]
PASSWORD = "hunter2-of-the-tests"


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def wait_until(what: str, holds: Callable[[], object], seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, f"timed out waiting until {what}"
        time.sleep(0.05)


def call(*command: object, **options: Any) -> None:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout}{done.stderr}"


def fetched(name: str, fetch: Callable[[Path], None]) -> Path:
    """A folder of the cache, which `fetch` fills the first time."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (CACHE / name / "complete").exists():
            shutil.rmtree(CACHE / name, ignore_errors=True)
            fetch(CACHE / name)
            (CACHE / name / "complete").touch()
    return CACHE / name


def artifact(coordinates: str, folder: Path) -> None:
    call(
        "mvn", "--batch-mode", "dependency:copy", f"-Dartifact={coordinates}", f"-DoutputDirectory={folder}", cwd=CACHE
    )


def with_dependencies(coordinates: str, folder: Path) -> None:
    group, name, version = coordinates.split(":")
    identity = f"<groupId>{group}</groupId><artifactId>{name}</artifactId><version>{version}</version>"
    own = "<modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>"
    folder.mkdir()
    (folder / "pom.xml").write_text(
        f"<project>{own}<dependencies><dependency>{identity}</dependency></dependencies></project>"
    )
    call("mvn", "--batch-mode", "dependency:copy-dependencies", "-DoutputDirectory=.", cwd=folder)


class Server:
    """A process with a folder of its own."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="flinkc-server-"))
        self.process: subprocess.Popen[bytes] | None = None

    def launch(self, command: list[Any], is_ready: Callable[[], object], **options: Any) -> None:
        with open(self.folder / "log", "a") as log:
            process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, cwd=self.folder, **options)
        self.process = process

        def has_started() -> bool:
            assert process.poll() is None, (self.folder / "log").read_text()
            try:
                return bool(is_ready())
            except Exception:
                return False

        wait_until(f"{type(self).__name__} has started", has_started)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def close(self) -> None:
        self.kill()
        shutil.rmtree(self.folder)


def make_certificates(folder: Path) -> None:
    """An authority `ca`, and a `server` and a `client` that it has signed, in PEM and in PKCS #12."""
    new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    call(*new, "-subj", "/CN=ca", "-keyout", "ca.key", "-out", "ca.pem", cwd=folder)
    signed = ["-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=IP:127.0.0.1"]
    for name in ["server", "client"]:
        key, certificate = f"{name}.key", f"{name}.pem"
        leaf = ["-addext", "basicConstraints=CA:FALSE", "-subj", f"/CN={name}"]
        call(*new, *signed, *leaf, "-keyout", key, "-out", certificate, cwd=folder)
        export = ["-export", "-in", certificate, "-inkey", key, "-passout", f"pass:{PASSWORD}"]
        call("openssl", "pkcs12", *export, "-out", f"{name}.p12", cwd=folder)


class Kafka(Server):
    """One KRaft node, with a plain listener, one that wants a client's certificate, and one that wants a login.

    One that `joins` another is only a broker.
    """

    def __init__(self, java: list[str] = QUICK_JAVA, joins: Kafka | None = None) -> None:
        super().__init__()
        plain, tls, sasl, controller = (f"127.0.0.1:{port}" for port in free_ports(4))
        self.address, self.tls_address, self.sasl_address = plain, tls, sasl
        self.controller: str = joins.controller if joins else controller
        self.java = [*java, "-cp", f"{fetched('kafka', lambda folder: with_dependencies(KAFKA, folder))}/*"]
        make_certificates(self.folder)
        listeners, security = f"PLAINTEXT://{plain},SSL://{tls},SASL_SSL://{sasl}", "org.apache.kafka.common.security"
        plain_login = f'{security}.plain.PlainLoginModule required user_ann="{PASSWORD}";'
        settings = {
            "process.roles": "broker" if joins else "broker,controller",
            "node.id": 2 if joins else 1,
            "controller.quorum.voters": f"1@{self.controller}",
            "controller.listener.names": "CONTROLLER",
            "listeners": listeners if joins else f"{listeners},CONTROLLER://{controller}",
            "advertised.listeners": listeners,
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT",
            "log.dirs": self.folder / "data",
            # A broker that was killed may register again soon.
            "broker.session.timeout.ms": 4000,
            "broker.heartbeat.interval.ms": 500,
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.max.timeout.ms": 3_600_000,
            "log.index.size.max.bytes": 1 << 20,
            "log.retention.ms": -1,
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.location": self.folder / "server.p12",
            "ssl.keystore.password": PASSWORD,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.folder / "ca.pem",
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": plain_login,
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{security}.scram.ScramLoginModule required;",
        }
        (self.folder / "settings").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        scram = ["--add-scram", f"SCRAM-SHA-512=[name=ann,password={PASSWORD}]"]
        call(
            *self.java,
            "kafka.tools.StorageTool",
            "format",
            "-t",
            "flinkcflinkcflinkcflig",
            "-c",
            "settings",
            *scram,
            cwd=self.folder,
        )

    def start(self) -> None:
        from confluent_kafka.admin import AdminClient

        admin = AdminClient({"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 200})
        self.launch([*self.java, "kafka.Kafka", "settings"], lambda: admin.list_topics(timeout=1).brokers)


class Registry(Server):
    """Apicurio Registry, by its API that is compatible with Confluent's."""

    def start(self) -> None:
        def fetch(folder: Path) -> None:
            artifact(REGISTRY, folder)
            with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
                archive.extractall(folder, filter="data")

        (port,), jar = free_ports(1), next(fetched("registry", fetch).glob("*-runner.jar"))
        self.url = f"http://127.0.0.1:{port}/apis/ccompat/v7"
        command = [*QUICK_JAVA, "-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}", "-jar", jar]
        self.launch(command, lambda: urllib.request.urlopen(f"{self.url}/subjects", timeout=5).status == 200)


class Postgres(Server):
    """The machine's PostgreSQL, or else conda-forge's. It logs each statement."""

    def __init__(self) -> None:
        super().__init__()
        found = [*glob.glob("/usr/lib/postgresql/*/bin/initdb"), shutil.which("initdb")][0]
        if not found:
            # Its user must be able to reach it, which the cache may not allow.
            prefix = self.folder / "programs"
            call("micromamba", "create", "--yes", "--channel", "conda-forge", "--prefix", prefix, "postgresql")
            found = str(prefix / "bin/initdb")
        (self.port,), self.programs = free_ports(1), Path(found).parent
        # It refuses to run as root.
        self.user: dict[str, Any] = {"user": "nobody"} if os.geteuid() == 0 else {}
        make_certificates(self.folder)
        (self.folder / "password").write_text(PASSWORD)
        for path in [self.folder, *self.folder.iterdir()] if self.user else []:
            shutil.chown(path, "nobody")
        login = ["--username", "ann", "--pwfile", "password", "--auth", "scram-sha-256"]
        call(found, "--no-sync", "--encoding", "UTF8", "--locale", "C", *login, "data", cwd=self.folder, **self.user)
        self.url = f"jdbc:postgresql://127.0.0.1:{self.port}/postgres"

    def connect(self) -> Any:
        import psycopg

        return psycopg.connect(
            host="127.0.0.1", port=self.port, dbname="postgres", user="ann", password=PASSWORD, autocommit=True
        )

    def start(self) -> None:
        settings = [
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            "log_statement=all",
            "fsync=off",
            "ssl=on",
        ]
        settings += [f"ssl_cert_file={self.folder}/server.pem", f"ssl_key_file={self.folder}/server.key"]
        command = [self.programs / "postgres", "-D", "data", "-p", self.port, *(f"--{each}" for each in settings)]
        self.launch(command, lambda: self.connect().close() or True, **self.user)

    def kill(self) -> None:
        """As a crash would, without a checkpoint, but with all of its processes."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(3)
            self.process.wait()
