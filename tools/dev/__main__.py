"""Builds, tests and tries Lochan. The toolchain is installed into the user's cache on first use."""

import argparse
import signal
import sys
from pathlib import Path

from tools.dev import bench, build, demo, fuzz, lint, package, sanitizers, test
from tools.dev.workspace import DevError


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    command = commands.add_parser("demo", help="build, then load, query and time-travel real data")
    command.add_argument("file", nargs="?", type=Path, help="your own CSV, JSON or Parquet file")
    command.add_argument("--lake", type=Path, help="a new folder to use, not build/demo-lake")

    command = commands.add_parser("test", help="build, then run the tests")
    command.add_argument("paths", nargs="*", type=Path, help="folders or files of tests")
    command.add_argument("--all", action="store_true", help="also those that fetch packages")
    command.add_argument("--long", action="store_true", help="every fault, and far more seeds")
    command.add_argument(
        "--sanitize", choices=sanitizers.BY_NAME, help="under ASan and UBSan, or under TSan"
    )
    command.add_argument("-k", dest="keyword", help="only tests with this in their name")

    command = commands.add_parser("build", help="build file by file, for quick rebuilds")
    command.add_argument("targets", nargs="*", help="such as product, lochan_core or core_test")
    command.add_argument("--unity", action="store_true", help="in batches, for a quick first build")

    command = commands.add_parser("package", help="make the wheel and the archive, in build/dist")
    command.add_argument(
        "--tree", type=Path, help="only install the archive's files, in this folder"
    )

    command = commands.add_parser("lint", help="check formatting, and run the linters")
    command.add_argument("paths", nargs="*", type=Path, help="only these folders or files")
    command.add_argument("--fix", action="store_true", help="reformat, and skip clang-tidy")

    command = commands.add_parser("bench", help="measure Lochan beside its peers")
    command.add_argument(
        "-k", dest="keyword", default="", help="only those with this in their name"
    )
    command.add_argument("--rounds", type=int, help="the median is shown (default: 3; quick: 1)")
    command.add_argument(
        "--quick", action="store_true", help="at small sizes, to see that it works"
    )

    command = commands.add_parser("fuzz", help="feed one of our formats to libFuzzer")
    command.add_argument("target", nargs="?", choices=fuzz.ROOM_OF_TARGET, default="log")
    command.add_argument("--seconds", type=int, default=60, help="how long (default: 60)")

    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    match arguments.command:
        case "demo":
            demo.demo(arguments.file, arguments.lake)
        case "test":
            return test.test(
                arguments.paths,
                everything=arguments.all,
                long=arguments.long,
                keyword=arguments.keyword,
                sanitizer=sanitizers.BY_NAME.get(arguments.sanitize),
            )
        case "build":
            build.build(*arguments.targets, unity=arguments.unity)
        case "package" if arguments.tree:
            package.make_tree(arguments.tree.resolve())
        case "package":
            package.package()
        case "bench":
            return bench.bench(arguments.keyword, arguments.rounds, quick=arguments.quick)
        case "fuzz":
            fuzz.fuzz(arguments.target, arguments.seconds)
        case "lint":
            return lint.lint(arguments.paths, fix=arguments.fix)
    return 0


if __name__ == "__main__":
    # Unwind on termination too, so that a server we started is stopped.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(main())
    except DevError as error:
        sys.exit(f"dev: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
