"""The wheel as a user has it: in a virtual environment of the machine's own Python."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from tools.dev.workspace import CACHE, TOOLCHAIN, VERSIONS, DevError, announce, run

# Beside the wheel's own needs, what its tests, the server's and dbt's use.
PACKAGES = (
    "dbt-core==1.11.*",  # Later ones download a parser from GitHub as they are installed.
    "dbt-duckdb==1.12.*",
    "deltalake==1.7.*",
    f"duckdb=={VERSIONS['DUCKDB_VERSION']}",
    "opentelemetry-exporter-otlp==1.40.*",
    "pandas",
    "polars",
    "pyarrow",
    "pytest==9.1.*",
    "pytest-xdist==3.8.*",
    "pytz",
    "typing-extensions",
)
PREFIX = CACHE / f"installed-{hashlib.sha256(' '.join(PACKAGES).encode()).hexdigest()[:12]}"


def users_environment() -> dict[str, str]:
    """The variables of a shell that knows nothing of the toolchain or the checkout."""
    folders = [f for f in os.get_exec_path() if not Path(f).is_relative_to(TOOLCHAIN)]
    kept = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    return kept | {"PATH": os.pathsep.join(folders)}


def system_python() -> Path:
    check = "import ensurepip, sys; sys.exit(sys.version_info < (3, 10))"
    for path in ("/usr/bin", users_environment()["PATH"]):
        python = shutil.which("python3", path=path)
        if (
            python
            and not subprocess.run([python, "-I", "-c", check], capture_output=True).returncode
        ):
            return Path(python)
    raise DevError("this needs a python3 of the machine's own, 3.10 or later, with its venv module")


def python(wheel: Path | None = None) -> Path:
    """A Python that has the packages, installed on first use, and `wheel` if that is given."""
    interpreter = PREFIX / "bin/python"
    install = ["-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if not interpreter.exists() or not (PREFIX / ".complete").exists():
        announce(f"Installing the Python package's peers into {PREFIX} (first run only)")
        run(system_python(), "-I", "-m", "venv", "--clear", PREFIX)
        run(interpreter, *install, "--only-binary=:all:", *PACKAGES)
        (PREFIX / ".complete").touch()
    if wheel:
        run(interpreter, *install, "--force-reinstall", "--no-deps", wheel)
    return interpreter
