"""Failures are exceptions that name their cause, and lose nothing."""

import numpy as np
import pytest
from helpers import KIB, add, copy, held_by_another_thread, nothing, value_of

import berth


def raising(exception):
    def fail(task):
        raise exception

    return fail


def test_a_wait_raises_the_callables_own_exception_once(ctx):
    x, y, fine = ctx.empty(1, int, name="x"), ctx.empty(1, int), ctx.wrap(np.zeros(1))
    original = KeyError("no such key")
    ctx.submit(raising(original), x.write())
    ctx.submit(copy, x.read(), y.write())
    ctx.submit(add(1), fine.update())
    with pytest.raises(KeyError) as caught:
        ctx.wait()
    assert caught.value is original
    assert "fail" in [entry.name for entry in caught.traceback]
    assert 'task "fail", which writes "x"' in original.__notes__[0]
    ctx.wait()
    with pytest.raises(KeyError):
        y.wait()
    assert value_of(fine)[0] == 1
    assert len(original.__notes__) == 1


def test_the_first_of_many_failures_is_raised(ctx):
    order = ctx.token()
    for turn in range(2):
        for number in range(100):
            ctx.submit(raising(ValueError(turn, number)), order.write())
        with pytest.raises(ValueError) as caught:
            ctx.wait()
        assert caught.value.args == (turn, 0)


def test_an_exception_in_a_block_spoils_what_it_writes_until_that_is_overwritten(ctx):
    x = ctx.wrap(np.zeros(1))
    with pytest.raises(ZeroDivisionError), ctx.task(x.update()):
        raise ZeroDivisionError
    with pytest.raises(ZeroDivisionError):
        value_of(x)
    with pytest.raises(ZeroDivisionError):
        ctx.wait()
    with ctx.task(x.write()) as task:
        task.numpy()[0][...] = 7
    assert value_of(x)[0] == 7


def test_an_exception_in_a_block_that_only_reads_is_no_failure(ctx):
    with pytest.raises(KeyError), ctx.task(ctx.wrap(np.zeros(1)).read()):
        raise KeyError
    ctx.wait()
    assert ctx.counters()["tasks_failed"] == 0


def test_an_exit_in_a_callable_does_not_end_the_program(ctx):
    ctx.submit(raising(SystemExit(3)))
    with pytest.raises(berth.TaskError, match="SystemExit: 3") as caught:
        ctx.wait()
    assert isinstance(caught.value.__cause__, SystemExit)


@pytest.mark.parametrize("text", ["é" * 5000, "a\0b", "\udcff", "%s%n"], ids=range(4))
def test_an_exception_with_odd_text_is_still_found(cpu, text):
    cpu.submit(raising(LookupError(text)), name="naïve\n'name'")
    with pytest.raises(LookupError) as caught:
        cpu.wait()
    assert caught.value.args == (text,)


def test_an_exception_that_cannot_be_printed_is_still_found(cpu):
    class Mute(Exception):
        def __str__(self):
            raise TypeError

    cpu.submit(raising(Mute()))
    with pytest.raises(Mute):
        cpu.wait()


def test_closing_raises_a_failure_and_closes(machine):
    with pytest.raises(KeyError), berth.Context(machine) as ctx:
        ctx.submit(raising(KeyError()))
    assert ctx.closed


def test_a_failure_at_closing_does_not_hide_the_blocks_own_exception(machine):
    with pytest.raises(OSError) as caught, berth.Context(machine) as ctx:
        ctx.submit(raising(KeyError("lost")))
        raise OSError
    assert "lost" in caught.value.__notes__[0]


def test_too_much_for_the_budget_is_a_memory_error_and_less_then_works(sim):
    with berth.Context(sim, budget=4 * KIB) as ctx:
        big, small = ctx.empty(8 * KIB, "uint8", name="big"), ctx.empty(KIB, "uint8")
        with pytest.raises(MemoryError, match="4096"), ctx.task(big.write()):
            pass
        with pytest.raises(berth.OutOfMemoryError):
            ctx.submit(nothing, big.write())
        ctx.submit(nothing, small.write())


