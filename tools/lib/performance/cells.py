"""How figures are written."""

from .results import Report

PATTERNS = ["chain", "independent", "stencil", "random"]
NOT_RUN = "not run"
MIB, GIB = 2**20, 2**30


def number(value: float, digits: int = 3) -> str:
    """With that many significant digits, or the whole part if it has more. Never an exponent."""
    if value == 0 or isinstance(value, int):
        return f"{value:,.0f}"
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return f"{value:,.{max(0, digits - 1 - exponent)}f}"


def size(count: int) -> str:
    unit, name = (GIB, "GiB") if count >= GIB else (MIB, "MiB")
    return f"{count // unit if count % unit == 0 else number(count / unit)} {name}"


def median(figures: Report, name: str) -> str:
    return number(float(figures[name]["median"]))


def peer(figures: Report, name: str) -> str:
    """The median of a contender that need not have been there."""
    return median(figures, name) if "median" in figures.get(name, {}) else NOT_RUN
