"""Arrays go in and out with no copy, and with their type and order of axes."""

import itertools

import numpy as np
import pytest
from helpers import add, copy, nothing, value_of

import berth

TYPES = "bool int8 int16 int32 int64 uint8 uint64 float16 float32 float64 complex64 complex128"
CUBE = np.arange(2 * 3 * 4.0).reshape(2, 3, 4)
LAYOUTS = {
    **{
        f"axes{axes}": lambda a, axes=axes: a.transpose(axes)
        for axes in itertools.permutations(range(3))
    },
    "every other": lambda a: a[:, ::2, 1::2],
    "column": lambda a: a[1, :, 2],
    "one row backwards": lambda a: a[:1][::-1],
    "new axes": lambda a: a[None, :, None, 1].T,
    "no axes": lambda a: a[1, 1, 1, ...],
    "empty": lambda a: a[:, :0],
    "eight axes": lambda a: a.reshape(1, 2, 1, 3, 1, 2, 2, 1),
}


class Lender:
    """An array that says it is on a device, and notes what it is asked."""

    def __init__(self, array, device):
        self.array, self.device = array, device

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream=None, max_version=None):
        self.stream = stream
        return self.array.__dlpack__(max_version=max_version)


class Legacy:
    """A producer, or a consumer's view of one, from before DLPack 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


@pytest.mark.parametrize("name", TYPES.split())
def test_a_type_is_kept(cpu, name):
    array = np.arange(5).astype(name)
    x, y = cpu.wrap(array), cpu.empty(5, array.dtype)
    cpu.submit(copy, x.read(), y.write())
    assert (x.dtype, y.dtype, y.nbytes) == (name, name, array.nbytes)
    np.testing.assert_array_equal(value_of(y), array, strict=True)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_is_kept_and_nothing_else_is_touched(ctx, layout):
    whole, model = CUBE.copy(), CUBE.copy()
    array = LAYOUTS[layout](whole)
    x = ctx.wrap(array)
    assert x.shape == array.shape
    with ctx.task(x.update()) as task:
        (seen,) = task.numpy()
        np.testing.assert_array_equal(seen, LAYOUTS[layout](model), strict=True)
        seen[...] = -seen
    ctx.wait()
    LAYOUTS[layout](model)[...] *= -1
    np.testing.assert_array_equal(whole, model)


def test_a_box_follows_the_arrays_own_axes(ctx):
    array = CUBE.copy().transpose(1, 2, 0)
    with ctx.task(ctx.wrap(array).read(box=np.s_[1:, 1:3, :1])) as task:
        np.testing.assert_array_equal(task.numpy()[0], array[1:, 1:3, :1], strict=True)


def test_a_task_on_the_host_uses_the_wrapped_memory_itself(ctx):
    array = CUBE.copy().T
    with ctx.task(ctx.wrap(array).update(), on=berth.host) as task:
        assert task.numpy()[0].__array_interface__ == array.__array_interface__
    assert ctx.counters()["copies"] == 0


def test_berths_own_instances_are_row_major(ctx):
    with ctx.task(ctx.empty((2, 3, 4), np.float32).write()) as task:
        assert task.numpy()[0].strides == (48, 16, 4)


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (CUBE[:, ::-1], "axis 1 .* runs backwards"),
        (np.broadcast_to(CUBE[0, 0], (3, 4)), "axis 0 .* repeats"),
        (np.lib.stride_tricks.sliding_window_view(np.arange(6), 3), "repeats"),
        (np.zeros((1,) * 9), "at most 8 axes"),
    ],
)
def test_a_layout_that_would_need_a_copy_is_refused(cpu, array, words):
    with pytest.raises(ValueError, match=words):
        cpu.wrap(array)


def test_what_a_task_only_reads_it_cannot_write(ctx):
    x = ctx.wrap(np.zeros(2))
    with ctx.task(x.read(), ctx.empty(2, int).write()) as task:
        assert [array.flags.writeable for array in task.numpy()] == [False, True]
        with pytest.raises(BufferError, match="read-only"):
            task.views()[0].__dlpack__()


def test_a_read_only_array_makes_a_read_only_datum(cpu):
    array = np.arange(3)
    array.flags.writeable = False
    x, twin = cpu.wrap(array), cpu.wrap(array)
    with pytest.raises(ValueError, match="read-only"):
        cpu.submit(nothing, x.update())
    assert value_of(twin).tolist() == [0, 1, 2]


def test_legacy_capsules_go_both_ways(cpu):
    array = np.arange(3)
    x = cpu.wrap(Legacy(array))
    cpu.submit(add(1), x.update())
    with cpu.task(x.update()) as task:
        (view,) = task.views()
        assert '"dltensor"' in repr(view.__dlpack__())
        assert '"dltensor_versioned"' in repr(view.__dlpack__(max_version=(1, 3)))
        assert np.from_dlpack(Legacy(view)).tolist() == [1, 2, 3]


def test_a_view_refuses_what_it_cannot_do(cpu):
    with cpu.task(cpu.empty(2, int).write()) as task:
        (view,) = task.views()
        with pytest.raises(BufferError, match="no copy"):
            view.__dlpack__(copy=True)
        with pytest.raises(BufferError, match="where they are"):
            view.__dlpack__(dl_device=(2, 0))
        with pytest.raises(ValueError, match="no stream"):
            view.__dlpack__(stream=1)
        with pytest.raises(BufferError, match="real GPU"):
            task.cupy()
    with pytest.raises(ValueError, match="has ended"):
        np.from_dlpack(view)


def test_what_is_no_array_of_the_host_or_cuda_is_refused(cpu):
    with pytest.raises(TypeError, match="__dlpack__"):
        cpu.wrap([1, 2])
    with pytest.raises(BufferError, match="device type 10"):
        cpu.wrap(Lender(CUBE, (10, 0)))
    with pytest.raises(berth.NoDeviceError, match="CUDA device 0"):
        cpu.wrap(Lender(CUBE, (2, 0)))
    with pytest.raises(TypeError, match="element types"):
        cpu.empty(2, ">f4")


def test_a_capsule_is_taken_only_once(cpu):
    capsule = np.zeros(2).__dlpack__()
    lender = Legacy(np.zeros(2))
    lender.__dlpack__ = lambda stream: capsule
    cpu.wrap(lender)
    with pytest.raises(BufferError, match="unused"):
        cpu.wrap(lender)


def test_overlapping_arrays_are_refused_but_interleaved_ones_are_not(cpu):
    array = np.zeros((4, 4))
    left = cpu.wrap(array[:, :2], name="left")
    right = cpu.wrap(array[:, 2:])
    with pytest.raises(ValueError, match="left"):
        cpu.wrap(array[1])
    assert left.shape == right.shape
