"""Sets of tasks with a wait, a cancellation and an error of their own."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from berth import _core

if TYPE_CHECKING:
    from berth._context import Context


class Group(_core.Group):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._context = context

    def wait(self, timeout: float | None = None) -> bool:
        """Returns whether the group's tasks finished in time, and raises the first failure among
        them. It writes nothing home: wait on the data for that."""
        if timeout is not None and not timeout >= 0:
            raise ValueError(f"`timeout` must be zero or more, not {timeout}")
        before = self._context._tickets
        outcome = self._wait(math.inf if timeout is None else timeout)
        if isinstance(outcome, BaseException):
            self._context._forget_skipped(before, self)
            raise outcome
        return outcome is None
