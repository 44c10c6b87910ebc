"""The benchmarks' peers other than the reference, and what draws their chart."""

import hashlib
import sys
from pathlib import Path

from tools.dev.workspace import CACHE, VERSIONS, announce, run

PACKAGES = (
    "deltalake==1.7.0",
    "pyiceberg[pyarrow,sql-postgres]==0.12.0",
    "pyarrow==27.0.0",
    "psycopg2-binary==2.9.13",
    "SQLAlchemy==2.1.10",
    f"duckdb=={VERSIONS['REFERENCE_VERSION']}",  # Checks what they wrote.
    "chdb==4.6.0",
    "matplotlib==3.11.2",
    "pandas==3.1.2",  # For DuckDB's client, when it binds values.
)
PREFIX = CACHE / f"peers-{hashlib.sha256(' '.join(PACKAGES).encode()).hexdigest()[:12]}"


def python() -> Path:
    """A Python that has the packages, installed on first use."""
    interpreter = PREFIX / "bin/python"
    installed = PREFIX / ".complete"
    # The interpreter is a link into the toolchain, which may have been removed since.
    if not interpreter.exists() or not installed.exists():
        announce(f"Installing the benchmarks' peers into {PREFIX} (first run only)")
        run(sys.executable, "-m", "venv", "--clear", PREFIX)
        run(interpreter, "-m", "pip", "install", "--quiet", "--only-binary=:all:", *PACKAGES)
        installed.touch()
    return interpreter


def site_packages() -> Path:
    return PREFIX / f"lib/python{sys.version_info.major}.{sys.version_info.minor}/site-packages"
