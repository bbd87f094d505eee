"""What newcomers get wrong is refused in words that name the cause."""

import weakref

import numpy as np
import pytest
from helpers import add, held_by_another_thread, run_python, value_of

import berth


def generator(task):
    yield


async def coroutine(task):
    pass


async def both(task):
    yield


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("body", [generator, coroutine, both])
def test_a_callable_whose_code_would_never_run_fails(ctx, body):
    ctx.submit(body, ctx.empty(2, int).write())
    with pytest.raises(TypeError, match=f"do its work when it is called.*{body.__name__}"):
        ctx.wait()


def test_a_negative_extent_is_refused(cpu):
    with pytest.raises(ValueError, match=r"\(2, -1\) has a negative extent"):
        cpu.empty((2, -1), float)


@pytest.mark.parametrize("periodic", [[2], [-3], 0, True])
def test_periodic_lists_axes(cpu, periodic):
    with pytest.raises(ValueError, match="`periodic` lists axes"):
        cpu.empty((2, 3), float).read(reach=1, periodic=periodic)


@pytest.mark.parametrize("box", [..., np.s_[..., 1:], np.s_[1:, ..., :2], np.s_[:, 1:, :, ...]])
def test_a_box_may_have_an_ellipsis(ctx, box):
    array = np.arange(24).reshape(2, 3, 4)
    with ctx.task(ctx.wrap(array).read(box=box)) as task:
        np.testing.assert_array_equal(task.numpy()[0], array[box])


def test_a_box_has_one_ellipsis_at_most(cpu):
    with pytest.raises(TypeError, match="made of slices"):
        cpu.empty((2, 3), float).read(box=np.s_[..., 1:, ...])


def test_a_type_that_numpy_lacks_points_to_pytorch(cpu):
    with cpu.task(cpu.empty(2, "bfloat16").write()) as task:
        with pytest.raises((RuntimeError, BufferError), match=r"use `task\.torch\(\)`"):
            task.numpy()


def test_a_wait_that_is_refused_keeps_the_callables(cpu, monkeypatch):
    """As one is by a thread whose submissions go to a stream capture."""
    x, body = cpu.wrap(np.zeros(1)), add(1)
    alive = weakref.ref(body)
    with held_by_another_thread(cpu, x.update()), monkeypatch.context() as patch:
        cpu.submit(body, x.update())
        del body
        patch.setattr(cpu, "_wait", lambda: berth.InvalidError("refused"))
        with pytest.raises(berth.InvalidError, match="refused"):
            cpu.wait()
        assert alive() is not None
    assert value_of(x)[0] == 1


def test_a_daemon_thread_that_keeps_submitting_does_not_hold_up_the_exit():
    done = run_python(
        code="""
        import atexit, threading, time
        atexit.register(lambda: feeder.join())  # after Berth's own handler
        import berth
        ctx, busy = berth.Context(berth.Machine("none"), window=8), threading.Event()
        def feed():
            try:
                while True:
                    ctx.submit(lambda task: (busy.set(), time.sleep(0.01)))
            except ValueError as error:
                print(error, flush=True)
        feeder = threading.Thread(target=feed, daemon=True)
        feeder.start()
        busy.wait()
        """
    )
    assert done.returncode == 0 and "Python is exiting" in done.stdout


def test_a_block_that_is_open_at_exit_is_reported_once():
    done = run_python(
        code="""
        import berth
        block = berth.Context(berth.Machine("none")).task()
        block.__enter__()
        """
    )
    assert "open task" in done.stderr and "Exception ignored" not in done.stderr
