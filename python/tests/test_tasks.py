"""Blocks and callables give the result of running them one after another."""

import random
import threading

import numpy as np
import pytest
from helpers import KIB, add, copy, held_by_another_thread, nothing, value_of

import berth


def test_a_block_sees_earlier_callables_and_later_ones_see_it(ctx):
    xs = np.arange(6.0)
    x, y = ctx.wrap(xs), ctx.empty(6, float)
    ctx.submit(add(1), x.update())
    with ctx.task(x.read(), y.write()) as task:
        source, destination = task.numpy()
        destination[:] = 2 * source
    ctx.submit(copy, y.read(), x.write())
    ctx.wait()
    assert xs.tolist() == [2, 4, 6, 8, 10, 12]
    assert ctx.counters()["tasks_submitted"] == 3


@pytest.mark.parametrize("seed", range(3))
def test_a_random_program_under_a_budget_equals_its_serial_run(machine, seed):
    draw = random.Random(seed)
    arrays = [np.full(KIB, number, np.uint32) for number in range(12)]
    model = [array.copy() for array in arrays]

    def mix(source, destination):
        destination[:] = 3 * destination + source + 1

    devices = [0, 1] if machine.devices else None
    with berth.Context(machine, devices=devices, budget=16 * KIB, window=16, workers=2) as ctx:
        data = [ctx.wrap(array) for array in arrays]
        for _ in range(300):
            a, b = draw.sample(range(12), 2)
            deps, on = (data[a].read(), data[b].update()), draw.choice([None, None, berth.host])
            mix(model[a], model[b])
            if draw.random() < 0.3:
                with ctx.task(*deps, on=on) as task:
                    mix(*task.numpy())
            else:
                ctx.submit(lambda task: mix(*task.numpy()), *deps, on=on)
        ctx.wait()
        counters = ctx.counters()
    np.testing.assert_array_equal(arrays, model)
    assert counters["peak_device_bytes"] <= 16 * KIB
    assert (counters["evictions"] > 0) == bool(machine.devices)


def test_a_task_knows_where_it_runs(sim):
    with berth.Context(sim) as ctx:
        with ctx.task(on=berth.device(5)) as task:
            assert (task.device, task.index, task.count, task.context) == (5, 0, 1, ctx)
            assert task.__cuda_stream__() == (0, task.stream) and task.stream
            assert list(task) == [task]
        with ctx.task(on=berth.host) as task:
            assert task.device is None and task.stream is None


def test_tokens_order_tasks_and_give_no_array(ctx):
    token, x, order = ctx.token(), ctx.wrap(np.zeros(1)), []
    for number in range(20):
        ctx.submit(lambda task, number=number: order.append(number), token.update())
    with ctx.task(token.read(), x.read()) as task:
        assert len(task.numpy()) == 1
        assert order == list(range(20))


def test_a_block_may_have_many_dependencies_and_be_entered_again(ctx):
    arrays = [np.zeros(2) for _ in range(40)]
    block = ctx.task(*(ctx.wrap(array).update() for array in arrays))
    for _ in range(2):
        with block as task:
            for number, array in enumerate(task.numpy()):
                array += number
            with pytest.raises(RuntimeError, match="entered already"), block:
                pass
    ctx.wait()
    assert [array[1] for array in arrays] == list(range(0, 80, 2))


def test_a_box_is_all_that_a_task_sees_or_waits_for(ctx):
    xs = np.zeros((4, 6))
    x = ctx.wrap(xs)
    with held_by_another_thread(ctx, x.update(box=np.s_[:1])):
        with ctx.task(x.update(box=np.s_[1:3, -2:])) as task:
            (part,) = task.numpy()
            assert part.shape == (2, 2)
            part[...] = [[1, 2], [3, 4]]
    ctx.wait()
    assert xs[1:3, 4:].tolist() == [[1, 2], [3, 4]] and xs.sum() == 10


def test_commuting_and_reducing(ctx):
    total, count = ctx.wrap(np.array([100], np.int64)), ctx.wrap(np.zeros(1))
    total.reduce_by("sum")
    for number in range(10):
        ctx.submit(add(number), total.reduce())
        ctx.submit(add(1), count.commute())
    assert (value_of(total)[0], value_of(count)[0]) == (145, 10)


def test_threads_share_a_context(ctx):
    xs = np.zeros(4)
    x = ctx.wrap(xs)

    def work():
        for _ in range(50):
            ctx.submit(add(1), x.update())
            with ctx.task(x.update()) as task:
                add(1)(task)

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    x.wait()
    assert xs.tolist() == [300] * 4


def test_a_callable_may_submit_and_closing_waits_for_that(ctx):
    xs = np.zeros(1)
    x = ctx.wrap(xs)

    def again(task):
        (array,) = task.numpy()
        array += 1
        if array[0] < 20:
            ctx.submit(again, x.update())

    ctx.submit(again, x.update())
    ctx.close()
    assert xs[0] == 20


def test_a_worker_keeps_its_thread_local_state():
    local, seen = threading.local(), []

    def count(task):
        local.count = getattr(local, "count", 0) + 1
        seen.append(local.count)

    with berth.Context(berth.Machine("none"), workers=1) as ctx:
        for _ in range(3):
            ctx.submit(count)
    assert seen == [1, 2, 3]


def test_a_group_is_waited_for_and_cancelled_apart(ctx):
    gate, group, ran = ctx.token(), ctx.group(), []
    with held_by_another_thread(ctx, gate.write()):
        ctx.submit(ran.append, gate.read(), group=group)
        assert not group.wait(0) and not group.wait(1e-3)
        group.cancel()
    with pytest.raises(berth.CancelledError):
        group.wait()
    ctx.submit(nothing, group=group)
    assert group.wait() and not ran


def test_prefetch_discard_and_trim(sim):
    with berth.Context(sim) as ctx:
        x = ctx.wrap(np.ones(KIB, np.uint8))
        x.prefetch(berth.device(2))
        ctx.wait()
        assert ctx.link_bytes(berth.host, berth.device(2)) == KIB
        x.discard()
        with pytest.raises(berth.UninitializedError):
            value_of(x)
        ctx.trim()
        assert ctx.counters()["device_bytes"] == 0


def test_a_cost_hint_is_the_simulated_time(sim):
    with berth.Context(sim) as ctx:
        start = sim.now()
        ctx.submit(nothing, seconds=2)
        ctx.wait()
        assert sim.now() - start == pytest.approx(2, rel=0.01)
