"""pytest's workers each collect the tests, and run none unless their lists are the same."""

import os
import subprocess
import sys

from tools.dev.workspace import ROOT

COLLECT = """
import sys, time, pytest
time.time = lambda: float(sys.argv[1])
sys.exit(pytest.main(["--collect-only", "--quiet", "-p", "no:cacheprovider"]))
"""


def collected(clock):
    done = subprocess.run(
        [sys.executable, "-c", COLLECT, str(clock)],
        cwd=ROOT,
        env=os.environ | {"PYTHONHASHSEED": str(clock)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return [line for line in done.stdout.splitlines() if "::" in line]


def test_names_and_order_depend_on_neither_the_clock_nor_hashing():
    # Clocks whose bytes are all letters, so that a header's timestamp shows even in a cut name.
    first, second = (collected(int.from_bytes(letters)) for letters in (b"aaaa", b"bbbb"))
    assert any(name.startswith("tests/support/test_collection.py") for name in first)
    assert first == second
