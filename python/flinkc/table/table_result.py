"""What comes of executing a statement."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from enum import IntEnum
from itertools import repeat
from types import TracebackType
from typing import Generic, TypeVar

from flinkc import _native
from flinkc.common.types import KINDS, CollectedRow, Row
from flinkc.table import _running
from flinkc.table._printing import grid, result_lines
from flinkc.table.catalog import ResolvedSchema
from flinkc.table.table_schema import TableSchema

T = TypeVar("T")


class ResultKind(IntEnum):
    SUCCESS = 0
    SUCCESS_WITH_CONTENT = 1

    def __str__(self) -> str:
        return str(self.value)


class CloseableIterator(Generic[T]):
    """Results as they are produced. To close it, to leave its `with` block or to drop it cancels the job."""

    def __init__(self, items: Iterable[T], run: _native.Run | None = None) -> None:
        self._items: Iterator[T] = iter(items)
        self._run = run

    @classmethod
    def _of_run(
        cls, run: _native.Run, convert: Callable[[Iterator[_native.Batch]], Iterable[T]]
    ) -> CloseableIterator[T]:
        return cls(convert(iter(lambda: run.next(None), None)), run)

    def __iter__(self) -> CloseableIterator[T]:
        return self

    def __next__(self) -> T:
        if self._run is not None and self._run.is_cancelled:
            raise StopIteration
        try:
            return next(self._items)
        except KeyboardInterrupt:
            self.close()
            raise

    next = __next__

    def close(self) -> None:
        """Returns once the job's threads are gone. Any thread may call it."""
        if self._run is not None:
            self._run.cancel()

    def __enter__(self) -> CloseableIterator[T]:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()


def collected(batches: Iterable[_native.Batch], names: list[str]) -> Generator[Row, None, None]:
    for batch in batches:
        values = map(list, zip(*batch.columns(CollectedRow._make, True), strict=True))
        yield from map(CollectedRow._make, repeat(names), values, map(KINDS.__getitem__, batch.kinds()))


class JobClient:
    """A job that has been started. Each method does its work at once, and returns a future that is done."""

    def __init__(self, run: _native.Run) -> None:
        self._run = run

    @staticmethod
    def _done() -> Future[None]:
        future: Future[None] = Future()
        future.set_result(None)
        return future

    def cancel(self) -> Future[None]:
        self._run.cancel()
        return self._done()

    def get_job_execution_result(self) -> Future[None]:
        _running.wait(self._run, None)
        return self._done()


class TableResult:
    """An insert runs in the background from the start. A query starts when its rows are asked for."""

    def __init__(self, job: _running.Job | None, column_width: int = 30) -> None:
        self._job, self._column_width = job, column_width
        self._insert = job.start() if job is not None and job.native.columns is None else None

    def _query(self) -> _running.Job | None:
        return self._job if self._insert is None else None

    def wait(self, timeout_ms: int | None = None) -> None:
        """Waits for an insert to end, and raises its error, or `TimeoutError`."""
        if self._insert is not None:
            _running.wait(self._insert, None if timeout_ms is None else timeout_ms / 1000)

    def get_job_client(self) -> JobClient | None:
        return None if self._insert is None else JobClient(self._insert)

    def get_result_kind(self) -> ResultKind:
        return ResultKind.SUCCESS if self._job is None else ResultKind.SUCCESS_WITH_CONTENT

    def get_resolved_schema(self) -> ResolvedSchema:
        if self._job is None:
            return ResolvedSchema([("result", ("VARCHAR", True, 2**31 - 1), "STRING")])
        return ResolvedSchema(
            self._job.native.columns or [(it, ("BIGINT", True), "BIGINT") for it in self._job.native.sinks]
        )

    def get_table_schema(self) -> TableSchema:
        return TableSchema(self.get_resolved_schema())

    def collect(self) -> CloseableIterator[Row]:
        """The changes of a query. As in Flink, an insert gives -1 for each table, and a definition gives OK."""
        if (job := self._query()) is not None:
            return CloseableIterator._of_run(job.start(), lambda batches: collected(batches, job.names))
        self.wait()
        return CloseableIterator([Row("OK") if self._job is None else Row(*[-1] * len(self._job.native.sinks))])

    def print(self) -> None:
        """Prints the rows as they come."""
        job, names = self._query(), self.get_resolved_schema().get_column_names()
        lines: Iterable[str]
        if job is None:
            lines = ["OK"] if self._job is None else grid(names, [list(map(str, row)) for row in self.collect()])
        elif job.native.is_listing and names == ["result"]:
            lines = [row[0] for row in self.collect()]
        else:
            lines = result_lines(job.native, job.changes(), self._column_width)
        for line in lines:
            print(line, flush=job is not None and not job.native.is_bounded)
