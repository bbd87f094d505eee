"""Every wait lets other threads run and heeds Ctrl-C, and the context is then as it was."""

import signal
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from helpers import add, held_by_another_thread, nothing, value_of

import berth

WINDOW = 4


@contextmanager
def interrupted():
    """The signal comes from a Python thread, so it never does if the wait keeps the GIL."""
    timer = threading.Timer(0.03, signal.pthread_kill, [threading.get_ident(), signal.SIGINT])
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, before)


def fill_the_window(ctx, x, group):
    for _ in range(WINDOW):
        ctx.submit(nothing, x.read())


def enter_a_grid(ctx, x, group):
    ctx.task(x.write(reach=0), on=ctx.machine.grid([berth.host] * 2)).__enter__()


def loop(ctx, x, group):
    with ctx.record() as recording:
        ctx.submit(nothing, x.read())
    recording.repeat(1 << 60)


def fence(ctx, x, group):
    if not ctx.devices:
        pytest.skip("with no GPU there is no stream to fence")
    ctx.fence(ctx.machine.stream(berth.device(0)))


WAITS = {
    "wait": lambda ctx, x, group: ctx.wait(),
    "close": lambda ctx, x, group: ctx.close(),
    "trim": lambda ctx, x, group: ctx.trim(),
    "group": lambda ctx, x, group: group.wait(),
    "datum": lambda ctx, x, group: x.wait(),
    "block": lambda ctx, x, group: ctx.task(x.write()).__enter__(),
    "grid": enter_a_grid,
    "full window": fill_the_window,
    "loop": loop,
    "fence": fence,
}


@pytest.mark.parametrize("wait", WAITS)
def test_a_wait_heeds_ctrl_c(machine, wait):
    with berth.Context(machine, window=WINDOW, devices=[0] if machine.devices else None) as ctx:
        x, group = ctx.wrap(np.zeros(2)), ctx.group()
        with held_by_another_thread(ctx, x.update()):
            ctx.submit(add(1), x.update(), group=group)
            with interrupted():
                WAITS[wait](ctx, x, group)
        assert value_of(x).tolist() == [1, 1]


def test_a_timed_wait_heeds_ctrl_c(cpu):
    gate, group = cpu.token(), cpu.group()
    with held_by_another_thread(cpu, gate.write()):
        cpu.submit(nothing, gate.read(), group=group)
        with interrupted():
            group.wait(1e6)
    assert group.wait()


def test_an_interrupted_unwrap_still_brings_the_result_home(ctx):
    xs = np.zeros(1)
    x = ctx.wrap(xs)
    with held_by_another_thread(ctx, x.update()):
        ctx.submit(add(1), x.update())
        with interrupted():
            x.unwrap()
    ctx.wait()
    assert xs[0] == 1


def test_a_handler_that_raises_nothing_lets_the_wait_go_on(cpu):
    handled = threading.Event()
    before = signal.signal(signal.SIGUSR1, lambda *_: handled.set())
    timer = threading.Timer(0.03, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1])
    try:
        cpu.submit(lambda task: handled.wait())
        timer.start()
        cpu.wait()
    finally:
        timer.join()
        signal.signal(signal.SIGUSR1, before)
    assert handled.is_set()


def test_ctrl_c_in_a_callable_on_the_waiting_thread_ends_the_wait(sim):
    def interrupt(task):
        raise KeyboardInterrupt

    with berth.Context(sim) as ctx:
        gate = ctx.token()
        with held_by_another_thread(ctx, gate.write()):
            ctx.submit(nothing, gate.read())
            ctx.submit(interrupt)
            with pytest.raises(KeyboardInterrupt):
                ctx.wait()
        with pytest.raises(berth.TaskError, match="KeyboardInterrupt"):
            ctx.wait()


def test_ctrl_c_in_a_contexts_block_calls_off_the_callables(sim):
    ran = []
    with pytest.raises(KeyboardInterrupt), berth.Context(sim) as ctx:
        ctx.submit(ran.append)
        raise KeyboardInterrupt
    assert ctx.closed and not ran
