"""The first device of a trace: its links and streams, and the memory in use."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

Event = dict[str, Any]

TASK_COLOURS = ["#3b6fb6", "#86b4e4", "#1d3a66", "#5bb8ac", "#9a8cc9"]
COPY_COLOURS = {
    "fetch": "#e08a1e",
    "prefetch": "#f4c26b",
    "eviction": "#c2352b",
    "write-back": "#8a5a2b",
}
OTHER_COLOUR = "#888888"


def read_device(path: Path) -> tuple[str, list[Event]]:
    """Returns its name, and its events with times in milliseconds from the first slice."""
    try:
        events: list[Event] = json.loads(path.read_bytes())["traceEvents"]
        names = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
        device = min(e["pid"] for e in events if e["ph"] == "X" and names[e["pid"]] != "host")
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not a timeline with work on a device: {error}") from error
    events = [event for event in events if event["pid"] == device]
    start = min(event["ts"] for event in events if event["ph"] == "X")
    for event in events:
        event["begin"] = (event.get("ts", 0) - start) / 1e3
        event["length"] = event.get("dur", 0) / 1e3
    return names[device], events


def choose_colours(slices: list[Event]) -> dict[str, str]:
    """The costliest kinds of task come first."""
    totals: dict[str, float] = defaultdict(float)
    for event in slices:
        totals[event["name"]] += event["length"]
    kinds = sorted(totals.keys() - COPY_COLOURS.keys(), key=lambda name: -totals[name])
    copies = {cause: colour for cause, colour in COPY_COLOURS.items() if cause in totals}
    return dict(zip(kinds, TASK_COLOURS, strict=False)) | copies


def draw_tracks(axes: Axes, events: list[Event]) -> None:
    slices = [event for event in events if event["ph"] == "X"]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = sorted({event["tid"] for event in slices})
    colours = choose_colours(slices)
    for row, track in enumerate(tracks):
        on_it = [event for event in slices if event["tid"] == track]
        axes.broken_barh(
            [(event["begin"], event["length"]) for event in on_it],
            (row - 0.4, 0.8),
            facecolors=[colours.get(event["name"], OTHER_COLOUR) for event in on_it],
            edgecolor="white",
            linewidth=0.12,
        )
    axes.set_yticks(range(len(tracks)), [names[track] for track in tracks])
    axes.set_ylim(len(tracks) - 0.5, -0.5)
    axes.set_xlim(0, max(event["begin"] + event["length"] for event in slices))
    legend = [Patch(color=colour, label=name) for name, colour in colours.items()]
    axes.legend(handles=legend, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def draw_memory(axes: Axes, events: list[Event]) -> None:
    samples = sorted((e["begin"], e["args"]["in use"] / 2**30) for e in events if e["ph"] == "C")
    times, sizes = [time for time, _ in samples], [size for _, size in samples]
    axes.fill_between(times, sizes, step="post", color="#c9ced6", linewidth=0)
    axes.set_ylim(bottom=0)
    axes.set_ylabel("GiB in use", rotation=0, ha="right", va="center")
    axes.set_xlabel("milliseconds")


def draw(path: Path) -> Figure:
    device, events = read_device(path)
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    tracks, memory = figure.subplots(2, sharex=True, height_ratios=[7, 1])
    draw_tracks(tracks, events)
    draw_memory(memory, events)
    tracks.set_title(f"Copies (warm colours) and tasks (cool ones) on {device}", loc="left")
    for axes in (tracks, memory):
        axes.spines[["top", "right", "left"]].set_visible(False)
    tracks.tick_params(length=0)
    return figure
