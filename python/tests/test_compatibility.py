"""The installed package keeps what each release recorded in tests/abi."""

import ast
from pathlib import Path

import pytest

import berth

ROOT = Path(__file__).parents[2]
RECORDS = sorted(ROOT.glob("tests/abi/*/python.txt"))


@pytest.fixture(params=RECORDS, ids=lambda path: path.parent.name)
def recorded(request):
    return request.param.read_text().splitlines()


def test_there_is_a_record():
    assert RECORDS


def test_names_and_signatures_only_grow(recorded, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools/lib")
    from abi import python_api

    current = python_api.listing(Path(berth.__file__).parent)
    assert list(python_api.broken(recorded, current)) == []
    assert [name for name in berth.__all__ if not hasattr(berth, name)] == []


def keywords_of(name, recorded):
    [line] = (line for line in recorded if line.startswith(f"{name}("))
    given = ast.parse(f"def f{line.removeprefix(name)}: ...").body[0].args
    names = (each.arg for each in given.kwonlyargs)
    return dict(zip(names, map(ast.literal_eval, given.kw_defaults), strict=True))


def test_keywords_that_the_extension_parses_are_still_taken(recorded, cpu):
    ran = []
    with cpu.task(**keywords_of("Context.task", recorded)):
        ran.append("task")
    cpu.submit(lambda _: ran.append("submit"), **keywords_of("Context.submit", recorded))
    cpu.wait()
    assert ran == ["task", "submit"]
