"""The reference DuckLake extension: an oracle for tests and a peer for benchmarks."""

import sys
from pathlib import Path

from tools.dev.workspace import CACHE, VERSIONS, announce, run

EXTENSIONS = ("ducklake", "httpfs", "postgres-scanner", "sqlite-scanner")


def python() -> Path:
    """A Python that has the reference and the DuckDB it was built for, installed on first use."""
    version = VERSIONS["REFERENCE_VERSION"]
    prefix = CACHE / f"reference-{version}"
    interpreter = prefix / "bin/python"
    packages = ["duckdb", *(f"duckdb-extension-{name}" for name in EXTENSIONS)]
    pinned = [f"{package}=={version}" for package in packages]
    installed = prefix / ".complete"
    # The interpreter is a link into the toolchain, which may have been removed since.
    is_whole = interpreter.exists() and installed.exists()
    if not is_whole or installed.read_text().split() != pinned:
        announce(f"Installing the reference into {prefix} (first run only)")
        if not is_whole:
            run(sys.executable, "-m", "venv", "--clear", prefix)
        run(interpreter, "-m", "pip", "install", "--quiet", "--only-binary=:all:", *pinned, "pytz")
        installed.write_text("\n".join(pinned))
    return interpreter
