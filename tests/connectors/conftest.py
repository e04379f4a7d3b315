"""Each server is started once, by the first test that needs it."""

import pytest
from servers import PASSWORD, Kafka, Postgres, Registry
from support import IS_FULL, Topics, table

collect_ignore = [] if IS_FULL else ["test_build.py", "test_flink.py"]


def serving(server):
    try:
        server.start()
        yield server
    finally:
        server.close()


@pytest.fixture(scope="session")
def broker():
    yield from serving(Kafka())


@pytest.fixture(scope="session")
def registry():
    yield from serving(Registry())


@pytest.fixture(scope="session")
def postgres():
    yield from serving(Postgres())


@pytest.fixture
def kafka(broker):
    return Topics(broker)


class Database:
    def __init__(self, server):
        self.server = server

    def ask(self, sql, *parameters):
        with self.server.connect() as connection:
            cursor = connection.execute(sql, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def table(self, name, columns, table_name, options=None):
        own = {"connector": "jdbc", "url": self.server.url, "username": "ann", "password": PASSWORD}
        return table(name, columns, {**own, "table-name": table_name, **(options or {})})

    def log(self):
        return (self.server.folder / "log").read_text()


@pytest.fixture
def database(postgres):
    return Database(postgres)
