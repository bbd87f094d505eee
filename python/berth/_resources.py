"""Allocators of your own, and PyTorch's."""

from __future__ import annotations

from collections.abc import Callable

from berth import _core, _places
from berth._machine import Machine, default_machine
from berth._places import Place


class Resource(_core.Resource):
    """Memory for Berth's instances, on a device, on the host or managed.

    `allocate(nbytes, stream)` returns an address that is a multiple of `alignment`, or raises
    MemoryError. `free(address, nbytes, stream)` takes it back. On a device both are ordered in the
    stream, which is a handle; elsewhere that is zero. They run on any thread, and must not use a
    context.
    """

    def __init__(
        self,
        place: Place,
        allocate: Callable[[int, int], int],
        free: Callable[[int, int, int], object],
        *,
        alignment: int = 256,
        pinned: bool = False,
        name: str = "a Python allocator",
        machine: Machine = default_machine,
    ) -> None:
        if not (callable(allocate) and callable(free)):
            raise TypeError("`allocate` and `free` must be callable")
        super().__init__(machine, place, allocate, free, name, alignment, pinned)

    @property
    def place(self) -> Place:
        """A place whose memory comes from this resource alone."""
        return Place._user(self)


def torch_resource(device: int | None = 0, machine: Machine = default_machine) -> Resource:
    """PyTorch's allocator for a device, or with None for pageable host memory."""
    from berth import _torch

    if device is None:
        on_host = _torch.HostAllocator()
        return Resource(
            _places.host,
            on_host.allocate,
            on_host.free,
            alignment=on_host.ALIGNMENT,
            name="PyTorch's host memory",
            machine=machine,
        )
    if machine.driver != "cuda":
        raise ValueError(f"PyTorch has no memory on the devices of the driver {machine.driver!r}")
    allocator = _torch.DeviceAllocator(machine._query_device(device)[3])
    return Resource(
        _places.device(device),
        allocator.allocate,
        allocator.free,
        name="PyTorch's caching allocator",
        machine=machine,
    )
