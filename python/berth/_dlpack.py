"""Borrowing an array from another library."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from berth import _core, _dtypes, _places, _streams
from berth._errors import NoDeviceError

if TYPE_CHECKING:
    from berth._context import Context

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
VERSION = (1, 0)
MOST_AXES = 8


class SupportsDLPack(Protocol):
    def __dlpack__(self, *args: Any, **kwargs: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[Any, int]: ...


class Layout(NamedTuple):
    """In the array's order of axes. A stride is in elements, and zero packs its axis."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    axes: tuple[int, ...]  # Berth's number for each; its axis 0 varies fastest

    def in_berths_order(self, values: Sequence[int]) -> tuple[int, ...]:
        return tuple(value for _, value in sorted(zip(self.axes, values, strict=True)))

    def form(self, dtype: _dtypes.Code, lender: object = None) -> _core.Form:
        extents, strides = self.in_berths_order(self.shape), self.in_berths_order(self.strides)
        return _core.Form(lender, dtype, extents, strides, self.axes)


def row_major(shape: tuple[int, ...]) -> Layout:
    if len(shape) > MOST_AXES:
        raise ValueError(f"an array has at most {MOST_AXES} axes, not {len(shape)}")
    return Layout(shape, (0,) * len(shape), tuple(reversed(range(len(shape)))))


def strided(shape: tuple[int, ...], strides: tuple[int, ...] | None) -> Layout:
    """Sorts the axes by stride, so a transposed array needs no copy. The stride of an axis with one
    element means nothing, and libraries put anything there."""
    packed = row_major(shape)
    if strides is None or 0 in shape:
        return packed
    long = [axis for axis, extent in enumerate(shape) if extent > 1]
    axes, steps = list(packed.axes), list(packed.strides)
    span = 1
    for axis, number in zip(
        sorted(long, key=strides.__getitem__), sorted(axes[axis] for axis in long), strict=True
    ):
        if strides[axis] < span:
            fault = "runs backwards" if strides[axis] < 0 else "repeats or interleaves elements"
            raise ValueError(
                f"axis {axis} of an array of shape {shape} and strides {strides} {fault}; "
                "wrap a contiguous copy"
            )
        axes[axis], steps[axis] = number, strides[axis]
        span += strides[axis] * (shape[axis] - 1)
    return Layout(shape, tuple(steps), tuple(axes))


class Loan(NamedTuple):
    lender: _core.Tensor
    address: int
    dtype: _dtypes.Code
    layout: Layout
    read_only: bool


def _capsule(array: SupportsDLPack, stream: int | None) -> object:
    try:
        return array.__dlpack__(stream=stream, max_version=VERSION)
    except TypeError:  # from before DLPack 1.0
        return array.__dlpack__(stream=stream)


def _stream_on(context: Context, cuda_device: int) -> int:
    machine = context.machine
    for device in context.devices:
        if machine.devices[device].cuda_device == cuda_device:
            return machine.stream(_places.device(device))
    why = machine.no_device or "that is not among the context's devices"
    raise NoDeviceError(f"the array is on CUDA device {cuda_device}, but {why}")


def _is_torch(array: object) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def _its_device_current(array: object, cuda_device: int) -> AbstractContextManager[object]:
    """PyTorch lends nothing from another device than the current one, and CuPy would have Berth
    follow that device's stream."""
    if "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray):
        device: AbstractContextManager[object] = sys.modules["cupy"].cuda.Device(cuda_device)
        return device
    if not _is_torch(array):
        return nullcontext()
    from berth import _torch

    return _torch.on_device(cuda_device)


def borrow(context: Context, array: Any) -> Loan:
    """Whatever the context is given from now on follows the work in the lender's current stream."""
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"expected an array that has `__dlpack__`, not {type(array)}")
    if _is_torch(array):
        if array.is_neg() or array.is_conj():
            raise BufferError("the tensor is a negated or conjugated view; resolve that first")
        array = array.detach()
    kind, cuda_device = array.__dlpack_device__()
    if kind in (CPU, CUDA_HOST):
        capsule = _capsule(array, None)
    elif kind in (CUDA, CUDA_MANAGED):
        stream = _stream_on(context, cuda_device)
        with _its_device_current(array, cuda_device):
            capsule = _capsule(array, stream or _streams.LEGACY)
        context.after(stream)
    else:
        raise BufferError(f"the array is on DLPack's device type {int(kind)}, which is not CUDA's")
    lender = _core.Tensor(capsule)
    address, dtype, shape, strides, read_only, copied = lender.describe()
    if copied:
        raise BufferError("the library made a copy of the array, which results would not reach")
    layout = strided(shape or (), strides)
    if not address and 0 not in layout.shape:
        raise BufferError("the array has elements, but no memory")
    return Loan(lender, address, dtype, layout, read_only)
