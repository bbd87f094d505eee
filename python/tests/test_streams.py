"""Stream order, by the simulator's clock: what waits for a stream that is busy ends late."""

import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import nothing
from test_dlpack import Lender

import berth

BUSY = 5


@pytest.fixture
def ctx(sim):
    with berth.Context(sim, devices=[0]) as made:
        yield made


@pytest.fixture
def other(sim):
    """It stands for another library, whose work the first context knows nothing of."""
    with berth.Context(sim, devices=[0]) as made:
        yield made


@pytest.fixture
def stream(sim):
    return sim.split(berth.device(0), "stream", 2).members[0]


@pytest.fixture
def as_if_real(monkeypatch):
    monkeypatch.setattr(berth.Task, "_location", lambda task, dep: (2, 0))


def handle(ctx, stream):
    with ctx.task(on=stream) as task:
        return task.stream


def seconds_for_a_task(ctx):
    start = ctx.machine.now()
    ctx.submit(nothing)
    ctx.wait()
    return round(ctx.machine.now() - start)


@pytest.mark.parametrize("ordered", [False, True])
def test_tasks_follow_a_stream_that_they_are_put_after(ctx, other, stream, ordered):
    own = handle(other, stream)
    other.submit(nothing, on=berth.stream(own), seconds=BUSY)
    if ordered:
        ctx.after(own)
    assert seconds_for_a_task(ctx) == ordered * BUSY


def test_a_fence_has_a_stream_follow_the_tasks(ctx, other, stream):
    own = handle(other, stream)
    ctx.submit(nothing, seconds=BUSY)
    ctx.fence(own)
    assert round(ctx.machine.now()) == 0
    other.after(own)
    assert seconds_for_a_task(other) == BUSY


def test_a_lender_on_a_device_is_given_a_stream_that_later_tasks_follow(ctx, other):
    class Busy(Lender):
        def __dlpack__(self, *, stream=None, max_version=None):
            other.submit(nothing, on=berth.stream(stream), seconds=BUSY)
            return super().__dlpack__(stream=stream, max_version=max_version)

    ctx.wrap(Busy(np.zeros(2), (2, 0)))
    assert seconds_for_a_task(ctx) == BUSY


def test_cupy_lends_with_the_arrays_device_current(sim, monkeypatch):
    current = [0]

    @contextmanager
    def device(ordinal):
        current.append(ordinal)
        yield
        current.pop()

    class Array(Lender):
        def __dlpack__(self, **options):
            self.lent_on = current[-1]
            return super().__dlpack__(**options)

    stand_in = SimpleNamespace(ndarray=Array, cuda=SimpleNamespace(Device=device))
    monkeypatch.setitem(sys.modules, "cupy", stand_in)
    array = Array(np.zeros(2), (2, 3))
    with berth.Context(sim) as ctx:
        ctx.wrap(array)
    assert (array.lent_on, current) == (3, [0])


def test_a_lender_of_pinned_memory_is_given_no_stream(ctx):
    lender = Lender(np.zeros(2), (3, 0))
    ctx.wrap(lender)
    assert lender.stream is None


@pytest.mark.parametrize("ordered", [False, True])
def test_a_task_ends_after_its_consumers_stream(ctx, other, stream, as_if_real, ordered):
    own = handle(other, stream)
    with ctx.task(ctx.empty(2, int).write()) as task:
        task.views()[0].__dlpack__(stream=own if ordered else -1)
        other.submit(nothing, on=stream, seconds=BUSY)
    assert seconds_for_a_task(ctx) == ordered * BUSY


def test_a_consumers_stream_waits_for_the_tasks(ctx, other, stream, as_if_real):
    own = handle(other, stream)
    with ctx.task(ctx.empty(2, int).write()) as task:
        other.submit(nothing, on=berth.stream(task), seconds=BUSY)
        task.views()[0].__dlpack__(stream=own)
        with berth.Context(ctx.machine, devices=[0]) as third:
            third.after(own)
            assert seconds_for_a_task(third) == BUSY


def test_what_is_no_stream_is_refused(ctx, as_if_real):
    with pytest.raises(TypeError, match="CUDA stream"):
        ctx.after("default")
    with ctx.task(ctx.empty(2, int).write()) as task:
        with pytest.raises(ValueError, match="legacy default one is 1"):
            task.views()[0].__dlpack__(stream=0)
        with pytest.raises(BufferError, match=r"on=berth\.host"):
            task.numpy()
