"""Shows what the comparison refuses and allows, by holding the first record to edited copies."""

import re
import sys
from pathlib import Path

from abi import records
from abi.records import HEADER, PYTHON, SETTINGS

RECORD = records.read(Path(__file__).parent / "1.0")
LIBRARY = "libberth.abi"

Edit = tuple[str, str, str]  # a file, a pattern in it, and what replaces that


def header(pattern: str, replacement: str) -> Edit:
    return HEADER, pattern, replacement


def within(name: str, pattern: str, replacement: str) -> Edit:
    return header(rf"(typedef \w+ {name} [^}}]*?){pattern}", rf"\1{replacement}")


def grown(name: str, member: str = "uint64_t added;") -> Edit:
    return header(rf"\n\}} {name};", rf"\n{member}\g<0>")


def library_grown(name: str) -> Edit:
    """Gives a struct in the library's description a field at bit 4096, of its first one's type."""
    return (
        LIBRARY,
        rf'(<class-decl name="{name}" size-in-bits=)"\d+"(.*? (type-id="[^"]+").*)</class-decl>',
        r'\1"4160"\2<data-member layout-offset-in-bits="4096"><var-decl name="added" \3 />'
        "</data-member></class-decl>",
    )


ALLOWED: dict[str, list[Edit]] = {
    "a new function": [header(r"\Z", "BERTH_API int berth_added(berth_shape shape);\n")],
    "a new enum value": [grown("berth_status", ", BERTH_ADDED = 99")],
    "a new macro": [header(r"\Z", "#define BERTH_ADDED 1\n")],
    "a new minor version": [header("VERSION_MINOR 0", "VERSION_MINOR 1")],
    "a parameter's new name": [header(r"(berth_status_name\(berth_status) \w+", r"\1 other")],
    "growth of a descriptor, an output and a task's structs": [
        grown(f"berth_{name}") for name in ("context_desc", "counters", "kind", "dep", "network")
    ],
    "growth of a descriptor in the library": [library_grown("berth_context_desc")],
    "a new setting": [(SETTINGS, r"\Z", "BERTH_ADDED\n")],
    "a new Python name": [(PYTHON, r"\Z", "added(x)\n")],
    "a new optional keyword": [(PYTHON, r"(Group.wait\(.*)\)", r"\1, *, added=0)")],
}

