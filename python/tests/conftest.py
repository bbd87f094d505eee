"""Tests of the installed package. Those that need PyTorch, CuPy or a GPU skip without them."""

import gc

import pytest

import berth

MACHINES = {
    "none": {"driver": "none"},
    "sim": {"driver": "sim", "sim_machine": "h100x8", "sim_seed": 3},
    "sim-threaded": {"driver": "sim", "sim_machine": "h100x8", "sim_threads": True},
}


@pytest.fixture(params=MACHINES)
def machine(request):
    """Each machine on which any task can use NumPy."""
    made = berth.Machine(**MACHINES[request.param])
    yield made
    made.check()


@pytest.fixture
def ctx(machine):
    with berth.Context(machine, workers=2, devices=range(4) if machine.devices else None) as made:
        yield made


@pytest.fixture
def sim():
    made = berth.Machine("sim", sim_machine="h100x8")
    yield made
    made.check()


@pytest.fixture
def cpu():
    with berth.Context(berth.Machine("none"), workers=2) as made:
        yield made


@pytest.fixture
def gpu():
    made = berth.Machine("auto")
    if made.no_device:
        pytest.skip(f"there is no GPU: {made.no_device}")
    return made


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="PyTorch is not installed")


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy", reason="CuPy is not installed")


@pytest.fixture
def no_collector():
    """So that only reference counts free anything."""
    gc.disable()
    yield
    gc.enable()


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    passed, failed, errors, skipped = (
        len(reporter.stats.get(outcome, ())) for outcome in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
