"""Runs the GoogleTest programs and pytest, and adds up their results."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from tools.dev import build, mysql, postgres, reference
from tools.dev.workspace import BUILD, ROOT, DevError, announce

TESTS = ROOT / "tests"
PYTEST_FOUND_NOTHING = 5


def test(paths: list[Path], *, everything: bool, keyword: str | None) -> int:
    """Runs the tests under `paths`, or all of them, and returns the exit status."""
    if missing := [path for path in paths if not path.exists()]:
        raise DevError(f"{missing[0]} does not exist; name a folder or file under tests/")
    everything = everything or bool(paths)
    paths = [path.resolve() for path in paths] or [TESTS]
    programs = [
        f"{folder.name}_test"
        for folder in sorted(TESTS.iterdir())
        if _holds(folder, "*_test.cc") and any(_overlap(folder, path) for path in paths)
    ]
    scripts = [path for path in paths if _holds(path, "test_*.py") or _holds(path, "*.test")]
    if not programs and not scripts:
        raise DevError("found no tests to run")

    build.build(*programs, *(["product"] if scripts else []))
    if everything and any(_overlap(TESTS / "interop", path) for path in scripts):
        os.environ["LOCHAN_TEST_REFERENCE"] = str(reference.python())

    counts: Counter[str] = Counter()
    with postgres.server(synced=False) as server, mysql.server() as mysql_server:
        os.environ["LOCHAN_TEST_POSTGRES"] = server
        os.environ["LOCHAN_TEST_MYSQL"] = mysql_server
        for program in programs:
            only = [f"--gtest_filter=*{keyword}*"] if keyword else []
            counts += _run(program, [BUILD / "tests" / program, *only], "--gtest_output=xml:")
        if scripts:
            only = ["-k", keyword] if keyword else []
            only += [] if everything else ["-m", "not slow"]
            counts += _run(
                "pytest", [sys.executable, "-m", "pytest", *only, *scripts], "--junitxml="
            )

    skipped = f", {counts['skipped']} skipped" if counts["skipped"] else ""
    print(f"{counts['passed']} passed, {counts['failed']} failed{skipped}")
    return 0 if counts["passed"] and not counts["failed"] else 1


def _holds(path: Path, pattern: str) -> bool:
    return any(path.rglob(pattern)) if path.is_dir() else path.match(pattern)


def _overlap(a: Path, b: Path) -> bool:
    return a.is_relative_to(b) or b.is_relative_to(a)


def _run(name: str, command: list[str | Path], report_option: str) -> Counter[str]:
    """Runs a test program that writes a JUnit report, and counts its verdicts."""
    announce(f"Running {name}")
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        status = subprocess.call([*command, f"{report_option}{report}"], cwd=ROOT)
        cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
        counts = Counter(_verdict(case) for case in cases)
    ended_well = status == 0 or (name == "pytest" and status == PYTEST_FOUND_NOTHING)
    if not ended_well and not counts["failed"]:
        print(f"{name} ended with status {status}")
        counts["failed"] += 1
    return counts


def _verdict(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags or case.get("status") == "notrun" else "passed"