# Each is named by what the complaint must say.
REFUSED: dict[str, list[Edit]] = {
    # Functions
    "berth_group_cancel": [header(r"BERTH_API \w+ berth_group_cancel.*", "")],
    "berth_group_wait_for": [header(r"(berth_group_wait_for.*)double", r"\1float")],
    "berth_group_test": [header(r"(berth_group_test.*)\)", r"\1, int flags)")],
    "berth_grid_size": [header("uint32_t berth_grid_size", "int32_t berth_grid_size")],
    "berth_task_extent": [header(r"(berth_task_extent\()const ", r"\1")],
    "berth_group_wait": [header(r"(berth_group_wait\()berth_group", r"\1berth_context")],
    "berth_place_host_node": [header(r"(berth_place_host_node\()uint32_t", r"\1uint8_t")],
    "berth_view_const": [header(r"berth_view_const\(", "berth_view_renamed(")],
    "berth_task_workspace": [header(r"berth_task_workspace\(", "berth_task_renamed(")],
    # Structs that may grow, and that grow as well, which must hide nothing
    "inserted": [within("berth_context_desc", "uint64_t", "uint64_t inserted; uint64_t")],
    "priority": [
        within("berth_task_desc", "int32_t priority", "float priority"),
        grown("berth_task_desc"),
    ],
    "evictions": [
        within("berth_counters", r"allocations;\s+uint64_t evictions", "evictions, allocations"),
        grown("berth_counters"),
    ],
    "renamed": [within("berth_data_desc", "write_back", "renamed"), grown("berth_data_desc")],
    "shared_bytes": [within("berth_kernel", "uint32_t shared_bytes.*", "")],
    "once_reserved": [
        within("berth_operation_desc", "uint32_t reserved", "uint32_t once_reserved"),
        grown("berth_operation_desc"),
    ],
    "on_free": [
        within("berth_hooks_desc", r"on_free\)\(void \*user", "on_free)(int extra, void *user"),
        grown("berth_hooks_desc"),
    ],
    # Structs that may not: passed by value, in an array, in a descriptor, or only to a callback
    "berth_shape": [grown("berth_shape")],
    "berth_link_speed": [grown("berth_link_speed")],
    "berth_cost": [grown("berth_cost"), grown("berth_task_desc")],
    "berth_network_event": [grown("berth_network_event"), grown("berth_network")],
    "berth_state_kind": [grown("berth_state_kind")],
    "berth_task_sizes": [grown("berth_task_sizes", "uint16_t added;")],
    "berth_route": [header(r"(struct berth_route) \{[^}]*\}", r"\1")],  # made opaque
    # Enums, of which no function takes the third
    "BERTH_ERROR_IO": [header(r"(BERTH_ERROR_IO =) \d+", r"\1 99")],
    "BERTH_FILE_UPDATE": [header("BERTH_FILE_UPDATE", "BERTH_FILE_RENAMED")],
    "BERTH_RESOURCE_PINNED": [header(r"(BERTH_RESOURCE_PINNED =) \d+", r"\1 64")],
    "berth_mode": [grown("berth_mode", ", BERTH_WIDE = 1ull << 40")],
    # Types of callbacks, macros and whole headers
    "berth_log_callback": [header(r"(\(\*berth_log_callback\)\()", r"\1int extra, ")],
    "BERTH_MAX_MEMBERS": [header(r"(BERTH_MAX_MEMBERS) \d+", r"\1 7")],
    "BERTH_TRY_SUBMIT": [header("#define BERTH_TRY_SUBMIT.*", "")],
    "BERTH_VIEW": [header(r"BERTH_VIEW\(", "BERTH_VIEW(extra, ")],
    "BERTH_SIM_H": [header("BERTH_SIM_H", "BERTH_SIMULATOR_H")],
    # The library itself
    "berth_last_error": [(LIBRARY, r'.*name="berth_last_error".*\n', "")],
    "berth_version": [
        (
            LIBRARY,
            r'(name="berth_version".*)<return( type-id="[^"]+")',
            r"\1<parameter\2/><return\2",
        )
    ],
    "berth_data_wait": [(LIBRARY, r'(name="berth_data_wait".*)berth_data\*', r"\1berth_group*")],
    "berth_box": [library_grown("berth_box")],
    "SONAME": [(LIBRARY, r"libberth\.so\.1", "libberth.so.2")],
    "BERTH_DRIVER": [(SETTINGS, "BERTH_DRIVER\n", "")],
    # Python
    "host_node": [(PYTHON, r"host_node.*\n", "")],
    "ValueError": [(PYTHON, "InvalidError < ValueError\n", "")],
    "limit=None": [(PYTHON, "budget=None", "limit=None")],
    "timeout=1": [(PYTHON, "timeout=None", "timeout=1")],
    "needed": [(PYTHON, r"(Group.wait\(.*)\)", r"\1, *, needed)")],
    "domain(index, device)": [(PYTHON, r"domain\(device, index\)", "domain(index, device)")],
}


def complaints(edits: list[Edit]) -> str:
    changed = dict(RECORD)
    for name, pattern, replacement in edits:
        changed[name], count = re.subn(pattern, replacement, changed[name])
        if count == 0:
            raise SystemExit(f"{name} has nothing like {pattern}")
    return "\n".join(records.broken_promises(RECORD, changed))


def main() -> int:
    faults = []
    for name, edits in ALLOWED.items():
        if said := complaints(edits):
            faults.append(f"{said}\nNOT ALLOWED: {name}")
    for name, edits in REFUSED.items():
        if name not in (said := complaints(edits)):
            faults.append(f"{said}\nNOT CAUGHT: {name}")
    print("\n".join(faults) or f"planted: {len(ALLOWED)} changes allowed, {len(REFUSED)} refused")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
