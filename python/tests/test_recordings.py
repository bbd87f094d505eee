"""A launch has the result of making the recorded submissions again."""

import gc
import weakref

import numpy as np
import pytest
from helpers import add, copy, held_by_another_thread, nothing, value_of

import berth


@pytest.mark.parametrize("capture", [False, True])
def test_a_recording_runs_only_when_it_is_launched(ctx, capture):
    x = ctx.wrap(np.zeros(2))
    with ctx.record() as step:
        between = ctx.empty(2, float)
        ctx.submit(copy, x.read(), between.write(), capture=capture)
        ctx.submit(add(1), between.update(), capture=capture)
        ctx.submit(copy, between.read(), x.write(), capture=capture)
        between.discard()
        del between
    assert value_of(x)[0] == 0
    step.launch()
    step.repeat(4)
    ctx.wait()
    step.check()
    assert value_of(x).tolist() == [5, 5]
    assert (ctx.counters()["tasks_in_graphs"] > 0) == (capture and bool(ctx.devices))


def test_a_loop_ends_by_its_condition(ctx):
    left, turns = ctx.wrap(np.array([3], np.int32)), ctx.wrap(np.zeros(1))
    with ctx.record() as step:
        ctx.submit(add(-1), left.update())
        ctx.submit(add(1), turns.update())
    step.repeat(100, while_=left)
    assert value_of(turns)[0] == 3


def test_launches_keep_their_callables_after_the_recordings_have_gone(ctx, no_collector):
    x, body = ctx.wrap(np.zeros(1)), add(1)
    alive = weakref.ref(body)
    with ctx.record() as inner:
        ctx.submit(body, x.update())
    with ctx.record() as outer:
        inner.repeat(2)
    del body, inner
    ctx.wait()
    with held_by_another_thread(ctx, x.update()):
        outer.launch()
        del outer
        assert alive() is not None
    ctx.wait()
    assert value_of(x)[0] == 2 and alive() is None


def test_an_object_that_records_its_own_method_is_collected_after_its_launches(ctx):
    class Solver:
        def __init__(self, x):
            with ctx.record() as self.step:
                ctx.submit(self.advance, x.update())

        def advance(self, task):
            task.numpy()[0][...] += 1

    x = ctx.wrap(np.zeros(1))
    solver = Solver(x)
    alive = weakref.ref(solver)
    solver.step.launch()
    ctx.wait()
    with held_by_another_thread(ctx, x.update()):
        solver.step.launch()
        solver.step.launch()
        del solver
        gc.collect()
        assert alive() is not None and len(ctx._pending) == 1
    ctx.wait()
    gc.collect()
    assert value_of(x)[0] == 3 and alive() is None


def test_a_replayed_exception_is_raised(ctx):
    with ctx.record() as step:
        ctx.submit(lambda task: {}["key"])
    for _ in range(2):
        step.launch()
        with pytest.raises(KeyError):
            ctx.wait()


def test_what_would_wait_is_refused_while_recording(ctx):
    x = ctx.wrap(np.zeros(1))
    with ctx.record() as step:
        for call in (ctx.wait, ctx.close, x.wait, ctx.task().__enter__):
            with pytest.raises(berth.InvalidError, match="record"):
                call()
        with pytest.raises(RuntimeError, match="recording"):
            x.unwrap()
        with pytest.raises(ValueError, match="not complete"):
            step.launch()
        ctx.submit(add(1), x.update())
    step.launch()
    assert value_of(x)[0] == 1


def test_a_recording_that_was_cut_short_cannot_be_launched(ctx):
    with pytest.raises(KeyError), ctx.record() as step:
        ctx.submit(nothing)
        raise KeyError
    with pytest.raises(ValueError, match="not complete"):
        step.launch()
