"""PyTorch's tensors on the host and the simulator. Those on a GPU are in test_gpu.py."""

import weakref

import numpy as np
import pytest
from helpers import copy

import berth


@pytest.mark.parametrize("name", ["bfloat16", "float16", "bool", "int64", "complex64"])
def test_a_tensor_keeps_its_type_and_axes(ctx, torch, name):
    dtype = getattr(torch, name)
    tensor = torch.arange(24).reshape(2, 3, 4).to(dtype).permute(2, 0, 1)
    x, y = ctx.wrap(tensor), ctx.empty(tensor.shape, dtype)
    assert (x.dtype, x.shape) == (name, (4, 2, 3))
    ctx.submit(lambda task: task.torch()[1].copy_(task.torch()[0]), x.read(), y.write())
    with ctx.task(y.read(), on=berth.host) as task:
        (result,) = task.torch()
        assert result.dtype == dtype and torch.equal(result, tensor)


def test_numpy_and_torch_share_a_datum_with_no_copy(cpu, torch):
    parameter = torch.nn.Parameter(torch.ones(3))
    x = cpu.wrap(parameter)
    cpu.submit(copy, cpu.wrap(np.arange(3, dtype="float32")).read(), x.write())
    with cpu.task(x.update()) as task:
        tensor = torch.from_dlpack(task.views()[0])
        assert tensor.data_ptr() == parameter.data_ptr()
        tensor *= 2
    x.unwrap()
    assert parameter.tolist() == [0, 2, 4]


@pytest.mark.parametrize("shape", [(), (0,), (3, 0)])
def test_tensors_with_no_axes_or_elements(ctx, torch, shape):
    with ctx.task(ctx.wrap(torch.ones(shape)).read()) as task:
        assert torch.equal(task.torch()[0], torch.ones(shape))


def test_a_tensors_memory_lives_as_long_as_its_datum(cpu, torch):
    array = np.ones(3)
    x, alive = cpu.wrap(torch.from_numpy(array)), weakref.ref(array)
    del array
    assert alive() is not None
    x.unwrap()
    assert alive() is None


def test_a_view_whose_values_are_not_its_bytes_is_refused(cpu, torch):
    lazily_negated = torch.tensor([1 + 2j]).conj().imag
    for tensor in (lazily_negated, torch.tensor([1 + 2j]).conj()):
        with pytest.raises(BufferError):
            cpu.wrap(tensor)


def test_torchs_host_allocator_is_a_resource(torch, monkeypatch):
    # Not torch.profiler: on a GPU, its callback uses freed memory when CUDA shuts down.
    def noting_empty(*args, **kwargs):
        blocks.append(empty(*args, **kwargs))
        return blocks[-1]

    empty, blocks, machine = torch.empty, [], berth.Machine("none")
    monkeypatch.setattr(torch, "empty", noting_empty)
    with berth.Context(machine, resources=[berth.torch_resource(None, machine)]) as ctx:
        with ctx.task(ctx.empty(1 << 20, "uint8").write()) as task:
            address = task.torch()[0].data_ptr()
        (block,) = blocks
        assert address % 256 == 0
        assert 0 <= address - block.data_ptr() <= block.nbytes - (1 << 20)
    with pytest.raises(ValueError, match="no memory"):
        berth.torch_resource(0, machine)


def test_the_simulator_reports_a_tensor_that_is_written_but_declared_read(torch):
    with berth.Context(berth.Machine("sim")) as ctx:
        x = ctx.wrap(torch.zeros(4), name="x")
        ctx.submit(lambda task: task.torch()[0].add_(1), x.read(), name="sneaky")
        with pytest.raises(berth.CheckError, match=r'"sneaky".*"x".*read-only'):
            ctx.wait()
