"""Configures and runs the CMake build."""

import os
from pathlib import Path

from tools.dev import pypi, web
from tools.dev.sanitizers import Sanitizer
from tools.dev.workspace import BUILD, ROOT, TOOLCHAIN, VERSIONS, announce, run


def duckdb_headers() -> Path:
    """DuckDB's source tree cut down to its headers, which conda-forge does not ship."""
    return pypi.unpack_sdist(
        "duckdb",
        VERSIONS["DUCKDB_VERSION"],
        VERSIONS["DUCKDB_SDIST_SHA256"],
        "external/duckdb",
        wanted=lambda path: path.suffix in {".h", ".hpp", ".hh", ".inc", ".ipp", ".tcc"},
    )


def configure(folder: Path, **settings: str) -> None:
    """Runs CMake, unless `folder` is already configured with these settings."""
    toolchain = {
        "CMAKE_CXX_COMPILER": str(TOOLCHAIN / "bin/x86_64-conda-linux-gnu-g++"),
        "CMAKE_PREFIX_PATH": str(TOOLCHAIN),
        "DUCKDB_SOURCE_DIR": str(duckdb_headers()),
    }
    wanted, cached = (
        toolchain | {"LOCHAN_NODE": str(web.node())} | settings,
        _cached_settings(folder),
    )
    if wanted.items() <= cached.items() and (folder / "build.ninja").exists():
        return
    fresh = [] if toolchain.items() <= cached.items() else ["--fresh"]
    definitions = [f"-D{key}={value}" for key, value in wanted.items()]
    run("cmake", "-S", ROOT, "-B", folder, "-GNinja", "--log-level=WARNING", *fresh, *definitions)


def build(*targets: str, unity: bool | None = None, sanitizer: Sanitizer | None = None) -> Path:
    """Builds `targets`, or everything, and returns the folder that it built in.

    Unity batches make a first build much quicker and a rebuild slower. Unless told, a new build
    folder uses them and an old one stays as it is.
    """
    folder = BUILD / sanitizer.name if sanitizer else BUILD
    if unity is None:
        unity = _cached_settings(folder).get("LOCHAN_UNITY", "ON") == "ON"
    checks = {"LOCHAN_SANITIZE": sanitizer.checks} if sanitizer else {}
    configure(folder, LOCHAN_UNITY="ON" if unity else "OFF", **checks)
    announce("Building")
    # Ninja's default of two more jobs than cores only costs memory with DuckDB's headers.
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or os.process_cpu_count()
    run("ninja", "-C", folder, f"-j{jobs}", *targets)
    return folder


def _cached_settings(folder: Path) -> dict[str, str]:
    cache = folder / "CMakeCache.txt"
    lines = cache.read_text().splitlines() if cache.exists() else []
    entries = (line.partition("=") for line in lines if not line.startswith(("#", "//")))
    return {key.partition(":")[0]: value for key, _, value in entries}
