"""Runs the GoogleTest programs and pytest, and adds up their results."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from tools.dev import (
    browser,
    build,
    clients,
    installed,
    jdbc,
    mysql,
    package,
    postgres,
    reference,
    spark,
)
from tools.dev.sanitizers import TOO_SLOW, Sanitizer
from tools.dev.workspace import ROOT, DevError, announce

TESTS = ROOT / "tests"
OF_THE_WHEEL = ROOT / "python/tests"
PYTEST_FOUND_NOTHING = 5
MOST_WORKERS = 4  # They share one PostgreSQL and its connections.


def test(
    paths: list[Path],
    *,
    everything: bool,
    long: bool,
    keyword: str | None,
    sanitizer: Sanitizer | None,
) -> int:
    """Runs the tests under `paths`, or all of them, and returns the exit status."""
    if missing := [path for path in paths if not path.exists()]:
        raise DevError(f"{missing[0]} does not exist; name a folder or file of tests")
    everything = everything or bool(paths)
    usual = [TESTS / name for name in sanitizer.usual_tests] if sanitizer else [TESTS]
    usual += [OF_THE_WHEEL] if everything and not sanitizer else []
    # The drivers of the other catalogs have their turn in the C++ tests.
    script_keyword = keyword or ("sqlite" if sanitizer and not paths else None)
    paths = [path.resolve() for path in paths] or usual
    programs = [
        f"{folder.name}_test"
        for folder in sorted(TESTS.iterdir())
        if _holds(folder, "*_test.cc") and any(_overlap(folder, path) for path in paths)
    ]
    scripts = [path for path in paths if _holds(path, "test_*.py") or _holds(path, "*.test")]
    if not programs and not scripts:
        raise DevError("found no tests to run")
    if scripts and sanitizer and sanitizer.python_options is None:
        raise DevError(f"--sanitize {sanitizer.name} runs only the tests that are written in C++")

    targets = [*programs, *(["product", "failing_disk", "failing_engine"] if scripts else [])]
    built = build.build(*targets, sanitizer=sanitizer)
    env = {"LOCHAN_TEST_BUILD": str(built)} | (sanitizer.options if sanitizer else {})
    if everything and any(_overlap(TESTS / "interop", path) for path in scripts):
        env["LOCHAN_TEST_REFERENCE"] = str(reference.python())
        env["LOCHAN_TEST_PYICEBERG"] = str(clients.python_packages())
    if everything and any(_overlap(TESTS / "serve", path) for path in scripts):
        installed.python()
    if everything and any(_overlap(TESTS / "flight", path) for path in scripts):
        env["LOCHAN_TEST_ADBC"] = str(clients.python_packages())
        env["LOCHAN_TEST_JDBC"] = str(jdbc.driver())
    if everything and any(_overlap(TESTS / "delta", path) for path in scripts):
        env["LOCHAN_TEST_DELTA_RS"] = str(clients.python_packages())
    if everything and any(_overlap(TESTS / "iceberg", path) for path in scripts):
        env["LOCHAN_TEST_PYICEBERG"] = str(clients.python_packages())
        spark.install()
    if everything and any(_overlap(TESTS / "page", path) for path in scripts):
        env["LOCHAN_TEST_PLAYWRIGHT"] = str(clients.python_packages())
        browser.chromium()
    of_the_wheel = [
        OF_THE_WHEEL if OF_THE_WHEEL.is_relative_to(path) else path
        for path in scripts
        if _overlap(OF_THE_WHEEL, path)
    ]
    scripts = [path for path in scripts if _overlap(TESTS, path)]
    needs_dbt = everything and any(_overlap(TESTS / "dbt", path) for path in scripts)
    installs = everything and any(_overlap(TESTS / "install", path) for path in scripts)
    if of_the_wheel or needs_dbt or installs:
        package.package()
    if needs_dbt:
        installed.python(package.wheel())
    if long:
        env["LOCHAN_TEST_LONG"] = "1"

    results = Results()
    with postgres.server(synced=False) as server, mysql.server() as mysql_server:
        env |= {"LOCHAN_TEST_POSTGRES": server, "LOCHAN_TEST_MYSQL": mysql_server}
        for program in programs:
            left_out = f"-{TOO_SLOW}" if sanitizer and not keyword and not long else ""
            only = [f"--gtest_filter=*{keyword or ''}*{left_out}"]
            results.run(program, [built / "tests" / program, *only], "--gtest_output=xml:", env)
        options = [f"-n{min(os.process_cpu_count() or 1, MOST_WORKERS)}", "--dist=worksteal"]
        options += ["-k", script_keyword] if script_keyword else []
        if of_the_wheel:
            pytest = [str(installed.python(package.wheel())), "-I", "-m", "pytest"]
            results.run(
                "pytest on the wheel",
                [*pytest, *options, *map(str, of_the_wheel)],
                "--junitxml=",
                env,
            )
        if scripts:
            options += [] if everything else ["-m", "not slow"]
            if sanitizer:
                env |= sanitizer.python_options or {}
                options += ["--capture=sys"]  # Or a report would die with its process.
            command = [sys.executable, "-m", "pytest", *options, *map(str, scripts)]
            results.run("pytest", command, "--junitxml=", env)
    return results.report()


def _holds(path: Path, pattern: str) -> bool:
    return any(path.rglob(pattern)) if path.is_dir() else path.match(pattern)


def _overlap(a: Path, b: Path) -> bool:
    return a.is_relative_to(b) or b.is_relative_to(a)


class Results:
    def __init__(self) -> None:
        self._verdicts: Counter[str] = Counter()
        self._effort: Counter[str] = Counter()  # What the tests counted, such as faults fired.

    def run(
        self, name: str, command: Sequence[str | Path], report_option: str, env: dict[str, str]
    ) -> None:
        """Runs a test program that writes a JUnit report."""
        announce(f"Running {name}")
        with tempfile.TemporaryDirectory() as scratch:
            report = Path(scratch, "report.xml")
            command = [*command, f"{report_option}{report}"]
            status = subprocess.call(command, cwd=ROOT, env=os.environ | env)
            cases = list(ElementTree.parse(report).iter("testcase")) if report.exists() else []
        verdicts = Counter(_verdict(case) for case in cases)
        ended_well = status == 0 or (name.startswith("pytest") and status == PYTEST_FOUND_NOTHING)
        if not ended_well and not verdicts["failed"]:
            print(f"{name} ended with status {status}")
            verdicts["failed"] += 1
        self._verdicts += verdicts
        for case in cases:
            for count in case.iter("property"):
                self._effort[count.attrib["name"]] += int(count.attrib["value"])

    def report(self) -> int:
        """Prints the totals, and returns the exit status."""
        for name, count in sorted(self._effort.items()):
            print(f"{count:>10,} {name}")
        passed, failed, skipped = (self._verdicts[key] for key in ("passed", "failed", "skipped"))
        print(f"{passed} passed, {failed} failed" + (f", {skipped} skipped" if skipped else ""))
        return 0 if passed and not failed else 1


def _verdict(case: ElementTree.Element) -> str:
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags or case.get("status") == "notrun" else "passed"
