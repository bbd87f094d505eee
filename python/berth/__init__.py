"""Task graphs with automatic data placement, on GPUs and CPUs."""

from berth import _core
from berth._context import Context
from berth._core import Block, Dep
from berth._data import Data
from berth._errors import (
    CancelledError,
    CheckError,
    DeadlockError,
    DeviceFaultError,
    DriverError,
    Error,
    FileError,
    InvalidError,
    NoDeviceError,
    OutOfMemoryError,
    TaskError,
    UninitializedError,
    UnsupportedError,
)
from berth._group import Group
from berth._machine import Device, Machine, default_machine
from berth._places import (
    Place,
    Rule,
    affine,
    auto,
    blocked,
    cyclic,
    deferred,
    device,
    domain,
    host,
    host_node,
    managed,
    stream,
    tiled,
)
from berth._recording import Recording
from berth._resources import Resource, torch_resource
from berth._task import Task, View

__version__: str = _core.version

__all__ = [
    "Block",
    "CancelledError",
    "CheckError",
    "Context",
    "Data",
    "DeadlockError",
    "Dep",
    "Device",
    "DeviceFaultError",
    "DriverError",
    "Error",
    "FileError",
    "Group",
    "InvalidError",
    "Machine",
    "NoDeviceError",
    "OutOfMemoryError",
    "Place",
    "Recording",
    "Resource",
    "Rule",
    "Task",
    "TaskError",
    "UninitializedError",
    "UnsupportedError",
    "View",
    "affine",
    "auto",
    "blocked",
    "cyclic",
    "default_machine",
    "deferred",
    "device",
    "domain",
    "host",
    "host_node",
    "managed",
    "stream",
    "tiled",
    "torch_resource",
]
