"""Element types, by the names that NumPy, CuPy and PyTorch give them."""

from typing import Any

# DLPack's code, bits and lanes.
Code = tuple[int, int, int]

_FLOAT8 = ("e3m4", "e4m3", "e4m3b11fnuz", "e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")

_CODES: dict[str, Code] = {
    **{f"int{bits}": (0, bits, 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (1, bits, 1) for bits in (8, 16, 32, 64)},
    **{f"float{bits}": (2, bits, 1) for bits in (16, 32, 64)},
    "bfloat16": (4, 16, 1),
    **{f"complex{bits}": (5, bits, 1) for bits in (32, 64, 128)},
    "bool": (6, 8, 1),
    **{f"float8_{name}": (code, 8, 1) for code, name in enumerate(_FLOAT8, start=7)},
    "float4_e2m1fn_x2": (17, 4, 2),
}
_NAMES = {code: name for name, code in _CODES.items()}
_BUILTIN = {"int": "int64", "float": "float64", "complex": "complex128"}


def code_of(dtype: Any) -> Code:
    """Takes a name, a library's dtype or scalar type, or one of Python's number types."""
    name = dtype.__name__ if isinstance(dtype, type) else str(dtype).removeprefix("torch.")
    code = _CODES.get(_BUILTIN.get(name, name))
    if code is None:
        raise TypeError(f"{dtype!r} is not one of the element types {', '.join(_CODES)}")
    return code


def name_of(code: Code) -> str:
    if code not in _NAMES:
        raise TypeError("DLPack's type {}, of {} bits and {} lanes, is unknown".format(*code))
    return _NAMES[code]
