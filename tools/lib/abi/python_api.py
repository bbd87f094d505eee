"""Lists the Python package's public names, base classes and signatures, a line for each.

It reads the source, so the package need not be built. stubtest holds _core.pyi to the extension."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

# Special methods that a program does not call or rely on.
INCIDENTAL = ("__del__", "__repr__", "__slots__", "__post_init__")

# Only the package makes these, so their constructors are its own.
HANDED_OUT = ("Data", "Dep", "Group", "Recording", "View")

Definitions = dict[str, ast.stmt]


def is_public(name: str) -> bool:
    return not name.startswith("_") or (name.endswith("__") and name not in INCIDENTAL)


def definitions(statements: Iterable[ast.stmt]) -> Definitions:
    found: Definitions = {}
    for each in statements:
        match each:
            case (
                ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.AnnAssign(target=ast.Name(id=name))
                | ast.Assign(targets=[ast.Name(id=name)])
            ):
                found[name] = each
    return found


def line_of(name: str, definition: ast.stmt) -> str:
    if not isinstance(definition, ast.FunctionDef):
        return name
    if any(ast.unparse(each).endswith("property") for each in definition.decorator_list):
        return name
    for each in ast.walk(definition.args):
        if isinstance(each, ast.arg):
            each.annotation = None
    return f"{name}({ast.unparse(definition.args)})"


def members(name: str, definition: ast.ClassDef, core: Definitions) -> Iterator[str]:
    bases = [ast.unparse(base) for base in definition.bases]
    own = definitions(definition.body)
    for base in bases:
        inherited = core.get(base.removeprefix("_core.")) if base.startswith("_core.") else None
        if isinstance(inherited, ast.ClassDef):
            own = definitions(inherited.body) | own
        else:
            yield f"{name} < {base}"
    if name in HANDED_OUT:
        own = {key: each for key, each in own.items() if key not in ("__init__", "__new__")}
    if "NamedTuple" in bases:
        fields = (each for each in own.values() if isinstance(each, ast.AnnAssign))
        yield from (f"{name}[{i}] is {ast.unparse(each.target)}" for i, each in enumerate(fields))
    yield from (line_of(f"{name}.{key}", each) for key, each in own.items() if is_public(key))
    for node in ast.walk(definition):
        match node:
            case ast.Attribute(ast.Name("self"), attribute, ast.Store()) if is_public(attribute):
                yield f"{name}.{attribute}"


def listing(package: Path) -> list[str]:
    core = definitions(ast.parse((package / "_core.pyi").read_text()).body)
    known = dict(core)
    for path in sorted(package.glob("*.py")):
        known |= definitions(ast.parse(path.read_text()).body)
    exported = known["__all__"]
    assert isinstance(exported, ast.Assign)
    lines = set()
    for name in ast.literal_eval(exported.value):
        definition = known[name]
        lines.add(line_of(name, definition))
        if isinstance(definition, ast.ClassDef):
            lines.update(members(name, definition, core))
    return sorted(lines)


def ways_to_call(parameters: str) -> tuple[set[str], set[str]]:
    """What a caller may rely on, and the parameters that it must give."""
    function = ast.parse(f"def f({parameters}: ...").body[0]
    assert isinstance(function, ast.FunctionDef)
    given = function.args
    ordered = given.posonlyargs + given.args
    defaults = [None] * (len(ordered) - len(given.defaults)) + given.defaults + given.kw_defaults
    offered = {star for star, there in (("*", given.vararg), ("**", given.kwarg)) if there}
    offered |= {f"{index}: {each.arg}" for index, each in enumerate(ordered)}
    offered |= {each.arg for each in given.args + given.kwonlyargs}
    required = set()
    for each, default in zip(ordered + given.kwonlyargs, defaults, strict=True):
        if default is None:
            required.add(each.arg)
        else:
            offered.add(f"{each.arg}={ast.unparse(default)}")
    if given.vararg:
        offered.add(f"* from {len(ordered)}")
    return offered, required


def accepts(new: str, old: str) -> bool:
    if not (new and old):
        return new == old
    (offered, required), (was_offered, was_required) = ways_to_call(new), ways_to_call(old)
    return offered >= was_offered and required <= was_required


def broken(recorded: list[str], current: list[str]) -> Iterator[str]:
    now = {line.partition("(")[0]: line for line in current}
    for line in recorded:
        name, _, parameters = line.partition("(")
        if name not in now:
            yield f"berth.{line} is gone"
        elif not accepts(now[name].partition("(")[2], parameters):
            yield f"berth.{line} has become {now[name]}"
