"""Prints each folder in which one of NVIDIA's Python packages has put cuda.h."""

from importlib.util import find_spec
from pathlib import Path

namespace = find_spec("nvidia")
for root in (namespace and namespace.submodule_search_locations) or []:
    # CUDA 13 uses nvidia/cu13, and CUDA 12 nvidia/cuda_runtime.
    for header in sorted(Path(root).glob("*/include/cuda.h")):
        print(header.parent)
