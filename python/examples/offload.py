"""Runs a PyTorch model layer by layer, in less device memory than its weights take.

The result is checked against plain PyTorch. It is timed beside plain `.to()`, and beside a
hand-written double-buffered prefetch: once with only its two buffers, and once with the rest of the
budget full of layers that stay. All of them read the same weights, which on a GPU are pinned.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

import berth

Forward = Callable[[], Tensor]
TOLERANCE = 1e-2  # of the largest output; bfloat16 has 8 bits


def new_layer(width: int, device: str) -> nn.Module:
    with torch.device(device):
        parts = nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        return nn.Sequential(nn.LayerNorm(width), *parts).to(torch.bfloat16)


class Offloaded:
    """Residual layers whose parameters lie on the host, each layer's in one flat tensor."""

    def __init__(self, layers: list[nn.Module], width: int, pinned: bool) -> None:
        self._skeleton = new_layer(width, "meta")
        self._shapes = {name: each.shape for name, each in self._skeleton.named_parameters()}
        flat = (nn.utils.parameters_to_vector(layer.parameters()).cpu() for layer in layers)
        self.weights = [each.pin_memory() if pinned else each for each in flat]

    def advance(self, weights: Tensor, hidden: Tensor) -> None:
        """Applies one layer in place, with its weights wherever they have been brought."""
        parts = weights.split([shape.numel() for shape in self._shapes.values()])
        named = zip(self._shapes.items(), parts, strict=True)
        parameters = {name: part.view(shape) for (name, shape), part in named}
        hidden += torch.func.functional_call(self._skeleton, parameters, hidden)


def by_berth(ctx: berth.Context, model: Offloaded, inputs: Tensor, deferred: bool) -> Forward:
    outputs = torch.empty_like(inputs)
    given, hidden = ctx.wrap(inputs, read_only=True), ctx.wrap(outputs, name="hidden")
    layers = [
        ctx.wrap(weights, name=f"layer {number}", read_only=True)
        for number, weights in enumerate(model.weights)
    ]

    def layer(task: berth.Task) -> None:
        model.advance(*task.torch())

    def forward() -> Tensor:
        with ctx.task(given.read(), hidden.write(), name="input") as task:
            source, destination = task.torch()
            destination.copy_(source)
        for weights in layers:
            if deferred:
                ctx.submit(layer, weights.read(), hidden.update())
            else:
                with ctx.task(weights.read(), hidden.update(), name="layer") as task:
                    layer(task)
        ctx.wait()
        return outputs

    return forward


