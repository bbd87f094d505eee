"""Recording submissions once, and launching them many times."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Self

from berth import _core

if TYPE_CHECKING:
    from berth._context import Context
    from berth._data import Data


class Recording(_core.Recording):
    """Within its `with` block, what this thread submits is recorded and does not run. It keeps the
    callables and data that it names."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._needs: list[object] = []
        self._jobs: list[object] = []  # what a launch needs, with those of recordings within it
        self._complete = False

    def __enter__(self) -> Self:
        self._begin(self._context)
        self._context._recordings[threading.get_ident()] = self._needs
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        del self._context._recordings[threading.get_ident()]
        self._end()
        self._jobs += [need for need in self._needs if isinstance(need, _core.Job)]
        self._jobs += [need._jobs for need in self._needs if isinstance(need, Recording)]
        self._complete = kind is None

    def launch(self) -> None:
        """Submits what was recorded."""
        self._prepare()
        self._launch(self._jobs)

    def repeat(self, times: int, *, while_: Data | None = None) -> None:
        """Launches it so many times, but stops before a turn if `while_` holds zero. That is a
        datum of one 4-byte element."""
        self._prepare()
        if while_ is None:
            self._repeat(self._jobs, times)
        else:
            self._context._note_recorded(while_)
            self._repeat(self._jobs, times, while_)

    def _prepare(self) -> None:
        if not self._complete:
            raise ValueError("the recording is not complete: its `with` block must end well first")
        self._context._note_recorded(self)
