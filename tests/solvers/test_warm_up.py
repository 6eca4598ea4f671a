import subprocess
import sys

import pytest

PRINT_UNCOMPILED_KERNELS = """
import sys
from numba.core.dispatcher import Dispatcher
from distbn.solvers.warm_up import warm_up_search

warm_up_search()
packages = ("search", "relaxation", "heuristics", "separators", "exact")
prefixes = tuple(f"distbn.{package}" for package in packages)
for module in [module for name, module in sys.modules.items() if name.startswith(prefixes)]:
    for value in vars(module).values():
        if isinstance(value, Dispatcher) and not value.signatures:
            print(value.__module__)
"""


@pytest.mark.slow
def test_warm_up_compiles_every_kernel_of_unconstrained_search():
    command = [sys.executable, "-c", PRINT_UNCOMPILED_KERNELS]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    # Only graph classes and knowledge produce counting cuts.
    assert set(process.stdout.split()) <= {"distbn.relaxation.cuts.counting"}
