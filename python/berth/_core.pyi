from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Literal, Self, final

from typing_extensions import disjoint_base

import berth

_Counts = tuple[int, ...]
_Code = tuple[int, int, int]

version: str

def set_task_class(subclass: type[Task], /) -> None: ...
def shut() -> None: ...

@disjoint_base
class Machine:
    def check(self) -> None:
        """Raises CheckError if the simulator has seen a race or a misuse."""

    def now(self) -> float:
        """Seconds on the machine's clock, which is virtual in the simulator."""

    def _create(
        self,
        driver: str | None,
        sim_machine: str | None,
        sim_seed: int,
        sim_threads: bool | None,
        sim_timing_only: bool | None,
        device_split: int,
        domains: int,
        /,
    ) -> None: ...
    def _query(self) -> tuple[str, str | None, int]: ...
    def _query_device(self, device: int, /) -> tuple[str, int, int, int]: ...
    def _stream(self, place: Place, /) -> int: ...
    def _order(self, consumer: int, producer: int, /) -> None: ...

@disjoint_base
class Place:
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    @classmethod
    def _plain(cls, kind: int, device: int = 0, index: int = 0, /) -> Self: ...
    @classmethod
    def _stream(cls, handle: int, owner: object, /) -> Self: ...
    @classmethod
    def _user(cls, resource: Resource, /) -> Self: ...
    @classmethod
    def _green(cls, machine: Machine, device: int, sms: int, /) -> list[Self]: ...
    @classmethod
    def _cuda_context(cls, machine: Machine, handle: int, /) -> Self: ...
    @classmethod
    def _grid(cls, machine: Machine, members: tuple[Place, ...], extents: _Counts, /) -> Self: ...
    @classmethod
    def _split(cls, machine: Machine, place: Place, scope: int, amount: int, /) -> Self: ...
    @classmethod
    def _composite(
        cls, machine: Machine, grid: Place, rules: Sequence[berth.Rule | None], /
    ) -> Self: ...
    @classmethod
    def _replicated(cls, machine: Machine, grid: Place, axes: int, /) -> Self: ...
    def _member(self, index: int, /) -> Self: ...
    def _grid_shape(self) -> tuple[int, _Counts]: ...

@disjoint_base
class Resource:
    def __init__(
        self,
        machine: Machine,
        place: Place,
        allocate: Callable[[int, int], int],
        free: Callable[[int, int, int], object],
        name: str,
        alignment: int,
        pinned: bool,
        /,
    ) -> None: ...

@final
class Tensor:
    def __new__(cls, capsule: object, /) -> Self: ...
    def describe(self) -> tuple[int, _Code, _Counts | None, _Counts | None, bool, bool]: ...

@final
class Form:
    def __init__(
        self, lender: object, dtype: _Code, extents: _Counts, strides: _Counts, axes: _Counts, /
    ) -> None: ...

@disjoint_base
class Data:
    def __init__(
        self,
        context: Context,
        form: Form | None,
        name: str | None = None,
        address: int = 0,
        read_only: bool | None = None,
        write_back: bool | None = None,
        pin: bool | None = None,
        /,
    ) -> None: ...
    def wait(self) -> None:
        """Blocks until its writers have finished, and its wrapped array holds the result."""

    def unwrap(self) -> None:
        """Destroys it, and blocks until its array holds the result and is yours again."""

    def destroy(self) -> None:
        """Gives it up, as dropping the last reference does. Never blocks."""

    def _discard(self) -> None: ...
    def _prefetch(self, to: Place, /) -> None: ...
    def _reduce_by(self, operation: int, /) -> None: ...

@final
class Dep:
    """How a task uses a datum. It may serve any number of tasks."""

    def __new__(
        cls,
        data: Data,
        mode: int,
        place: Place | None = None,
        box: tuple[_Counts, _Counts] | None = None,
        reach: tuple[_Counts, int] | None = None,
        /,
    ) -> Self: ...

@disjoint_base
class Task:
    _exits: ExitStack | None
    @property
    def context(self) -> berth.Context: ...
    @property
    def device(self) -> int | None:
        """Berth's ordinal, or None on the host."""

    @property
    def stream(self) -> int | None:
        """The handle of the CUDA stream to enqueue its work in, or None on the host."""

    def _location(self, dep: int, /) -> tuple[int, int]: ...
    def _capsule(self, dep: int, versioned: bool, /) -> object: ...
    def _is_read_only(self, dep: int, /) -> bool: ...
    def _share(self, dep: int, /) -> tuple[int, list[tuple[int, int, int, int]]]: ...
    def _member(self) -> tuple[int, int]: ...
    def _arrays(self) -> list[int]: ...
    def _next(self) -> Self | None: ...

@final
class Block:
    """A task whose body is a `with` block. Entering it again makes another task."""

    def __enter__(self) -> berth.Task: ...
    def __exit__(self, kind: object, raised: object, traceback: object, /) -> None: ...

@final
class Job:
    @property
    def group(self) -> Group | None: ...

@disjoint_base
class Group:
    def __init__(self, context: Context, /) -> None: ...
    def cancel(self) -> None:
        """Skips the tasks that have not started, which spoils what they write."""

    def _wait(self, seconds: float, /) -> BaseException | Literal[False] | None: ...

@disjoint_base
class Recording:
    def check(self) -> None:
        """Raises UnsupportedError if some callable could not be captured. Wait first."""

    def _begin(self, context: Context, /) -> None: ...
    def _end(self) -> None: ...
    def _launch(self, jobs: list[object], /) -> None: ...
    def _repeat(self, jobs: list[object], times: int, condition: Data = ..., /) -> None: ...

@disjoint_base
class Context:
    _cancelled: bool
    _closer: int
    def __init__(self, machine: Machine, /, *settings: object) -> None: ...
    @property
    def closed(self) -> bool: ...
    def task(
        self,
        *deps: Dep,
        on: Place | None = None,
        name: str | None = None,
        group: Group | None = None,
        priority: int = 0,
        seconds: float = 0,
        flops: float = 0,
        nbytes: float = 0,
        partition: Sequence[berth.Rule | None] | None = None,
    ) -> Block:
        """A task that runs at once, as a `with` block. The three amounts hint at its cost."""

    def submit(
        self,
        body: Callable[[berth.Task], object],
        /,
        *deps: Dep,
        on: Place | None = None,
        name: str | None = None,
        group: Group | None = None,
        priority: int = 0,
        seconds: float = 0,
        flops: float = 0,
        nbytes: float = 0,
        partition: Sequence[berth.Rule | None] | None = None,
        capture: bool = False,
    ) -> None:
        """A task that runs later, on any thread. `capture` lets a recording make a graph of it."""

    def counters(self) -> dict[str, int]:
        """The fields of berth_counters."""

    def link_bytes(self, source: Place, destination: Place, /) -> int:
        """The bytes copied so far from one place to another."""

    @property
    def _pending(self) -> dict[int, Any]: ...
    @property
    def _tickets(self) -> int: ...
    @property
    def _recordings(self) -> dict[int, list[object]]: ...
    def _wait(self) -> BaseException | None: ...
    def _close(self) -> BaseException | None: ...
    def _after(self, stream: int, /) -> None: ...
    def _fence(self, stream: int, /) -> None: ...
    def _trim(self) -> None: ...
    def _recording(self) -> list[object] | None: ...
