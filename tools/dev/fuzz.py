"""Builds one of tests/fuzz with Clang, and runs it under ASan and UBSan."""

from pathlib import Path

from tools.dev.workspace import BUILD, ROOT, TOOLCHAIN, announce, conda_env, run

FOLDER = BUILD / "fuzz"
ROOM_OF_TARGET = {"log": "stream", "index": "search", "avro": "formats"}


def fuzz(target: str, seconds: int) -> None:
    """The corpus is kept for the next run, and an input that fails is saved beside it."""
    corpus, program = FOLDER / f"{target}_corpus", FOLDER / f"{target}_fuzzer"
    corpus.mkdir(parents=True, exist_ok=True)
    compiler = conda_env("fuzz") / "bin/clang++"
    announce("Building")
    room = ROOM_OF_TARGET[target]
    sources = [_as_one_unit("core"), _as_one_unit(room)]
    sources += [ROOT / f"tests/{room}/fuzz_{target}.cc", ROOT / f"tests/fuzz/{target}_fuzzer.cc"]
    libraries = [f"-l{name}" for name in ("crypto", "simdjson", "snappy", "xxhash", "z", "zstd")]
    run(compiler, *_flags(), *sources, *libraries, "-o", program)
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-malloc_limit_mb=64"]
    run(program, *limits, "-print_final_stats=1", f"-artifact_prefix={FOLDER}/", corpus)


def _as_one_unit(room: str) -> Path:
    unit = FOLDER / f"{room}.cc"
    files = sorted(ROOT.glob(f"src/{room}/**/*.cc"))
    unit.write_text("".join(f'#include "{file}"\n' for file in files))
    return unit


def _flags() -> list[str]:
    return [
        *("-std=c++20", "-O1", "-g"),
        *("-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"),
        *(f"-I{ROOT}/src", f"-I{ROOT}/tests", f"-idirafter{TOOLCHAIN}/include"),
        *(f"-L{TOOLCHAIN}/lib", f"-Wl,-rpath,{TOOLCHAIN}/lib"),
    ]
