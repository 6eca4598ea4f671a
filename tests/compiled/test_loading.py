"""Cached kernels load without numba's compiler, so each step runs in a new process."""

import subprocess
import sys

import pytest

from tests.support.programs import ENVIRONMENT

KERNELS = """
import numpy as np
from distbn.compiled.kernel import kernel

@kernel
def compute_squares(count):
    values = np.empty(count, np.int64)
    for i in range(count):
        values[i] = i * i
    return values

@kernel
def get_last_square(count):
    return compute_squares(count)[-1]
"""


@pytest.mark.slow
def test_cached_kernel_allocates_raises_and_links(tmp_path):
    def run_code(code):
        environment = {**ENVIRONMENT, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-c", f"import sys; from sample_kernels import *; {code}"]
        run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        return run.stdout.strip() or run.stderr.splitlines()[-1]

    (tmp_path / "sample_kernels.py").write_text(KERNELS)
    compiles = "'numba.np.arrayobj' in sys.modules"
    assert run_code(f"print(compute_squares(3), {compiles})") == "[0 1 4] True"
    assert (
        run_code(f"print(compute_squares(3), get_last_square(4), {compiles})") == "[0 1 4] 9 True"
    )
    assert (
        run_code(f"print(get_last_square(5), compute_squares(2), {compiles})") == "16 [0 1] False"
    )
    assert run_code("get_last_square(-1)") == "ValueError: negative dimensions not allowed"
