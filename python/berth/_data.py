"""Logical data, and tasks' dependencies on them."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Literal

from berth import _core, _dtypes
from berth._core import Dep
from berth._dlpack import Layout
from berth._places import Place

if TYPE_CHECKING:
    from berth._context import Context

Box = slice | EllipsisType | tuple[slice | EllipsisType, ...]
Reach = int | Sequence[int]

_READ, _WRITE, _UPDATE, _COMMUTE, _REDUCE = 1, 2, 3, 7, 11
_REDUCERS = {"sum": 1, "min": 2, "max": 3}


class Data(_core.Data):
    """One value, with an instance in each memory that uses it. A context makes them.

    Dropping the last reference destroys it: its tasks still run, and wrapped memory is then written
    and let go.

    The methods that name an access give a dependency. `at` is where the task uses the datum, by
    default where it runs. `box` is the part that it touches, as slices. `reach` promises that a
    member of a grid writes only its share, and reads at most so many elements beyond it, for all
    axes or for each. That halo wraps round the axes in `periodic`.
    """

    __slots__ = ("__weakref__", "_code", "_layout", "context")

    context: Context
    _code: _dtypes.Code | None
    _layout: Layout

    @property
    def shape(self) -> tuple[int, ...]:
        return self._layout.shape

    @property
    def dtype(self) -> str | None:
        """A name such as "bfloat16"; None for a token."""
        return _dtypes.name_of(self._code) if self._code else None

    @property
    def nbytes(self) -> int:
        _, bits, lanes = self._code or (0, 0, 0)
        return math.prod(self.shape) * bits * lanes // 8

    def __repr__(self) -> str:
        return f"<berth.Data: {self.dtype} {self.shape}>" if self._code else "<berth.Data: a token>"

    def read(
        self,
        at: Place | None = None,
        *,
        box: Box | None = None,
        reach: Reach | None = None,
        periodic: Sequence[int] = (),
    ) -> Dep:
        return self._dep(_READ, at, box, reach, periodic)

    def write(
        self, at: Place | None = None, *, box: Box | None = None, reach: Reach | None = None
    ) -> Dep:
        """The task sets every element, so the old value is not fetched."""
        return self._dep(_WRITE, at, box, reach, ())

    def update(
        self, at: Place | None = None, *, box: Box | None = None, reach: Reach | None = None
    ) -> Dep:
        return self._dep(_UPDATE, at, box, reach, ())

    def commute(
        self, at: Place | None = None, *, box: Box | None = None, reach: Reach | None = None
    ) -> Dep:
        """An update that may change places with its like."""
        return self._dep(_COMMUTE, at, box, reach, ())

    def reduce(self) -> Dep:
        """The task combines its part into a private copy; see `reduce_by`."""
        return Dep(self, _REDUCE)

    def reduce_by(self, operation: Literal["sum", "min", "max"]) -> None:
        if operation not in _REDUCERS:
            raise ValueError(f"{operation!r} is none of {', '.join(_REDUCERS)}")
        self._reduce_by(_REDUCERS[operation])

    def prefetch(self, to: Place) -> None:
        """Starts copying the value there, in task order."""
        self._prefetch(to)
        self.context._note_recorded(self)

    def discard(self) -> None:
        """Says, in task order, that the value is no longer needed."""
        self._discard()
        self.context._note_recorded(self)

    def _dep(
        self,
        mode: int,
        at: Place | None,
        box: Box | None,
        reach: Reach | None,
        periodic: Sequence[int],
    ) -> Dep:
        if box is None and reach is None and not periodic:
            return Dep(self, mode, at)
        return Dep(
            self,
            mode,
            at,
            None if box is None else self._box(box),
            self._reach(reach, periodic),
        )

    def _box(self, box: Box) -> tuple[tuple[int, ...], tuple[int, ...]]:
        parts = box if isinstance(box, tuple) else (box,)
        slices = [part for part in parts if isinstance(part, slice) and part.step in (None, 1)]
        gaps = [at for at, part in enumerate(parts) if part is ...]
        if len(gaps) > 1 or len(slices) + len(gaps) < len(parts):
            raise TypeError(f"a box is made of slices with no step, not {box!r}")
        if len(slices) > len(self.shape):
            raise IndexError(f"a box of {len(slices)} axes does not fit the shape {self.shape}")
        gap = gaps[0] if gaps else len(slices)
        slices[gap:gap] = [slice(None)] * (len(self.shape) - len(slices))
        spans = [range(extent)[part] for extent, part in zip(self.shape, slices, strict=True)]
        reorder = self._layout.in_berths_order
        return reorder([span.start for span in spans]), reorder([len(span) for span in spans])

    def _reach(
        self, reach: Reach | None, periodic: Sequence[int]
    ) -> tuple[tuple[int, ...], int] | None:
        if reach is None:
            if periodic:
                raise ValueError("`periodic` is for a dependency that has a `reach`")
            return None
        halo = reach if isinstance(reach, Sequence) else [reach] * len(self.shape)
        if len(halo) != len(self.shape):
            raise ValueError(f"the reach {reach} does not fit the shape {self.shape}")
        axes = range(-len(self.shape), len(self.shape))
        if not (isinstance(periodic, Collection) and all(axis in axes for axis in periodic)):
            raise ValueError(f"`periodic` lists axes of the shape {self.shape}, unlike {periodic}")
        wrapping = {self._layout.axes[axis] for axis in periodic}
        return self._layout.in_berths_order(halo), sum(1 << axis for axis in wrapping)
