"""Builds that check memory, undefined behaviour or threads as they run."""

from dataclasses import dataclass

from tools.dev.workspace import ROOT, TOOLCHAIN

# The C++ tests that take minutes under one, and so run there only with --long or -k.
TOO_SLOW = "*duckdb*:*Fullest*:Interleavings.*:*RandomHistories*:ClusterOrdeal.KeepsItsPromises"


@dataclass(frozen=True)
class Sanitizer:
    name: str
    checks: str  # For -fsanitize.
    usual_tests: tuple[str, ...]  # Under tests/.
    options: dict[str, str]
    # Python is not built with the sanitizer, so it must be given the runtime.
    python_options: dict[str, str] | None = None


def _preloading(*libraries: str) -> str:
    return ":".join(str(TOOLCHAIN / "lib" / library) for library in libraries)


ADDRESS = Sanitizer(
    name="address",
    checks="address,undefined",
    usual_tests=(
        "core",
        "catalog",
        "stream",
        "search",
        "formats",
        "delta",
        "iceberg",
        "api",
        "safety",
        "steward",
        "serve",
        "sql/cases",
    ),
    options={"ASAN_OPTIONS": "abort_on_error=1", "UBSAN_OPTIONS": "print_stacktrace=1"},
    python_options={
        # The runtime looks for C++'s exception functions when it starts.
        "LD_PRELOAD": _preloading("libasan.so", "libstdc++.so.6"),
        # Python leaves its objects to the end of the process.
        "ASAN_OPTIONS": "abort_on_error=1:detect_leaks=0",
    },
)
THREAD = Sanitizer(
    name="thread",
    checks="thread",
    usual_tests=("catalog", "stream", "api"),
    options={
        "TSAN_OPTIONS": f"halt_on_error=1:suppressions='{ROOT}/tools/tsan.supp'",
    },
)
BY_NAME = {sanitizer.name: sanitizer for sanitizer in (ADDRESS, THREAD)}
