"""CuPy and PyTorch on a real GPU. Each race is made long enough to be lost if nothing orders it."""

import numpy as np
import pytest
from helpers import MIB, both_ways, value_of

import berth

CYCLES = 100_000_000  # about 50 ms
COUNT = MIB

SPIN = """
extern "C" __global__ void spin(long long cycles)
{
    for (long long start = clock64(); clock64() - start < cycles;)
        ;
}
"""


@pytest.fixture
def ctx(gpu):
    with berth.Context(gpu, devices=[0]) as made:
        yield made


@pytest.fixture
def torch(torch, gpu):
    if not torch.cuda.is_available():
        pytest.skip("this PyTorch cannot use the GPU")
    # Loading a kernel may synchronise the device, which would hide a race.
    torch.cuda._sleep(1)
    torch.ones(COUNT, device="cuda").fill_(1).add_(1).mul_(1).clone()
    torch.cuda.synchronize()
    return torch


@pytest.fixture
def cupy_sleep(cupy):
    kernel = cupy.RawKernel(SPIN, "spin")
    kernel((1,), (1,), (np.int64(1),))
    array = cupy.zeros(COUNT, "float32")
    array += 1
    array *= 2
    cupy.cuda.Device().synchronize()
    return lambda: kernel((1,), (1,), (np.int64(CYCLES),))


@both_ways
def test_cupy_and_pytorch_share_one_datum(ctx, torch, cupy, cupy_sleep, run):
    x, addresses = ctx.wrap(np.zeros(COUNT, "float32")), set()

    def increment(task):
        (array,) = task.cupy()
        assert cupy.cuda.get_current_stream().ptr == task.stream
        addresses.add(array.data.ptr)
        cupy_sleep()
        array += 1

    def double(task):
        (tensor,) = task.torch()
        assert torch.cuda.current_stream().cuda_stream == task.stream
        addresses.add(tensor.data_ptr())
        torch.cuda._sleep(CYCLES)
        tensor.mul_(2)

    for body in (increment, double) * 3:
        run(ctx, body, x.update())
    assert (value_of(x) == 14).all() and len(addresses) == 1
    assert cupy.cuda.get_current_stream().ptr == torch.cuda.current_stream().cuda_stream == 0


def test_a_wrapped_tensor_follows_its_current_stream_and_is_not_copied(ctx, torch):
    tensor, y = torch.zeros(COUNT, device="cuda"), ctx.empty(COUNT, torch.float32)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(CYCLES)
        tensor.fill_(7)
        x = ctx.wrap(tensor)
    with ctx.task(x.read(), y.write()) as task:
        source, destination = task.torch()
        assert source.data_ptr() == tensor.data_ptr()
        destination.copy_(source)
    assert (value_of(y) == 7).all()


def test_a_wrapped_cupy_array_follows_its_current_stream(ctx, cupy, cupy_sleep):
    array = cupy.zeros(COUNT, "float32")
    cupy.cuda.Device().synchronize()
    stream = cupy.cuda.Stream(non_blocking=True)
    with stream:
        cupy_sleep()
        array += 7
        x = ctx.wrap(array)
    assert (value_of(x) == 7).all()


@both_ways
def test_a_fence_has_a_stream_follow_the_tasks(ctx, torch, run):
    def fill(task):
        (tensor,) = task.torch()
        torch.cuda._sleep(CYCLES)
        tensor.fill_(7)

    tensor, stream = torch.zeros(COUNT, device="cuda"), torch.cuda.Stream()
    x = ctx.wrap(tensor)
    run(ctx, fill, x.write())
    ctx.fence(stream)
    with torch.cuda.stream(stream):
        assert (tensor.clone().cpu() == 7).all()


@pytest.mark.parametrize("default", [False, True])
def test_a_consumer_in_its_own_stream_is_ordered_both_ways(ctx, torch, default):
    x = ctx.empty(COUNT, torch.float32)
    with ctx.task(x.write()) as task:
        (tensor,) = task.torch()
        torch.cuda._sleep(CYCLES)
        tensor.fill_(7)
    stream = torch.cuda.default_stream() if default else torch.cuda.Stream()
    with ctx.task(x.update()) as task, torch.cuda.stream(stream):
        tensor = torch.from_dlpack(task.views()[0])
        tensor.add_(1)
        torch.cuda._sleep(CYCLES)
        tensor.mul_(2)
    assert (value_of(x) == 16).all()


