"""What `./dev bench` runs."""

from collections.abc import Callable

from duckdb import DuckDBPyConnection

from bench import small_commits

# Each gets a new lake on PostgreSQL as its default database. It returns operations per second, and
# raises if the lake ends up with the wrong contents.
BENCHMARKS: dict[str, Callable[[DuckDBPyConnection], float]] = {
    "10-row commits, literal SQL": small_commits.literal,
    "10-row commits, prepared": small_commits.prepared,
}
