"""All that Berth asks of PyTorch. It is imported only by a call that names PyTorch."""

from contextlib import AbstractContextManager
from typing import Any

import torch


def as_stream(handle: int, cuda_device: int) -> Any:
    if handle == 0:
        return torch.cuda.default_stream(cuda_device)
    return torch.cuda.ExternalStream(handle, cuda_device)


def on_device(cuda_device: int) -> AbstractContextManager[object]:
    manager: AbstractContextManager[object] = torch.cuda.device(cuda_device)
    return manager


def in_stream(handle: int, cuda_device: int) -> AbstractContextManager[object]:
    manager: AbstractContextManager[object] = torch.cuda.stream(as_stream(handle, cuda_device))
    return manager


def from_capsule(capsule: object) -> torch.Tensor:
    return torch.from_dlpack(capsule)


class DeviceAllocator:
    """PyTorch reuses a block only in the stream that it was allocated for. So Berth borrows from
    the default stream, where most of that cache is, and orders its own stream against that."""

    def __init__(self, cuda_device: int) -> None:
        self._device = cuda_device
        self._home = torch.cuda.default_stream(cuda_device)

    def allocate(self, nbytes: int, stream: int) -> int:
        try:
            address: int = torch.cuda.caching_allocator_alloc(nbytes, self._device, self._home)
        except torch.cuda.OutOfMemoryError as error:
            raise MemoryError(str(error)) from error
        as_stream(stream, self._device).wait_stream(self._home)
        return address

    def free(self, address: int, nbytes: int, stream: int) -> None:
        self._home.wait_stream(as_stream(stream, self._device))
        torch.cuda.caching_allocator_delete(address)


class HostAllocator:
    ALIGNMENT = 64

    def __init__(self) -> None:
        self._blocks: dict[int, torch.Tensor] = {}

    def allocate(self, nbytes: int, stream: int) -> int:
        try:
            block = torch.empty(nbytes, dtype=torch.uint8, device="cpu")
        except RuntimeError as error:
            raise MemoryError(str(error)) from error
        address: int = block.data_ptr()
        self._blocks[address] = block
        return address

    def free(self, address: int, nbytes: int, stream: int) -> None:
        del self._blocks[address]
