"""What a task's code is given: its arrays, its stream and its place in a grid."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from berth import _core, _streams
from berth._dlpack import CPU, CUDA

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from torch import Tensor


class View:
    """One of a task's arrays, for any library's `from_dlpack`. A consumer that names another stream
    than the task's has it wait for the task's inputs, and the task ends only after that stream."""

    __slots__ = ("_dep", "_task")

    def __init__(self, task: Task, dep: int) -> None:
        self._task = task
        self._dep = dep

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._task._location(self._dep)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        task = self._task
        location = self.__dlpack_device__()
        versioned = max_version is not None and max_version[0] >= 1
        if copy or (dl_device is not None and tuple(dl_device) != location):
            raise BufferError("a task lends its arrays where they are, and makes no copy")
        if not versioned and task._is_read_only(self._dep):
            raise BufferError("the array is read-only, which DLPack before 1.0 cannot say")
        if location[0] == CUDA:
            task._share_with(_streams.from_dlpack(stream))
        elif stream is not None:
            raise ValueError("an array on the host takes no stream")
        return task._capsule(self._dep, versioned)


class _UnguardedView(View):
    """For CuPy, which has no read-only arrays, once the task's stream is its current one."""

    __slots__ = ()

    def __dlpack__(self, **_: object) -> Any:
        return self._task._capsule(self._dep, False)


class Task(_core.Task):
    """Good until its block or callable ends, and so are its arrays. They come in the order of the
    dependencies, less the tokens."""

    __slots__ = ()

    def __iter__(self) -> Iterator[Task]:
        """Goes through a block's members, each of which ends as the next is asked for. A callable
        is called for each member instead, and finds only that one here."""
        member: Task | None = self
        while member is not None:
            yield member
            member = member._next()

    @property
    def index(self) -> int:
        """Among the members of its grid, in row-major order."""
        return self._member()[0]

    @property
    def count(self) -> int:
        """Of the members of its grid."""
        return self._member()[1]

    def share(self, dep: int) -> tuple[Any, ...]:
        """An index for the elements of a dependency's array that are this member's. An axis gets a
        slice, or under a tiled rule perhaps a list."""
        rank, spans = self._share(dep)
        return _as_index([_coordinates(*span) for span in spans], rank)

    def views(self) -> tuple[View, ...]:
        return tuple(View(self, dep) for dep in self._arrays())

    def numpy(self) -> tuple[NDArray[Any], ...]:
        """For a task on the host. Those that it only reads are read-only."""
        import numpy

        deps = self._arrays()
        if any(self._location(dep)[0] != CPU for dep in deps):
            raise BufferError("NumPy cannot use a device's arrays; run the task `on=berth.host`")
        try:
            return tuple(numpy.from_dlpack(View(self, dep)) for dep in deps)
        except (RuntimeError, BufferError) as error:
            error.add_note("for a type that NumPy lacks, such as bfloat16, use `task.torch()`")
            raise

    def torch(self) -> tuple[Tensor, ...]:
        """On a GPU, it also makes the task's device and stream PyTorch's until the task ends."""
        from berth import _torch

        cuda_device = self._cuda_device()
        if cuda_device is not None:
            self._at_end().enter_context(_torch.in_stream(self.stream or 0, cuda_device))
        return tuple(_torch.from_capsule(self._capsule(dep, False)) for dep in self._arrays())

    def cupy(self) -> tuple[Any, ...]:
        """It also makes the task's device and stream CuPy's until the task ends."""
        cuda_device = self._cuda_device()
        if cuda_device is None:
            raise BufferError("CuPy needs a task that runs on a real GPU")
        import cupy

        exits = self._at_end()
        exits.enter_context(cupy.cuda.Device(cuda_device))
        if not self.stream:
            exits.enter_context(cupy.cuda.Stream.null)
        elif hasattr(cupy.cuda.Stream, "from_external"):
            exits.enter_context(cupy.cuda.Stream.from_external(self))
        else:
            exits.enter_context(cupy.cuda.ExternalStream(self.stream, cuda_device))
        return tuple(cupy.from_dlpack(_UnguardedView(self, dep)) for dep in self._arrays())

    def __cuda_stream__(self) -> tuple[int, int]:
        if self.stream is None:
            raise ValueError("a task on the host has no stream")
        return 0, self.stream

    def _cuda_device(self) -> int | None:
        machine = self.context.machine
        if self.device is None or machine.driver != "cuda":
            return None
        return machine.devices[self.device].cuda_device

    def _at_end(self) -> ExitStack:
        if self._exits is None:
            self._exits = ExitStack()
        return self._exits

    def _share_with(self, consumer: int | None) -> None:
        own = self.stream
        if consumer is not None and own is not None and consumer != own:
            order = self.context.machine._order
            order(consumer, own)
            self._at_end().callback(order, own, consumer)


def _coordinates(begin: int, end: int, run: int, step: int) -> slice | list[int]:
    if run == step or end - begin <= run:
        return slice(begin, end)
    if run == 1:
        return slice(begin, end, step)
    return [at for start in range(begin, end, step) for at in range(start, min(start + run, end))]


def _as_index(axes: Sequence[slice | list[int]], rank: int) -> tuple[Any, ...]:
    if rank == 0:
        return (axes[0] == slice(0, 1),)
    if sum(isinstance(axis, list) for axis in axes) < 2:
        return tuple(axes)
    # Several lists would be taken in step, so each is nested to broadcast along its own axis.
    mesh = []
    for number, axis in enumerate(axes):
        nested: Any = axis if isinstance(axis, list) else range(axis.stop)[axis]
        nested = [*nested]
        for _ in range(rank - 1 - number):
            nested = [[item] for item in nested]
        mesh.append(nested)
    return tuple(mesh)


_core.set_task_class(Task)
