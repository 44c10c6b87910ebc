"""Formatters and linters. All of them run, so that one pass shows every finding."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.dev import build, installed, web
from tools.dev.workspace import BUILD, ROOT, TOOLCHAIN, announce, conda_env

SOURCE_FOLDERS = ("bench", "examples", "include", "python", "src", "tests", "tools")
SHELL_SCRIPTS = ("dev", ".ci/run", "tools/make-env")


def lint(paths: list[Path], *, fix: bool) -> int:
    """Checks the files under `paths`, or all of them, and returns the exit status."""
    tools = conda_env("lint") / "bin"
    files = _files(paths)
    cpp = [file for file in files if file.suffix in {".cc", ".h"}]
    python = [file for file in files if file.suffix == ".py"]
    typed = [file for file in python if "tests" not in file.parts]
    # These run beside the wheel's dependencies, which the toolchain does not have.
    of_the_wheel = [
        file
        for file in typed
        if file.is_relative_to("python") or file == Path("bench/arrow_reader.py")
    ]
    typed = [file for file in typed if file not in of_the_wheel]
    shell = [file for file in files if str(file) in SHELL_SCRIPTS]

    checks = [
        (["clang-format", *(["-i"] if fix else ["--dry-run", "--Werror"])], cpp),
        (["shellcheck"], shell),
        (["ruff", "format", *([] if fix else ["--check"])], python),
        (["ruff", "check", *(["--fix"] if fix else [])], python),
        (["mypy", "--strict", f"--python-executable={sys.executable}"], typed),
    ]
    if of_the_wheel:
        checks += [
            (["mypy", "--strict", f"--python-executable={installed.python()}"], of_the_wheel)
        ]
    failed = []
    for (tool, *options), inputs in checks:
        if inputs:
            announce(" ".join([tool, *options[:1]]))
            if subprocess.call([tools / tool, *options, *inputs], cwd=ROOT):
                failed.append(tool)
    if not paths or any(path.resolve().is_relative_to(web.WEB) for path in paths):
        announce("prettier" if fix else "prettier, eslint and tsc")
        web.node()
        if web.npm("run", "--silent", "format" if fix else "lint"):
            failed.append("web")
    sources = [file for file in cpp if file.suffix == ".cc" and file.parts[0] != "tools"]
    if sources and not fix and not _tidy(tools, sources if paths else None):
        failed.append("clang-tidy")

    if failed:
        print(f"Lint failed: {', '.join(failed)}. `./dev lint --fix` mends the formatting.")
    else:
        print("Formatted; `./dev lint` also runs clang-tidy." if fix else "Lint passed.")
    return 1 if failed else 0


def _files(paths: list[Path]) -> list[Path]:
    files = [file for folder in SOURCE_FOLDERS for file in (ROOT / folder).rglob("*")]
    files += [ROOT / script for script in SHELL_SCRIPTS]
    within = [path.resolve() for path in paths] or [ROOT]
    return sorted({f.relative_to(ROOT) for f in files if any(map(f.is_relative_to, within))})


def _tidy(tools: Path, sources: list[Path] | None) -> bool:
    """Checks `sources` one by one, or else everything in unity batches, which is much quicker."""
    announce("clang-tidy")
    folder = BUILD / "lint"
    # Clang cannot read GCC's precompiled headers.
    build.configure(
        folder, LOCHAN_UNITY="OFF" if sources else "ON", CMAKE_DISABLE_PRECOMPILE_HEADERS="ON"
    )
    subprocess.run(["ninja", "-C", folder, "build.ninja"], stdout=subprocess.DEVNULL, check=True)
    if not sources:
        compiled = json.loads((folder / "compile_commands.json").read_text())
        sources = [Path(entry["file"]).relative_to(ROOT, walk_up=True) for entry in compiled]
    # What conda's GCC knows without being told.
    implied = [
        f"--sysroot={TOOLCHAIN}/x86_64-conda-linux-gnu/sysroot",
        f"--gcc-toolchain={TOOLCHAIN}",
        f"-idirafter{TOOLCHAIN}/include",
    ]
    command = [f"{tools}/clang-tidy", "--quiet", f"-p={folder}", "--config-file=.clang-tidy"]
    command += [f"--extra-arg={flag}" for flag in [*implied, "-Wno-unknown-warning-option"]]

    def check(source: Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([*command, source], cwd=ROOT, capture_output=True, text=True)

    clean = True
    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        for index, result in enumerate(pool.map(check, sources)):
            print(f"[{index + 1}/{len(sources)}] {sources[index]}", flush=True)
            if result.returncode:
                print(result.stdout or result.stderr, flush=True)
                clean = False
    return clean