def test_too_much_for_the_host_is_a_memory_error(cpu):
    with pytest.raises(MemoryError), cpu.task(cpu.empty(1 << 60, "uint8").write()):
        pass


def test_waiting_for_oneself_is_an_error(ctx):
    x = ctx.wrap(np.zeros(1))
    with ctx.task(x.update()):
        for wait in (x.wait, x.unwrap, ctx.close):
            with pytest.raises(berth.DeadlockError):
                wait()
    assert not ctx.closed
    ctx.submit(lambda task: ctx.wait())
    with pytest.raises(berth.DeadlockError, match="body"):
        ctx.wait()
    assert value_of(x)[0] == 0


def test_a_context_is_not_closed_under_another_thread(ctx):
    with held_by_another_thread(ctx, ctx.token().write()):
        with pytest.raises(RuntimeError, match="another thread"):
            ctx.close()
    assert not ctx.closed


def test_all_that_a_closed_context_made_says_so(ctx):
    x, group = ctx.wrap(np.zeros(1)), ctx.group()
    block = ctx.task(x.read())
    with ctx.record() as recording:
        ctx.submit(nothing)
    ctx.close()
    for call in (
        *(ctx.wait, ctx.task, ctx.token, ctx.counters, ctx.group, block.__enter__),
        *(x.wait, x.unwrap, x.discard, group.wait, group.cancel, recording.launch),
    ):
        with pytest.raises(ValueError, match="closed"):
            call()


def test_bad_arguments_are_named(cpu):
    x, gone = cpu.wrap(np.zeros((2, 2))), cpu.empty(1, int)
    gone.destroy()
    with berth.Context(cpu.machine) as other:
        for call, kind, words in [
            (lambda: cpu.task(x), TypeError, r"data\.read\(\)"),
            (lambda: cpu.submit(x.read()), TypeError, "callable"),
            (lambda: cpu.task(on=0), TypeError, "berth.Place"),
            (lambda: cpu.task(on=berth.managed), ValueError, "runs no tasks"),
            (lambda: cpu.task(colour=1), TypeError, "colour"),
            (lambda: cpu.task(name=3), TypeError, "name"),
            (lambda: cpu.task(capture=True), TypeError, "callable"),
            (lambda: cpu.submit(nothing, seconds=-1), ValueError, "cost"),
            (lambda: cpu.submit(nothing, gone.write()), ValueError, "destroyed"),
            (lambda: cpu.submit(nothing, on=berth.device(0)), berth.NoDeviceError, "device 0"),
            (lambda: cpu.task(other.token().read()), ValueError, "another context"),
            (lambda: cpu.task(group=other.group()), ValueError, "another context"),
            (lambda: x.read(berth.stream(0)), ValueError, "holds no data"),
            (lambda: x.read(box=np.s_[::2]), TypeError, "no step"),
            (lambda: x.read(box=np.s_[:, :, :]), IndexError, "3 axes"),
            (lambda: x.read(reach=[1]), ValueError, "does not fit"),
            (lambda: x.read(reach=-1), ValueError, "-1"),
            (lambda: x.reduce_by("mean"), ValueError, "mean"),
            (lambda: cpu.empty(-1, int), ValueError, "-1"),
            (lambda: cpu.empty((1 << 40, 1 << 40), int), ValueError, "too large"),
            (lambda: cpu.group().wait(-1), ValueError, "timeout"),
            (lambda: berth.Context(cpu.machine, budget=0), ValueError, "budget"),
            (lambda: berth.Context(cpu.machine, budget="1GiB"), ValueError, "budget"),
            (lambda: berth.Context(cpu.machine, streams=99), ValueError, "STREAMS"),
            (lambda: berth.Machine("opencl"), ValueError, "opencl"),
        ]:
            with pytest.raises(kind, match=words):
                call()
    assert cpu.counters()["tasks_submitted"] == 0
