"""A driver with its devices, and the places that are made of those."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from berth import _core, _places
from berth._places import Place, Rule

_SCOPES = ("device", "domain", "green", "stream")


@dataclass(frozen=True)
class Device:
    name: str
    memory_bytes: int
    sms: int
    cuda_device: int  # differs from Berth's ordinal where GPUs are split


def positive(name: str, value: int | None) -> int:
    """For a descriptor, where zero means the default."""
    if value is not None and not (hasattr(value, "__index__") and value > 0):
        raise ValueError(f"`{name}` must be a positive integer or None, not {value!r}")
    return value or 0


class Machine(_core.Machine):
    """An argument that is given wins over its environment variable. Most programs need only
    `berth.default_machine`, which reads those at its first use."""

    def __init__(
        self,
        driver: Literal["auto", "cuda", "sim", "none"] | None = None,
        *,
        device_split: int | None = None,
        domains: int | None = None,
        sim_machine: str | os.PathLike[str] | None = None,
        sim_seed: int = 0,
        sim_threads: bool | None = None,
        sim_timing_only: bool | None = None,
    ) -> None:
        self._create(
            driver,
            None if sim_machine is None else os.fspath(sim_machine),
            sim_seed,
            sim_threads,
            sim_timing_only,
            positive("device_split", device_split),
            positive("domains", domains),
        )

    @cached_property
    def driver(self) -> str:
        """One of "cuda", "sim" and "none"."""
        return self._query()[0]

    @property
    def no_device(self) -> str | None:
        """Why there is no GPU, if there is none."""
        return self._query()[1]

    @cached_property
    def devices(self) -> tuple[Device, ...]:
        return tuple(Device(*self._query_device(device)) for device in range(self._query()[2]))

    def stream(self, place: Place) -> int:
        """The handle of a stream that the machine owns, at a place. Zero with no GPU."""
        return self._stream(place)

    def grid(
        self, members: Iterable[Place] | None = None, shape: Sequence[int] | None = None
    ) -> Place:
        """A grid to run a task on. By default it has every device, or the host if there is none.
        A stream that is a member must outlast the grid's use."""
        if members is None:
            members = [*map(_places.device, range(len(self.devices)))] or [_places.host]
        listed = tuple(members)
        return Place._grid(self, listed, (len(listed),) if shape is None else tuple(shape)[::-1])

    def split(
        self, place: Place, scope: Literal["device", "domain", "green", "stream"], amount: int = 0
    ) -> Place:
        """A grid of a place's devices or domains, its green contexts of `amount` SMs, or `amount`
        streams for each of its members."""
        if scope not in _SCOPES:
            raise ValueError(f"`scope` is {scope!r}, which is none of {_SCOPES}")
        return Place._split(self, place, _SCOPES.index(scope), amount)

    def green(self, device: int, sms: int) -> list[Place]:
        """The green contexts, of at least so many SMs, that a device divides into."""
        return Place._green(self, device, sms)

    def cuda_context(self, handle: int) -> Place:
        """A CUcontext of your own, which must outlast its use."""
        return Place._cuda_context(self, handle)

    def composite(self, grid: Place, partition: Sequence[Rule | None] = ()) -> Place:
        """One array whose blocks lie in the memories of a grid's members."""
        return Place._composite(self, grid, partition)

    def replicated(self, grid: Place, axes: Iterable[int] = ()) -> Place:
        """A read-only copy for each member of a grid, or for each position along some axes."""
        rank = len(grid.shape)
        chosen = set(axes)
        if not chosen <= set(range(rank)):
            raise ValueError(f"a grid of shape {grid.shape} lacks one of the axes {sorted(chosen)}")
        return Place._replicated(self, grid, sum(1 << (rank - 1 - axis) for axis in chosen))


default_machine = Machine.__new__(Machine)
