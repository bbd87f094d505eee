"""A context's timeline, task graph and summary show Python's tasks by name."""

import json

import numpy as np
import pytest
from helpers import add

import berth


def test_the_three_name_blocks_and_callables(machine, tmp_path, capfd):
    trace, dot = tmp_path / "run.json", tmp_path / "run.dot"
    with berth.Context(machine, trace=trace, dot=str(dot), summary=True) as ctx:
        x = ctx.wrap(np.zeros(4))
        ctx.submit(add(1), x.update())
        with ctx.task(x.update(reach=0), name="naïve", on=machine.grid([berth.host] * 2)) as task:
            for member in task:
                member.numpy()[0][member.share(0)] += 1
    events = json.loads(trace.read_text())["traceEvents"]
    names = sorted(event["name"] for event in events if event.get("cat") == "task")
    assert names == ["add_to_last", "naïve", "naïve"]
    assert "naïve" in dot.read_text()
    assert "add_to_last" in capfd.readouterr().err


def test_a_trace_that_cannot_be_written_is_an_os_error(machine, tmp_path):
    with pytest.raises(OSError, match="absent"):
        berth.Context(machine, trace=tmp_path / "absent" / "run.json")
