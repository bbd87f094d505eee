"""Where data live and where tasks run."""

from __future__ import annotations

import math
from enum import IntEnum
from typing import NamedTuple

from berth import _core
from berth._streams import Stream, handle_of


class _Kind(IntEnum):
    AFFINE = 0
    AUTO = 1
    HOST = 2
    MANAGED = 3
    DEVICE = 4
    DOMAIN = 7
    DEFERRED = 10


class Place(_core.Place):
    """A memory, somewhere to run, or both. Places that were made alike are equal."""

    __slots__ = ()

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a grid. Any other place to run is a grid of one."""
        rank, extents = self._grid_shape()
        return tuple(reversed(extents[:rank])) or (1,)

    @property
    def members(self) -> list[Place]:
        """Of a grid, in row-major order."""
        return [self._member(index) for index in range(math.prod(self.shape))]


affine = Place._plain(_Kind.AFFINE)
auto = Place._plain(_Kind.AUTO)
host = Place._plain(_Kind.HOST)
managed = Place._plain(_Kind.MANAGED)
deferred = Place._plain(_Kind.DEFERRED)


def host_node(node: int) -> Place:
    """One NUMA node's pinned memory and cores."""
    if node < 0:
        raise ValueError(f"there is no NUMA node {node}")
    return Place._plain(_Kind.HOST, 0, node + 1)


def device(ordinal: int) -> Place:
    return Place._plain(_Kind.DEVICE, ordinal)


def domain(device: int, index: int) -> Place:
    """A locality domain of a device."""
    return Place._plain(_Kind.DOMAIN, device, index)


def stream(stream: Stream) -> Place:
    """A stream of your own to run a task in."""
    return Place._stream(handle_of(stream), stream)


class Rule(NamedTuple):
    """How one axis of an array is dealt over one axis of a grid."""

    kind: int
    grid_axis: int
    tile: int = 0


def blocked(grid_axis: int = 0) -> Rule:
    return Rule(1, grid_axis)


def cyclic(grid_axis: int = 0) -> Rule:
    return Rule(2, grid_axis)


def tiled(tile: int, grid_axis: int = 0) -> Rule:
    return Rule(3, grid_axis, tile)
