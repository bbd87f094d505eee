"""Times tasks that do nothing, from their submission until a wait has seen them finish."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable

import berth

Submit = Callable[[berth.Context, berth.Data, berth.Place, int], None]


def nothing(task: berth.Task) -> None:
    pass


def empty_blocks(ctx: berth.Context, data: berth.Data, on: berth.Place, count: int) -> None:
    for _ in range(count):
        with ctx.task(on=on):
            pass


def chained_blocks(ctx: berth.Context, data: berth.Data, on: berth.Place, count: int) -> None:
    for _ in range(count):
        with ctx.task(data.update(), on=on):
            pass


def empty_callables(ctx: berth.Context, data: berth.Data, on: berth.Place, count: int) -> None:
    for _ in range(count):
        ctx.submit(nothing, on=on)


def chained_callables(ctx: berth.Context, data: berth.Data, on: berth.Place, count: int) -> None:
    for _ in range(count):
        ctx.submit(nothing, data.update(), on=on)


def microseconds(submit: Submit, on: berth.Place, count: int, repeats: int) -> float:
    """For one task: the median of the rounds, after one that does not count."""
    rounds = []
    with berth.Context() as ctx:
        data = ctx.empty(1, "float32")
        ctx.submit(nothing, data.write(), on=on)
        for _ in range(1 + repeats):
            start = time.perf_counter()
            submit(ctx, data, on, count)
            ctx.wait()
            rounds.append(1e6 * (time.perf_counter() - start) / count)
    return statistics.median(rounds[1:])


def measure(count: int, repeats: int) -> dict[str, dict[str, float]]:
    places = {"host": berth.host}
    if berth.default_machine.devices:
        places["device"] = berth.device(0)
    ways = empty_blocks, chained_blocks, empty_callables, chained_callables
    return {
        name: {way.__name__: microseconds(way, place, count, repeats) for way in ways}
        for name, place in places.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=1000, help="in a round; by default 1000")
    parser.add_argument("--repeats", type=int, default=201, help="timed rounds; by default 201")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args()
    if min(options.tasks, options.repeats) < 1:
        parser.error("--tasks and --repeats must be positive")
    try:
        driver, figures = berth.default_machine.driver, measure(options.tasks, options.repeats)
    except berth.Error as error:
        sys.exit(f"tasks: {error}")
    if options.json:
        print(json.dumps({"driver": driver, "microseconds": figures}))
        return
    print("Microseconds a task" + ", with the simulator's own work" * (driver == "sim"))
    for place, row in figures.items():
        for way, figure in row.items():
            print(f"{place:7} {way.replace('_', ' '):18} {figure:7.2f}")


if __name__ == "__main__":
    main()
