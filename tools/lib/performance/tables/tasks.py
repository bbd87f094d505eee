"""What a task costs."""

from ..cells import NOT_RUN, PATTERNS, median, number, peer
from ..page import Rows
from ..results import Report

TASKWAITS = ["2000", "200"]
OPENMP = {"gcc_openmp": "GCC OpenMP", "llvm_openmp": "LLVM OpenMP"}
OUTPUTS = {"BERTH_SUMMARY": "1", "BERTH_DOT": "/dev/null", "BERTH_TRACE": "/dev/null"}
WINDOW_SECTIONS = {
    "plain": "Too slight to plan for",
    "hinted": "With a cost hint, so planned",
    "short": "With room for a quarter of the data, copies included",
}


def gpu_tasks(reports: Report) -> Rows:
    got = reports["overhead"]
    rows = [
        ("Empty, Berth", "empty", "berth"),
        ("Empty, CUDASTF", "empty", "cudastf"),
        ("Kernel, raw `<<<>>>` on one stream", "kernel", "raw"),
        ("Kernel, Berth with a launch descriptor", "kernel", "berth"),
        ("Kernel, Berth with `<<<>>>` and an error check in a body", "kernel", "berth_body"),
        ("Kernel, CUDASTF", "kernel", "cudastf"),
    ]
    return [["µs per task", *PATTERNS]] + [
        [title, *(peer(got[section][pattern], who) for pattern in PATTERNS)]
        for title, section, who in rows
    ]


def latency_and_overlap(reports: Report) -> Rows:
    got = reports["overhead"]
    rows = {
        "One kernel at a time, with a wait after each": got["latency"]["chain"],
        "64 independent kernels of 100 µs": got["overlap"]["independent"],
    }
    return [["µs per task", "Berth, descriptor", "Berth, body", "Raw, one stream", "CUDASTF"]] + [
        [title, *(peer(figures, who) for who in ["berth", "berth_body", "raw", "cudastf"])]
        for title, figures in rows.items()
    ]


def cpu_time(reports: Report, pattern: str, who: str) -> float:
    """Of the runs with either interval between OpenMP's waits: a peer's best, Berth's worst."""
    times: list[float] = [reports[each]["cpu"][pattern][who]["median"] for each in TASKWAITS]
    return max(times) if who == "berth" else min(times)


def cpu_tasks(reports: Report) -> Rows:
    rows = [["µs per task", *PATTERNS]]
    for who, title in {"berth": "Berth", **OPENMP, "starpu": "StarPU"}.items():
        absent = who in reports[TASKWAITS[0]]["cpu"]
        cells = (NOT_RUN if absent else number(cpu_time(reports, each, who)) for each in PATTERNS)
        rows.append([title, *cells])
    return rows


def window(reports: Report) -> Rows:
    def cell(windows: Report) -> str:
        small, large = windows["256"], windows["262144"]
        return f"{median(small, 'time')}; {median(large, 'time')} ({number(large['steady'])})"

    got = reports["window"]
    return [["µs per task", *PATTERNS]] + [
        [title, *(cell(got[part][each]) if each in got[part] else "" for each in PATTERNS)]
        for part, title in WINDOW_SECTIONS.items()
    ]


def _footprint(title: str, got: Report) -> Rows:
    heap, sweep = got["heap"]["bytes"], got["live_data"]["all_in_order"]
    allocations = got["heap"]["steady_allocations"]["by_all_threads"]
    weighed = {
        "pending_task": "Pending task",
        "wrapped_datum": "Wrapped datum",
        "used_datum": "Datum that a task has used",
    }
    columns = {name: f"{heap[key]['value']:,.0f} B" for key, name in weighed.items()} | {
        "Allocations by any thread in 100,000 steady submissions": f"{allocations:,}",
        "A task, going over 10^4 live data": f"{median(sweep, '10000')} µs",
        "Over 10^6": f"{median(sweep, '1000000')} µs",
    }
    return [["", *columns], [title, *columns.values()]]


def cpu_footprint(reports: Report) -> Rows:
    return _footprint("CPU tasks", reports["footprint"]["footprint"])


def gpu_footprint(reports: Report) -> Rows:
    return _footprint("GPU tasks", reports["overhead"]["gpu_footprint"])


def _tracing(title: str, section: str, reports: Report) -> Rows:
    outputs = {"untraced": "No output"} | {name: f"`{name}`" for name in OUTPUTS}
    return [[title, *PATTERNS]] + [
        [name, *(median(reports[run][section][pattern], "berth") for pattern in PATTERNS)]
        for run, name in outputs.items()
    ]


def cpu_tracing(reports: Report) -> Rows:
    return _tracing("µs per CPU task", "cpu", reports)


def gpu_tracing(reports: Report) -> Rows:
    return _tracing("µs per kernel task", "kernel", reports)
