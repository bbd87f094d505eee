"""Every kind of place, and tasks on grids."""

import numpy as np
import pytest
from helpers import KIB, MIB, add, both_ways, copy, nothing, value_of

import berth


@pytest.fixture
def four(ctx):
    return [berth.device(device) for device in ctx.devices] or [berth.host] * 4


def mark(task):
    """Adds the member's index, plus one, to its share."""
    task.numpy()[0][task.share(0)] += task.index + 1


@both_ways
def test_members_each_write_their_block_of_rows(ctx, four, run):
    xs = np.zeros((5, 2))
    run(ctx, mark, ctx.wrap(xs).update(reach=0), on=ctx.machine.grid(four))
    ctx.wait()
    assert xs.T.tolist() == [[1, 1, 2, 2, 3]] * 2


@both_ways
@pytest.mark.parametrize(
    ("rules", "owner"),
    [
        ((berth.blocked(0), berth.blocked(1)), lambda i, j: 2 * (i // 3) + j // 4),
        ((berth.blocked(1), berth.cyclic(0)), lambda i, j: 2 * (j % 2) + i // 3),
        ((None, berth.tiled(3, 1)), lambda i, j: j // 3 % 2),
        ((berth.tiled(2, 0), berth.tiled(3, 1)), lambda i, j: 2 * (i // 2 % 2) + j // 3 % 2),
    ],
)
def test_a_composite_is_shared_out_by_its_rules(ctx, four, run, rules, owner):
    grid = ctx.machine.grid(four, (2, 2))
    x = ctx.wrap(np.zeros((6, 8), int))
    run(ctx, mark, x.update(ctx.machine.composite(grid, rules)), on=grid)
    np.testing.assert_array_equal(value_of(x), np.fromfunction(owner, (6, 8), dtype=int) + 1)


@both_ways
def test_a_tasks_partition_divides_other_data(ctx, four, run):
    x = ctx.wrap(np.zeros((2, 4), int))
    run(ctx, mark, x.update(reach=0), on=ctx.machine.grid(four), partition=[None, berth.blocked()])
    assert value_of(x).tolist() == [[1, 2, 3, 4]] * 2


@both_ways
def test_one_member_owns_an_array_with_no_axes(ctx, four, run):
    x = ctx.wrap(np.array(10))
    run(ctx, mark, x.update(berth.host), on=ctx.machine.grid(four))
    assert value_of(x) == 11


@both_ways
def test_a_stencil_reaches_round_its_share(ctx, four, run):
    def shift(task):
        source, destination = task.numpy()
        rows = np.arange(8)[task.share(1)[0]]
        destination[rows] = source[rows - 1]

    model = np.arange(16.0).reshape(8, 2)
    x, y, grid = ctx.wrap(model.copy()), ctx.empty((8, 2), float), ctx.machine.grid(four)
    for _ in range(3):
        run(ctx, shift, x.read(reach=(1, 0), periodic=[0]), y.write(reach=0), on=grid)
        x, y = y, x
    np.testing.assert_array_equal(value_of(x), np.roll(model, 3, axis=0))


@both_ways
def test_replicas_are_sent_once_and_see_an_update(run):
    machine = berth.Machine("sim", device_split=4)
    grid, seen = machine.grid(), []
    with berth.Context(machine) as ctx:
        weights = ctx.wrap(np.ones(KIB, np.uint8))

        def look(task):
            seen.append((int(task.numpy()[0][0]), task.device))

        for place in (machine.replicated(grid), berth.deferred):
            run(ctx, look, weights.read(place), on=grid)
        ctx.wait()
        moved = ctx.counters()
        assert moved["bytes_up"] + moved["bytes_peer"] + moved["bytes_local"] == 4 * KIB
        ctx.submit(add(1), weights.update(), on=berth.device(1))
        run(ctx, look, weights.read(machine.replicated(grid)), on=grid)
    assert sorted(seen) == [
        (value, device) for value in (1, 2) for device in range(4) for _ in range(3 - value)
    ]
    machine.check()


def test_a_member_with_no_share_has_no_rows_but_its_columns(ctx, four):
    with ctx.task(ctx.empty((2, 3), int).write(reach=0), on=ctx.machine.grid(four)) as task:
        shapes = [member.numpy()[0][member.share(0)].shape for member in task]
    assert shapes == [(1, 3), (1, 3), (0, 3), (0, 3)]


def test_a_member_ends_as_the_next_begins(ctx, four):
    with ctx.task(on=ctx.machine.grid(four)) as task:
        members = list(task)
        assert (members[-1].index, members[-1].count) == (3, 4)
        with pytest.raises(ValueError, match="has ended"):
            members[2].numpy()


def test_a_block_that_leaves_members_out_fails(ctx, four):
    x = ctx.wrap(np.zeros(4))
    with pytest.raises(RuntimeError, match="1 of its grid's 4 members"):
        with ctx.task(x.update(reach=0), on=ctx.machine.grid(four)) as task:
            mark(task)
    for wait in (x.wait, ctx.wait):
        with pytest.raises(RuntimeError):
            wait()


def test_tasks_run_at_every_kind_of_place():
    machine = berth.Machine("sim", sim_machine="h100x8", domains=2)
    green = machine.green(1, 32)
    assert len(set(green)) == 4 and machine.split(berth.device(1), "green", 32).members == green
    assert machine.split(berth.device(2), "domain").members == [
        berth.domain(2, 0),
        berth.domain(2, 1),
    ]
    seats = {
        berth.host: None,
        berth.host_node(1): None,
        berth.device(3): 3,
        berth.domain(2, 1): 2,
        green[2]: 1,
        berth.stream(machine.stream(berth.device(4))): 4,
    }
    with berth.Context(machine) as ctx:
        x = ctx.wrap(np.zeros(1))
        for place, device in seats.items():
            ctx.submit(add(1), x.update(), on=place)
            with ctx.task(x.update(), on=place) as task:
                assert task.device == device
                add(1)(task)
        for place in (
            berth.affine,
            berth.auto,
            berth.managed,
            berth.host,
            berth.device(7),
            green[0],
        ):
            ctx.submit(add(1), x.update(place), on=berth.device(0))
        assert value_of(x)[0] == 18
    machine.check()


def test_a_grid_is_row_major(sim):
    members = [berth.device(device) for device in range(6)]
    grid = sim.grid(members, (2, 3))
    assert (grid.shape, grid.members) == ((2, 3), members)
    assert grid == sim.grid(members, [2, 3]) != sim.grid(members, (3, 2))
    assert sim.grid(members[:1]) == berth.device(0) and berth.host.members == [berth.host]
    assert repr(berth.device(3)) == "<berth.Place: device 3>"
    with pytest.raises(ValueError, match="axis 2 of a grid that has 2"):
        sim.composite(grid, [berth.blocked(2)])
    with pytest.raises(ValueError, match="6"):
        sim.grid(members, (2, 2))
    with pytest.raises(ValueError):
        sim.cuda_context(0)


def test_replicas_may_be_shared_along_an_axis(sim):
    grid = sim.grid([berth.device(0)] * 3 + [berth.device(1)] * 3, (2, 3))
    with berth.Context(sim) as ctx:
        ctx.submit(nothing, ctx.wrap(np.ones(1)).read(sim.replicated(grid, [0])), on=grid)
    with pytest.raises(ValueError, match="share"):
        sim.replicated(grid, [1])


class Arena:
    """Host memory for a resource, which runs out."""

    def __init__(self, room):
        self.room, self.blocks, self.calls = room, {}, 0

    def allocate(self, nbytes, stream):
        self.calls += 1
        if nbytes + sum(map(len, self.blocks.values())) > self.room:
            raise MemoryError
        block = np.empty(nbytes, np.uint8)
        self.blocks[block.ctypes.data] = block
        return block.ctypes.data

    def free(self, address, nbytes, stream):
        assert len(self.blocks.pop(address)) == nbytes


@pytest.mark.parametrize("as_place", [False, True])
def test_a_python_allocator_serves_a_context_or_a_place(as_place):
    machine, arena = berth.Machine("none"), Arena(MIB)
    resource = berth.Resource(berth.host, arena.allocate, arena.free, alignment=8, machine=machine)
    at = resource.place if as_place else None
    with berth.Context(machine, resources=[] if as_place else [resource]) as ctx:
        y = ctx.empty(3, int)
        ctx.submit(copy, ctx.wrap(np.arange(3)).read(), y.write(at))
        assert value_of(y).tolist() == [0, 1, 2]
        assert len(arena.blocks) == 1
        with pytest.raises(MemoryError), ctx.task(ctx.empty(2 * MIB, "uint8").write(at)):
            pass
    assert not arena.blocks


def test_an_allocator_that_raises_is_printed_and_fails_the_task(monkeypatch):
    machine, printed = berth.Machine("none"), []
    monkeypatch.setattr("sys.unraisablehook", lambda found: printed.append(found.exc_type))
    resource = berth.Resource(berth.host, lambda *_: "here", print, name="odd", machine=machine)
    with berth.Context(machine, resources=[resource]) as ctx:
        with pytest.raises(berth.DriverError, match="odd"), ctx.task(ctx.empty(1, int).write()):
            pass
    assert printed == [TypeError]
