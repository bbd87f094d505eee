"""Rewrites what abidw says, so that it has public types only, and is the same for every build.

abidw's own ways to drop private types will not do. --drop-private-types keeps some structs that are
behind opaque handles, and a suppression also drops each parameter that points to one."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

# Attributes that say nothing in C.
NOISE = ("access", "binding", "linkage-name", "mangled-name", "visibility")

KEYWORDS = {"class-decl": "struct ", "union-decl": "union ", "enum-decl": "enum "}


class Types:
    """Gathers the types that are used. Each gets its spelling as its id, which merges repeats."""

    def __init__(self, corpus: Element, public_structs: set[str]) -> None:
        self.public_structs = public_structs
        self.by_id = {each.get("id"): each for each in corpus.iterfind("abi-instr/*")}
        self.defined = {each.get("name"): each for each in corpus.iter("class-decl") if len(each)}
        self.used: dict[str, Element] = {}

    def spelling(self, type_: Element) -> str:
        parts = [self.by_id[each.get("type-id")] for each in type_.iterfind("*[@type-id]")]
        if type_.tag == "function-type":
            *parameters, result = map(self.spelling, parts)
            return f"{result}({', '.join(parameters)})"
        if "name" in type_.attrib:
            is_anonymous = type_.tag in KEYWORDS and type_.get("is-anonymous")
            return KEYWORDS.get(type_.tag, "") + type_.attrib["id" if is_anonymous else "name"]
        target = self.spelling(self.by_id[type_.get("type-id")])
        if type_.tag == "pointer-type-def":
            return f"{target}*"
        if type_.tag == "array-type-def":
            return target + "".join(f"[{each.get('length')}]" for each in type_)
        return " ".join([target, *filter(type_.get, ("const", "volatile", "restrict"))])

    def as_public(self, type_: Element) -> Element:
        name = type_.get("name", "")
        if type_.tag != "class-decl" or type_.get("is-anonymous"):
            return type_
        if name in self.public_structs:
            return self.defined[name]
        return Element(type_.tag, {"name": name, "is-struct": "yes", "is-declaration-only": "yes"})

    def use(self, type_: Element) -> str:
        spelling = self.spelling(type_)
        if spelling not in self.used:
            self.used[spelling] = type_  # for a type that refers to itself
            self.used[spelling] = self.rewritten(self.as_public(type_))
            self.used[spelling].set("id", spelling)
        return spelling

    def rewritten(self, element: Element) -> Element:
        copy = Element(element.tag, {k: v for k, v in element.items() if k not in NOISE})
        if "type-id" in copy.attrib:
            copy.set("type-id", self.use(self.by_id[copy.get("type-id")]))
        if copy.tag == "subrange":
            copy.set("id", f"[{copy.get('length')}]")
        copy.extend(map(self.rewritten, element))
        return copy


def canonical(corpus: Element, public_structs: set[str]) -> str:
    """One sorted unit, with a line for each symbol, type and function."""
    types = Types(corpus, public_structs)
    functions = {
        each.attrib["name"]: types.rewritten(each)
        for each in corpus.iterfind("abi-instr/function-decl[@elf-symbol-id]")
    }
    for unit in corpus.findall("abi-instr"):
        corpus.remove(unit)
    whole = ElementTree.SubElement(corpus, "abi-instr", {"address-size": "64"})
    whole.extend(each for group in (types.used, functions) for _, each in sorted(group.items()))
    for part in (corpus, *corpus):
        part.text = part.tail = "\n"
        for line in part:
            line.tail = "\n"
    return ElementTree.tostring(corpus, encoding="unicode")
