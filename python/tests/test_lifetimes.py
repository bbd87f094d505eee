"""Things live as long as they are needed and no longer, up to the interpreter's exit."""

import gc
import sys
import threading
import weakref

import numpy as np
import pytest
from helpers import MIB, add, copy, held_by_another_thread, nothing, run_python, value_of

import berth

pytestmark = pytest.mark.usefixtures("no_collector")


def test_a_wrapped_array_lives_until_its_last_task_has_run(ctx):
    array, gate, y = np.arange(3), ctx.token(), ctx.empty(3, int)
    alive = weakref.ref(array)
    with held_by_another_thread(ctx, gate.write()):
        ctx.submit(copy, gate.read(), ctx.wrap(array).read(), y.write())
        del array
        assert alive() is not None
    ctx.wait()
    assert alive() is None
    assert value_of(y).tolist() == [0, 1, 2]


@pytest.mark.parametrize("how", ["unwrap", "destroy"])
def test_a_datum_that_is_given_up_goes_home_and_lets_go(ctx, how):
    whole = np.zeros(2)
    array = whole[:]
    x, alive = ctx.wrap(array), weakref.ref(array)
    del array
    ctx.submit(add(1), x.update())
    getattr(x, how)()
    if how == "destroy":
        ctx.wait()
    assert whole.tolist() == [1, 1] and alive() is None
    assert value_of(ctx.wrap(whole)).tolist() == [1, 1]


def test_an_array_that_is_refused_is_let_go(cpu):
    whole = np.zeros(4)
    x = cpu.wrap(whole)
    for make in (lambda: whole[1:], lambda: whole[::-1]):
        array = make()
        alive = weakref.ref(array)
        with pytest.raises(ValueError):
            cpu.wrap(array)
        del array
        assert alive() is None
    x.destroy()


def test_a_callable_is_let_go_once_it_has_run_or_been_skipped(ctx):
    spoiled, group = ctx.token(), ctx.group()
    ctx.submit(lambda task: 1 / 0, spoiled.write())
    bodies = [lambda task: None for _ in range(3)]
    alive = [weakref.ref(body) for body in bodies]
    ctx.submit(bodies[0], group=group, on=ctx.machine.grid([berth.host] * 3))
    ctx.submit(bodies[1], spoiled.read(), group=group)
    ctx.submit(bodies[2], spoiled.read())
    del bodies
    with pytest.raises(ZeroDivisionError):
        group.wait()
    assert alive[0]() is None and alive[1]() is None
    with pytest.raises(ZeroDivisionError):
        ctx.wait()
    assert alive[2]() is None


def test_a_host_array_that_outlives_its_task_and_context_can_be_looked_at(machine):
    with berth.Context(machine) as ctx:
        own, wrapped = ctx.empty(64 * MIB, "uint8"), ctx.wrap(np.full(64 * MIB, 2, np.uint8))
        with ctx.task(own.write(box=np.s_[5:]), wrapped.read(), on=berth.host) as task:
            first, second = task.numpy()
            first[-1] = 1
    del ctx, own, wrapped, task
    assert (first[-1], second[-1]) == (1, 2)


def test_a_context_that_is_dropped_is_closed(machine):
    xs = np.zeros(1)
    ctx = berth.Context(machine)
    with ctx.task(ctx.wrap(xs).update()) as task:
        add(1)(task)
    alive = weakref.ref(ctx)
    del ctx, task
    assert alive() is None and xs[0] == 1


def test_a_context_that_only_its_tasks_exception_refers_to_is_closed(machine):
    def fail():
        ctx, array = berth.Context(machine), np.zeros(2)
        x, group = ctx.wrap(array), ctx.group()
        dep = x.update()
        with ctx.record() as step:
            ctx.submit(lambda task: {}[ctx], dep, group=group)
        step.launch()
        with pytest.raises(KeyError):
            ctx.wait()
        return weakref.ref(array)

    array = fail()
    gc.collect()
    assert array() is None


def test_a_context_may_be_dropped_by_its_own_worker():
    go, gone = threading.Event(), threading.Event()
    ctx = berth.Context(berth.Machine("none"))
    ctx.submit(lambda task: go.wait())
    weakref.finalize(ctx, gone.set)
    del ctx
    go.set()
    assert gone.wait(60)


def test_a_block_that_is_never_left_fails_its_task(ctx):
    ctx.task(ctx.token().write()).__enter__()
    with pytest.raises(berth.TaskError, match="never left"):
        ctx.wait()


def test_tasks_leave_no_objects_behind(cpu):
    x = cpu.wrap(np.zeros(4))

    def work():
        for _ in range(500):
            cpu.submit(add(1), x.update(), name="add")
            with cpu.task(cpu.wrap(np.zeros(2)).read(), x.update(box=np.s_[1:])) as task:
                task.numpy(), task.share(1), task.views()[1].__dlpack__()
            cpu.submit(nothing, cpu.empty(3, int).write(), group=cpu.group())
        cpu.wait()
        return sys.getallocatedblocks()

    work()
    assert -work() + work() < 250


PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
import berth
ctx = berth.Context(workers=2)
x = ctx.wrap(np.zeros(1))
"""
EXITS = {
    "with tasks pending": (
        "for n in range(3): ctx.submit(lambda task, n=n: time.sleep(0.05) or print(n), x.update())",
        (0, "0\n1\n2\n", ""),
    ),
    "with a failure unreported": ("ctx.submit(lambda task: 1 / 0)", (0, "", "ZeroDivisionError")),
    "with a block open": (
        "block = ctx.task(x.update()); arrays = block.__enter__().numpy()",
        (0, "", "open task"),
    ),
    "with a daemon thread at work": (
        "def work():\n"
        "    try:\n"
        "        while True: ctx.submit(lambda task: task.numpy(), x.update()); x.wait()\n"
        "    except (ValueError, berth.TaskError): pass\n"
        "threading.Thread(target=work, daemon=True).start(); time.sleep(0.1)",
        (0, "", None),
    ),
    "by Ctrl-C": (
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "for _ in range(10000): ctx.submit(lambda task: time.sleep(0.1), x.update())\n"
        "threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start(); ctx.wait()",
        (-2, "", "KeyboardInterrupt"),
    ),
    "in the child of a fork": (
        "import warnings; warnings.simplefilter('ignore')\n"
        "ctx.submit(lambda task: None, x.update()); ctx.wait()\n"
        "if not os.fork():\n"
        "    try: ctx.wait()\n"
        "    except ValueError as error: print('forked' in str(error))\n"
        "    sys.exit()\n"
        "print(os.wait()[1])",
        (0, "True\n0\n", ""),
    ),
}


@pytest.mark.parametrize("driver", ["none", "sim"])
@pytest.mark.parametrize("how", EXITS)
def test_the_interpreter_exits(how, driver):
    code, (status, output, complaint) = EXITS[how]
    done = run_python(code=PRELUDE + code, BERTH_DRIVER=driver)
    assert (done.returncode, done.stdout) == (status, output), done.stderr
    if complaint is not None:
        assert complaint in done.stderr if complaint else not done.stderr
