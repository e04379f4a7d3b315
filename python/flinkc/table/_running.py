"""Jobs while they run, and what becomes of them when Python exits."""

from __future__ import annotations

import atexit
import logging
import time
import weakref
from collections.abc import Iterator
from typing import Any

from flinkc import _native
from flinkc._calls import require

_runs: weakref.WeakSet[_native.Run] = weakref.WeakSet()
# An insert goes on without anyone who waits for it.
_inserts: list[_native.Run] = []


@atexit.register
def _conclude() -> None:
    """Inserts finish, so that no output is lost, and queries are cancelled. Ctrl-C cancels both."""
    try:
        while _inserts:
            try:
                _inserts.pop(0).next(None)
            except Exception:
                logging.getLogger("flinkc").exception("an insert that nobody waited for has failed")
    finally:
        for run in list(_runs):
            run.cancel()


def compiled(program: tuple[list[_native.Job], list[str]], context: object) -> list[Job]:
    jobs, notes = program
    for note in notes:
        logging.getLogger("flinkc").info(note)
    return [Job(job, context) for job in jobs]


class Job:
    """A compiled job, with what its functions are opened with."""

    def __init__(self, job: _native.Job, context: object) -> None:
        self.native, self._context = job, context
        self.names = [name for name, _, _ in job.columns or []]

    def start(self) -> _native.Run:
        run = self.native.start(self._context)
        _runs.add(run)
        if self.native.columns is None:
            _inserts.append(run)
        return run

    def changes(self, seconds: float | None = None, most: int | None = None) -> Iterator[_native.Batch]:
        """Runs it until it ends, so long has passed, or so many changes have come."""
        run, deadline, count = self.start(), time.monotonic() + (seconds or 0), 0
        try:
            while most is None or count < most:
                left = None if seconds is None else deadline - time.monotonic()
                if (left is not None and left <= 0) or (batch := receive(run, left)) is None:
                    return
                yield batch if most is None else batch.slice(0, most - count)
                count += len(batch)
        finally:
            run.cancel()

    def final_rows(self, seconds: float | None = None, most: int | None = None) -> list[_native.Batch]:
        """What those changes add up to."""
        if not self.native.is_updating:
            return list(self.changes(seconds, most))
        table = _native.FinalTable(self.native.empty())
        for batch in self.changes(seconds, most):
            table.apply(batch)
        return table.batches()

    def to_arrow(self, batches: list[_native.Batch]) -> Any:
        pyarrow = require("pyarrow")
        return pyarrow.concat_tables([pyarrow.table(batch) for batch in batches or [self.native.empty()]])

    def require_end(self, what: str) -> Job:
        if not self.native.is_bounded:
            raise _native.ValidationException(
                f"{what} needs all rows, and this query never ends; iterate over it instead"
            )
        return self


def receive(run: _native.Run, seconds: float | None) -> _native.Batch | None:
    """The next changes, unless the job ends or so long passes first."""
    try:
        return run.next(seconds)
    except TimeoutError:
        # A function of the job may have raised it.
        if not run.is_running:
            return run.next(None)
        return None


def wait(run: _native.Run, seconds: float | None) -> None:
    """Waits for an insert, and raises its error."""
    try:
        run.next(seconds)
    finally:
        if run in _inserts and not run.is_running:
            _inserts.remove(run)
