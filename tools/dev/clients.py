"""Real clients from PyPI, for tests and benchmarks in the toolchain's Python."""

import hashlib
import sys
from pathlib import Path

from tools.dev.workspace import CACHE, announce, run

PACKAGES = (
    "adbc-driver-flightsql==1.13.0",
    "deltalake==1.7.0",
    "fastavro==1.15.0",
    "pandas==3.1.2",
    "playwright==1.66.1",
    "pyarrow==27.0.0",
    "pyiceberg[pyiceberg-core,sql-sqlite]==0.12.0",
)
FOLDER = CACHE / f"clients-{hashlib.sha256(' '.join(PACKAGES).encode()).hexdigest()[:12]}"


def python_packages() -> Path:
    """A folder for that Python's path, installed on first use."""
    folder = FOLDER / f"python{sys.version_info.major}.{sys.version_info.minor}"
    if not (folder / ".complete").exists():
        announce(f"Installing clients from PyPI into {folder} (first run only)")
        install = ["install", "--quiet", "--only-binary=:all:", "--root-user-action=ignore"]
        run(sys.executable, "-m", "pip", *install, "--upgrade", f"--target={folder}", *PACKAGES)
        (folder / ".complete").touch()
    return folder