def test_a_block_may_run_in_pytorchs_own_stream(ctx, torch):
    x = ctx.wrap(np.ones(COUNT, "float32"))
    with ctx.task(x.update(), on=berth.stream(torch.cuda.current_stream())) as task:
        (tensor,) = task.torch()
        torch.cuda._sleep(CYCLES)
        tensor.add_(1)
    assert (value_of(x) == 2).all()


@pytest.mark.parametrize("home", ["cpu", "pinned", "cuda"])
def test_bfloat16_and_the_order_of_axes_reach_the_device(ctx, torch, home):
    model = torch.arange(24).reshape(2, 3, 4).bfloat16()
    tensor = model.pin_memory() if home == "pinned" else model.to(home, copy=True)
    x = ctx.wrap(tensor.permute(2, 0, 1))
    with ctx.task(x.update()) as task:
        (seen,) = task.torch()
        assert seen.is_cuda and torch.equal(seen.cpu(), model.permute(2, 0, 1))
        seen[3].neg_()
        with pytest.raises(BufferError, match="host"):
            task.numpy()
    x.unwrap()
    model[..., 3] *= -1
    assert torch.equal(tensor.cpu(), model)


def test_pytorchs_allocator_serves_a_budget(gpu, torch):
    before = torch.cuda.memory_allocated()
    arrays = [np.full(COUNT, number, "float32") for number in range(8)]
    resources = [berth.torch_resource(0, gpu)]
    with berth.Context(gpu, devices=[0], budget=8 * MIB, resources=resources) as ctx:
        data = [ctx.wrap(array) for array in arrays]  # held, or they would make room by going
        for x in data * 2:
            ctx.submit(lambda task: task.torch()[0].add_(1), x.update())
        ctx.wait()
        held = torch.cuda.memory_allocated() - before
        assert 0 < ctx.counters()["peak_device_bytes"] <= 8 * MIB
        assert held >= ctx.counters()["device_bytes"] > 0 < ctx.counters()["evictions"]
    assert torch.cuda.memory_allocated() <= before
    assert all((array == number + 2).all() for number, array in enumerate(arrays))


@both_ways
def test_inference_with_replicated_weights_sees_an_update(gpu, torch, run):
    machine = berth.Machine("cuda", device_split=4)
    grid = machine.grid(map(berth.device, range(4)))
    everywhere, copies = machine.replicated(grid), set()
    # Small whole numbers, so that every order of summation gives the same.
    weights, inputs = torch.randint(8, (512, 256)).float(), torch.randint(8, (64, 512)).float()
    expected = [inputs @ weights, inputs @ (weights + 1)]

    def infer(task):
        own_weights, batch, results = task.torch()
        copies.add(own_weights.data_ptr())
        rows = task.share(2)[0]
        torch.mm(batch[rows], own_weights, out=results[rows])

    with berth.Context(machine, devices=range(4)) as ctx:
        w, x, y = ctx.wrap(weights), ctx.wrap(inputs), ctx.empty((64, 256), "float32")
        for wanted in expected:
            run(ctx, infer, w.read(everywhere), x.read(reach=0), y.write(reach=0), on=grid)
            np.testing.assert_array_equal(value_of(y), wanted.numpy())
            run(ctx, lambda task: task.torch()[0].add_(1), w.update(), on=berth.device(2))
        assert ctx.counters()["devices_used"] == 4 and len(copies) >= 4


@pytest.mark.parametrize("capture", [False, True])
def test_a_recording_of_pytorch_callables_is_replayed(ctx, torch, capture):
    x = ctx.wrap(np.zeros(COUNT, "float32"))
    with ctx.record() as step:
        for _ in range(2):
            ctx.submit(lambda task: task.torch()[0].add_(1), x.update(), capture=capture)
    for _ in range(3):
        step.launch()
        ctx.wait()
    step.check()
    assert (value_of(x) == 6).all()
    assert (ctx.counters()["tasks_in_graphs"] > 0) == capture
