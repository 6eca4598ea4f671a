"""Settings under which an embedded Ray listens on loopback only and contacts no other host."""

import os
import secrets
import sys
import tempfile
from pathlib import Path

from distbn.compiled.cache import get_cache_directory

# Ray appends 65 bytes to its directory for a socket path, whose limit is about 104 bytes.
_MAX_TEMP_PATH_BYTES = 20


def create_private_home() -> Path:
    temp_directory = tempfile.gettempdir()
    parent = temp_directory if len(os.fsencode(temp_directory)) <= _MAX_TEMP_PATH_BYTES else "/tmp"
    home_directory = Path(tempfile.mkdtemp(prefix="distbn-", dir=parent))
    # Without this file Ray queries cloud metadata services, even with usage statistics disabled.
    (home_directory / "ray_bootstrap_config.yaml").write_text("{}\n")
    return home_directory


def build_private_environment(home_directory: Path) -> dict[str, str]:
    """Return the environment of an embedded Ray, without the user's RAY_* variables."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    return inherited | {
        "HOME": str(home_directory),
        "NUMBA_CACHE_DIR": str(get_cache_directory().absolute()),
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        # Despite its name, this variable also restricts Ray to loopback on Linux.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:0",
        "RAY_worker_niceness": "0",
    }
