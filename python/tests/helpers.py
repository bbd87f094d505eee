import os
import subprocess
import sys
import textwrap
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

import berth

ROOT = Path(__file__).parents[2]
KIB = 1024
MIB = 1024 * KIB


def add(amount):
    """A callable that adds to its last array."""

    def add_to_last(task):
        task.numpy()[-1][...] += amount

    return add_to_last


def copy(task):
    source, destination = task.numpy()
    destination[...] = source


def nothing(task):
    pass


def value_of(data):
    with data.context.task(data.read(), on=berth.host) as task:
        return task.numpy()[0].copy()


def run_block(ctx, body, *deps, **options):
    with ctx.task(*deps, **options) as task:
        for member in task:
            body(member)


def run_callable(ctx, body, *deps, **options):
    ctx.submit(body, *deps, **options)


both_ways = pytest.mark.parametrize("run", [run_block, run_callable])


@contextmanager
def held_by_another_thread(ctx, dep):
    """Tasks that conflict with the dependency wait until the block is left."""
    held, done = threading.Event(), threading.Event()

    def hold():
        with ctx.task(dep, on=berth.host):
            held.set()
            done.wait()

    thread = threading.Thread(target=hold)
    thread.start()
    held.wait()
    try:
        yield
    finally:
        done.set()
        thread.join()


def run_python(*arguments, code=None, cwd=None, **settings):
    if code is not None:
        arguments = ("-c", textwrap.dedent(code))
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | settings,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=240,
    )
