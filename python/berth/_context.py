"""A context schedules tasks over its data."""

from __future__ import annotations

import atexit
import operator
import os
import sys
import threading
import weakref
from collections.abc import Iterable, Sequence
from typing import Any, Self, SupportsIndex

from berth import _core, _dlpack, _dtypes
from berth._data import Data
from berth._errors import Culprits, DeadlockError, InvalidError
from berth._group import Group
from berth._machine import Machine, default_machine, positive
from berth._recording import Recording
from berth._resources import Resource
from berth._streams import Stream, handle_of

_contexts: weakref.WeakSet[Context] = weakref.WeakSet()


class Context(_core.Context):
    """An argument that is given wins over its environment variable. `budget` is the most bytes on
    each device, and `resources` replace the allocators of their places."""

    def __init__(
        self,
        machine: Machine = default_machine,
        *,
        devices: Iterable[int] | None = None,
        budget: int | None = None,
        resources: Iterable[Resource] = (),
        window: int | None = None,
        workers: int | None = None,
        streams: int | None = None,
        pin_cap: int | None = None,
        summary: bool | None = None,
        trace: str | os.PathLike[str] | None = None,
        dot: str | os.PathLike[str] | None = None,
    ) -> None:
        chosen = None if devices is None else tuple(devices)
        self._culprits = Culprits()
        super().__init__(
            machine,
            chosen,
            tuple(resources),
            positive("budget", budget),
            positive("window", window),
            positive("workers", workers),
            positive("streams", streams),
            positive("pin_cap", pin_cap),
            summary,
            None if trace is None else os.fsencode(trace),
            None if dot is None else os.fsencode(dot),
        )
        self.machine = machine
        self.devices = chosen or tuple(range(len(machine.devices)))
        _contexts.add(self)

    def wrap(
        self,
        array: _dlpack.SupportsDLPack,
        *,
        name: str | None = None,
        read_only: bool = False,
        write_back: bool = True,
        pin: bool = False,
    ) -> Data:
        """Makes an array the home of a datum, with no copy. Read it only after a wait, and write it
        only through tasks, until it is unwrapped. `pin` registers pageable memory with CUDA."""
        loan = _dlpack.borrow(self, array)
        form = loan.layout.form(loan.dtype, loan.lender)
        _dtypes.name_of(loan.dtype)
        data = Data(self, form, name, loan.address, read_only or loan.read_only, write_back, pin)
        return self._adopt(data, loan.layout, loan.dtype)

    def empty(
        self, shape: SupportsIndex | Sequence[SupportsIndex], dtype: Any, *, name: str | None = None
    ) -> Data:
        """A datum with no home, which is allocated where it is first written."""
        extents = tuple(map(operator.index, shape if isinstance(shape, Sequence) else [shape]))
        if any(extent < 0 for extent in extents):
            raise ValueError(f"the shape {extents} has a negative extent")
        layout = _dlpack.row_major(extents)
        code = _dtypes.code_of(dtype)
        return self._adopt(Data(self, layout.form(code), name), layout, code)

    def token(self) -> Data:
        """A datum with no bytes, which only orders tasks and carries their failures."""
        return self._adopt(Data(self, None), _dlpack.row_major(()), None)

    def group(self) -> Group:
        return Group(self)

    def record(self) -> Recording:
        return Recording(self)

    def after(self, stream: Stream) -> None:
        """Orders whatever is submitted from now on after the work that is in a stream now."""
        self._after(handle_of(stream))

    def fence(self, stream: Stream) -> None:
        """Has a stream wait for all tasks so far, and for their results to be in wrapped device,
        pinned and managed memory. It blocks only until they are issued."""
        self._fence(handle_of(stream))

    def wait(self) -> None:
        """Blocks until all tasks so far have finished and wrapped arrays hold the results. Raises
        the first failure since the last wait."""
        failure = self._finish()
        if failure is not None:
            raise failure

    def trim(self) -> None:
        """Waits, and gives cached memory back."""
        self.wait()
        self._trim()

    def close(self) -> None:
        """Waits, and destroys the context with its data. It is closed even if a task has failed."""
        if self.closed:
            return
        failures = [self._finish()]
        try:
            # Callables may have submitted more.
            while self._pending and not _is_refusal(failures[-1]):
                failures.append(self._finish())
            failures.append(self._close())
        except RuntimeError as refusal:
            raise refusal from failures[0]
        self._pending.clear()
        self._culprits.clear()
        for failure in failures:
            if failure is not None:
                raise failure

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, raised: BaseException | None, traceback: object) -> None:
        self._cancelled |= isinstance(raised, KeyboardInterrupt)
        try:
            self.close()
        except Exception as failure:
            if raised is None or not self.closed:
                raise
            if failure is not raised and not self._cancelled:
                raised.add_note(f"as the context was closed, a task had failed: {failure!r}")

    def __del__(self) -> None:
        if sys.is_finalizing():
            return  # it could not be closed at exit, which has been reported
        try:
            self.close()
        except DeadlockError:
            # This is one of Berth's threads, which cannot wait for itself.
            threading.Thread(target=self.close, name="berth-close").start()

    def _adopt(self, data: Data, layout: _dlpack.Layout, code: _dtypes.Code | None) -> Data:
        data.context, data._layout, data._code = self, layout, code
        return data

    def _finish(self) -> BaseException | None:
        before = self._tickets
        failure = self._wait()
        # In a stream capture the wait is refused, and the callables are yet to be called.
        if not _is_refusal(failure):
            self._forget_skipped(before)
        self._culprits.note_wait()
        return failure

    def _forget_skipped(self, before: int, group: Group | None = None) -> None:
        """A callable that is skipped is never told, so it is kept until a wait has passed it."""
        for ticket, kept in self._pending.copy().items():
            if ticket < before and (group is None or getattr(kept, "group", None) is group):
                self._pending.pop(ticket, None)

    def _note_recorded(self, need: object) -> None:
        needs = self._recording()
        if needs is not None:
            needs.append(need)

    def _blame(self, exception: BaseException) -> bytes:
        return self._culprits.add(exception).encode(errors="backslashreplace")


def _is_refusal(failure: BaseException | None) -> bool:
    """One that a task raised has a note of that task."""
    return isinstance(failure, InvalidError) and not hasattr(failure, "__notes__")


@atexit.register
def _close_all() -> None:
    """Berth's threads must be out of Python before that goes."""
    interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    try:
        for context in list(_contexts):
            context._cancelled |= interrupted
            context._closer = threading.get_ident()  # or a daemon thread could submit for ever
            try:
                context.close()
            except Exception as failure:
                if not context._cancelled and failure is not getattr(sys, "last_value", None):
                    sys.excepthook(type(failure), failure, failure.__traceback__)
    finally:
        _core.shut()
