"""Runs one benchmark once, in a process of its own, and prints its rate.

Usage: python -m bench.worker lochan|reference BENCHMARK DATA_FOLDER < catalog string
"""

import sys
from pathlib import Path

from bench.benchmarks import BENCHMARKS
from tools.dev import hosts

if __name__ == "__main__":
    host, name, data = sys.argv[1:]
    with hosts.CONNECT[host]() as connection:
        connection.execute(hosts.attach_sql(sys.stdin.read(), Path(data)))
        print(BENCHMARKS[name](connection))
