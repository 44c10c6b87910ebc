"""The reference DuckLake extension: an oracle for tests and a peer for benchmarks."""

import sys
from pathlib import Path

from tools.dev.workspace import CACHE, VERSIONS, announce, run

EXTENSIONS = ("ducklake", "postgres-scanner", "sqlite-scanner")


def python() -> Path:
    """A Python that has the reference and the DuckDB it was built for, installed on first use."""
    version = VERSIONS["REFERENCE_VERSION"]
    prefix = CACHE / f"reference-{version}"
    interpreter = prefix / "bin/python"
    # The interpreter is a link into the toolchain, which may have been removed since.
    if not (interpreter.exists() and (prefix / ".complete").exists()):
        announce(f"Installing the reference into {prefix} (first run only)")
        packages = ["duckdb", *(f"duckdb-extension-{name}" for name in EXTENSIONS)]
        pinned = [f"{package}=={version}" for package in packages]
        run(sys.executable, "-m", "venv", "--clear", prefix)
        run(interpreter, "-m", "pip", "install", "--quiet", "--only-binary=:all:", *pinned, "pytz")
        (prefix / ".complete").touch()
    return interpreter