def by_double_buffer(model: Offloaded, inputs: Tensor, staying: int) -> Forward:
    """The layers that stay are spread evenly from the first on, so that copies overlap them."""
    gpu, count = torch.get_device_module(inputs.device), len(model.weights)
    stays = [turn * count // staying for turn in range(staying)]
    resident = {number: model.weights[number].to(inputs.device) for number in stays}
    streamed = [weights for number, weights in enumerate(model.weights) if number not in resident]
    copier = gpu.Stream()
    buffers = [torch.empty_like(model.weights[0], device=inputs.device) for _ in range(2)]
    filled, used = ([gpu.Event() for _ in buffers] for _ in range(2))

    def fetch(turn: int) -> None:
        if turn < len(streamed):
            with gpu.stream(copier):
                used[turn % 2].wait()
                buffers[turn % 2].copy_(streamed[turn], non_blocking=True)
                filled[turn % 2].record()

    def forward() -> Tensor:
        fetch(0)
        fetch(1)
        hidden, turn = inputs.clone(), 0
        for number in range(count):
            if number in resident:
                model.advance(resident[number], hidden)
                continue
            filled[turn % 2].wait()
            model.advance(buffers[turn % 2], hidden)
            used[turn % 2].record()
            fetch(turn + 2)
            turn += 1
        gpu.synchronize()
        return hidden

    return forward


def by_plain_to(model: Offloaded, inputs: Tensor) -> Forward:
    def forward() -> Tensor:
        hidden = inputs.clone()
        for weights in model.weights:
            model.advance(weights.to(inputs.device), hidden)
        torch.get_device_module(inputs.device).synchronize()
        return hidden

    return forward


def race(contenders: dict[str, Forward], expected: Tensor, repeats: int) -> dict[str, Any]:
    """They take turns, after two rounds that do not count. Every result is checked."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    worst = dict.fromkeys(contenders, 0.0)
    allowed = TOLERANCE * float(expected.abs().max())
    for _ in range(2 + repeats):
        for name, forward in contenders.items():
            start = time.perf_counter()
            result = forward()
            seconds[name].append(time.perf_counter() - start)
            difference = float((result.float() - expected.float()).abs().max())
            if not difference <= allowed:
                sys.exit(f"offload: {name} differs from plain PyTorch by {difference}")
            worst[name] = max(worst[name], difference)
    return {
        name: {"seconds": statistics.median(seconds[name][2:]), "largest_difference": worst[name]}
        for name in contenders
    }


def run(options: argparse.Namespace) -> dict[str, Any]:
    machine = berth.default_machine
    on_gpu = machine.driver == "cuda"
    if on_gpu and not torch.cuda.is_available():
        sys.exit("offload: there is a GPU, but this PyTorch cannot use it; set BERTH_DRIVER=none")
    device = "cuda" if on_gpu else "cpu"
    width = options.width or (2048 if on_gpu else 128)
    tokens = options.tokens or (4096 if on_gpu else 16)

    torch.manual_seed(0)
    layers = [new_layer(width, device).requires_grad_(False) for _ in range(options.layers)]
    inputs = expected = torch.randn(tokens, width, dtype=torch.bfloat16, device=device)
    for layer in layers:
        expected = expected + layer(expected)
    model = Offloaded(layers, width, pinned=on_gpu)
    del layers, layer
    layer_bytes = model.weights[0].nbytes
    weight_bytes = options.layers * layer_bytes
    budget = max(1, int(weight_bytes * options.budget))
    staying = min(options.layers, max(0, budget // layer_bytes - 2))

    with ExitStack() as stack:
        # A chain needs one stream, and PyTorch keeps a cache and a workspace for each.
        devices = [0] if machine.devices else None
        contexts = {
            name: stack.enter_context(berth.Context(devices=devices, budget=budget, streams=1))
            for name in ("berth_callables", "berth_blocks")
        }
        contenders = {
            name: by_berth(ctx, model, inputs, deferred=name == "berth_callables")
            for name, ctx in contexts.items()
        }
        by_hand = {"double_buffer": 0, "same_budget": staying}
        contenders |= {name: by_double_buffer(model, inputs, n) for name, n in by_hand.items()}
        contenders["plain_to"] = by_plain_to(model, inputs)
        results = race(contenders, expected, options.repeats)
        for name, kept in (by_hand | {"plain_to": 0}).items():
            results[name]["bytes_up"] = weight_bytes - kept * layer_bytes if on_gpu else 0
        for name, ctx in contexts.items():
            before = ctx.counters()["bytes_up"]
            contenders[name]()
            counters = ctx.counters()
            results[name]["bytes_up"] = counters["bytes_up"] - before
            results[name]["peak_device_bytes"] = counters["peak_device_bytes"]
    sizes = {"tokens": tokens, "weight_bytes": weight_bytes, "budget": budget}
    return {"driver": machine.driver, **sizes, "results": results}


def show(report: dict[str, Any]) -> None:
    weights, budget = report["weight_bytes"] / 2**20, report["budget"] / 2**20
    print(f"{weights:.1f} MiB of weights, a budget of {budget:.1f} MiB, {report['tokens']} tokens")
    if report["driver"] != "cuda":
        simulated = ", and Berth's copies are simulated" * (report["driver"] == "sim")
        print(f"There is no GPU: the times are this CPU's{simulated}.")
    for name, result in report["results"].items():
        uploaded = result["bytes_up"] / 2**20
        print(
            f"{name:16} {1e3 * result['seconds']:9.2f} ms a pass {uploaded:9.1f} MiB uploaded, "
            f"off by at most {result['largest_difference']:g}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=32, help="by default 32")
    parser.add_argument("--width", type=int, help="by default 2048, or 128 with no GPU")
    parser.add_argument("--tokens", type=int, help="by default 4096, or 16 with no GPU")
    parser.add_argument(
        "--budget", type=float, default=0.25, help="of the weights; by default 0.25"
    )
    parser.add_argument("--repeats", type=int, default=7, help="timed passes; by default 7")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args()
    for name, value in vars(options).items():
        if name != "json" and value is not None and not 0 < value < 2**31:
            parser.error(f"--{name} must be positive, and under 2^31")
    try:
        report = run(options)
    except berth.Error as error:
        sys.exit(f"offload: {error}")
    if options.json:
        print(json.dumps(report))
    else:
        show(report)


if __name__ == "__main__":
    main()
