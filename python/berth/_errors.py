"""Berth's statuses as exceptions, and the exceptions of tasks on their way to a wait."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from berth._context import Context


class Error(Exception):
    """The base of all that Berth's library reports."""


class InvalidError(Error, ValueError):
    """A bad argument or setting."""


class OutOfMemoryError(Error, MemoryError):
    """On the host or a device, or over the budget."""


class NoDeviceError(Error):
    """The device asked for is absent, or not in the context."""


class UnsupportedError(Error):
    """This machine or driver cannot do it."""


class UninitializedError(Error):
    """A read of data never written, or discarded."""


class DeadlockError(Error):
    """The call would wait for the calling thread itself."""


class TaskError(Error):
    """A task failed, and no exception of its own can be raised in its name."""


class CancelledError(Error):
    """The task's group was cancelled before it started."""


class DriverError(Error):
    """A CUDA call, or a resource's function, failed."""


class DeviceFaultError(DriverError):
    """Sticky: the context can only be closed."""


class CheckError(Error):
    """The simulator found a race, a misuse or a leak."""


class FileError(Error, OSError):
    """A file, such as a trace, could not be opened or written."""


_BY_STATUS: dict[int, type[Error]] = {
    2: InvalidError,
    3: OutOfMemoryError,
    4: NoDeviceError,
    5: UnsupportedError,
    6: UninitializedError,
    7: DeadlockError,
    8: TaskError,
    9: CancelledError,
    10: DriverError,
    11: DeviceFaultError,
    12: CheckError,
    13: FileError,
}

_LABEL = re.compile(r": \[exception (\d+)\] ")


class Culprits:
    """The exceptions that a context's tasks have raised. Berth carries only a message from a task
    to a wait, so that gets a label by which the exception is found again."""

    # A traceback keeps its frames, and all their arrays.
    MOST = 64

    def __init__(self) -> None:
        self._raised: dict[int, BaseException] = {}
        self._count = 0
        self._reported = 0

    def add(self, exception: BaseException) -> str:
        number = self._count
        self._count += 1
        # A wait reports the first failure, so the early ones stay until there has been one.
        oldest = min(self._raised, default=number)
        if len(self._raised) >= self.MOST and oldest < self._reported:
            self._raised.pop(oldest, None)
        if len(self._raised) < self.MOST:
            self._raised[number] = exception
        words = f"[exception {number}] {type(exception).__name__}"
        with suppress(Exception):
            words += f": {exception}"
        return words

    def note_wait(self) -> None:
        self._reported = self._count

    def find(self, message: str) -> BaseException | None:
        """The exception that the message tells of, with a note of the task that raised it."""
        label = _LABEL.search(message)
        exception = self._raised.get(int(label[1])) if label else None
        if label and exception is not None:
            note = message[: label.start()]
            if note not in getattr(exception, "__notes__", ()):
                exception.add_note(note)
        return exception

    def clear(self) -> None:
        self._raised.clear()


def from_status(status: int, message: str, context: Context | None) -> BaseException:
    kind = _BY_STATUS.get(status, Error)
    original = context._culprits.find(message) if context and kind is TaskError else None
    if isinstance(original, Exception):
        return original
    # Raising Ctrl-C or an exit for a second time would end a program that has dealt with it.
    error = kind(_LABEL.sub(": ", message, count=1))
    error.__cause__ = original
    return error
