"""CUDA streams, as other libraries hold them and as DLPack numbers them."""

from typing import Any, Protocol

LEGACY = 1
NO_ORDER = -1


class SupportsStream(Protocol):
    def __cuda_stream__(self) -> tuple[int, int]: ...


class _TorchStream(Protocol):
    @property
    def cuda_stream(self) -> int: ...


class _CupyStream(Protocol):
    @property
    def ptr(self) -> int: ...


Stream = int | SupportsStream | _TorchStream | _CupyStream


def handle_of(stream: Any) -> int:
    """The CUstream, where zero is the legacy default stream."""
    if isinstance(stream, int):
        return 0 if stream == LEGACY else stream
    if hasattr(stream, "__cuda_stream__"):
        return handle_of(stream.__cuda_stream__()[1])
    for attribute in ("cuda_stream", "ptr"):
        if hasattr(stream, attribute):
            return handle_of(getattr(stream, attribute))
    raise TypeError(f"expected a CUDA stream or its handle, not {stream!r}")


def from_dlpack(stream: int | None) -> int | None:
    """The handle of a consumer's stream, or None if it wants no ordering."""
    if stream is None:
        return 0
    if not isinstance(stream, int):
        raise TypeError(f"DLPack names a stream by a number, not {stream!r}")
    if stream == 0 or stream < NO_ORDER:
        raise ValueError(f"DLPack has no CUDA stream {stream}; the legacy default one is 1")
    return None if stream == NO_ORDER else handle_of(stream)
