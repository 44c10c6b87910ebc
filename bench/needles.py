"""The search index: its size, how fast it is built, and what it saves."""

import contextlib
import random
import statistics
from collections.abc import Iterator
from pathlib import Path

from bench import clickhouse, generated_logs
from bench.answers import expect
from bench.lakes import Lake
from bench.otlp_logs import LOGS, needing_logs
from bench.relay import relay
from bench.results import LOCHAN, TIME, Figure, at_most, faster_than_peer, over, under, within
from bench.run import Metrics, Run
from bench.session import Rows, peak_megabytes, query, timed
from bench.worker import Worker
from tools.dev import hosts, minio

SCAN = "DuckDB's scan"
LAYOUT = (
    "CALL ducklake_set_option('lake', 'parquet_compression', 'zstd');"
    " CALL ducklake_set_option('lake', 'parquet_row_group_size', 16384)"
)
STAMP_BYTES = 24  # A line's time and its end, as text.
NEEDLES = 9


def _value(worker: Worker, sql: str) -> float:
    return float(worker.call(query, sql)[0][0])


def _build(
    run: Run, attach_sql: str, raw_bytes: float, detail: str, *, is_judged: bool = True
) -> None:
    """In a new process, on one thread."""
    with run.worker(LOCHAN) as worker:
        worker.call(query, f"{attach_sql}; SET threads = 1")
        milliseconds, _ = worker.call(timed, "CALL lochan_create_index('lake', 'logs', 'body')")
        peak = worker.call(peak_megabytes)
        size, parquet = worker.call(
            query, "SELECT size_bytes, indexed_bytes FROM lochan_indexes('lake')"
        )[0]
    for name, unit, value, target in [
        ("share of the text", "%", 100 * size / raw_bytes, at_most(1)),
        ("share of the Parquet", "%", 100 * size / parquet, at_most(20)),
        ("build on one core", "MB/s", raw_bytes / milliseconds / 1000, over(100)),
        ("build's peak memory", "MB", peak, under(1000)),
    ]:
        run.report(
            f"{detail}, {name}", unit, [Figure(LOCHAN, [value])], target if is_judged else None
        )


@needing_logs
def real_logs(run: Run) -> None:
    def lines(files: Path) -> str:
        return (
            f"read_csv('{files}', columns = {{'line': 'VARCHAR'}}, delim = chr(1), quote = '',"
            " escape = '', header = false, auto_detect = false, strict_mode = false)"
        )

    def untimed(files: str) -> str:
        return f"SELECT NULL::TIMESTAMP AS ts, line AS body FROM {lines(LOGS.parent / files)}"

    hdfs = (
        "SELECT try_strptime(line[:23], '%Y-%m-%d %H:%M:%S,%g') AS ts,"
        f" if(ts IS NULL, line, line[25:]) AS body FROM {lines(LOGS / '*.zst')}"
    )
    traced = "body || ' trace=' || md5(row_number() OVER ()::VARCHAR)"
    sources = {
        "HDFS": hdfs,
        "Apache": untimed("elastic-examples/apache_logs.zst"),
        "auth.log": untimed("elastic-examples/auth.log.zst"),
        "16 small samples": untimed("loghub-2k/*.log"),
        "HDFS with an id on every line": f"SELECT ts, {traced} AS body FROM ({hdfs})",
    }
    for name, rows in sources.items():
        with run.lake() as lake:
            with run.attached(LOCHAN, lake) as worker:
                worker.call(query, f"{LAYOUT}; CREATE TABLE logs AS {rows}")
                raw = _value(
                    worker,
                    f"SELECT sum(strlen(body) + if(ts IS NULL, 1, {STAMP_BYTES} + 1)) FROM logs",
                )
            _build(run, lake.attach_sql, raw, name, is_judged=name == "HDFS")


def keys(run: Run) -> None:
    count = run.size(20_000_000, 200_000)
    with run.lake() as lake, run.attached(LOCHAN, lake) as worker:
        spans = f"SELECT range AS n, md5(range::VARCHAR) AS id FROM range({count})"
        worker.call(query, f"{LAYOUT}; CREATE TABLE spans AS {spans}")
        worker.call(query, "CALL lochan_create_index('lake', 'spans', 'id', kind => 'key')")
        size = _value(worker, "SELECT size_bytes FROM lochan_indexes('lake')")
        run.report("size", "bytes a key", [Figure(LOCHAN, [size / count])], at_most(3))
        numbers = random.Random(1)

        def measure(side: str) -> Metrics:
            number = numbers.randrange(count)
            worker.call(query, f"SET lochan_use_indexes = {side == LOCHAN}")
            milliseconds, rows = worker.call(
                timed, f"SELECT n FROM spans WHERE id = md5('{number}')"
            )
            expect("the key's row", rows, [(number,)])
            return {"time": milliseconds}

        sides = [LOCHAN, SCAN]
        run.report("one key", TIME, run.take_turns(measure, sides).figures("time", sides))


def _search(
    run: Run, attach_sql: str, files: str, needles: dict[str, list[str]], place: str
) -> None:
    """Each side has a new process, and DuckDB keeps no file's bytes from one query to the next."""
    answers: dict[str, Rows] = {}
    is_remote = files.startswith("s3:")

    def measure(side: str) -> Metrics:
        source = "logs" if side == LOCHAN else f"read_parquet('{files}')"
        with run.worker(LOCHAN) as worker:

            def time_of(columns: str, needle: str) -> float:
                sql = f"SELECT {columns} FROM {source} WHERE contains(body, '{needle}')"
                milliseconds, rows = worker.call(timed, sql)
                expect(
                    f"the rows of {needle}", sorted(rows), answers.setdefault(needle, sorted(rows))
                )
                expect(f"that {needle} is there", bool(rows), True)
                return milliseconds

            worker.call(
                query, f"{attach_sql}; SET enable_external_file_cache = false; DESCRIBE logs"
            )
            metrics = {}
            for kind, some in needles.items():
                columns = "count(*)" if kind.startswith("common") else "ts, body"
                is_slow = side == SCAN or kind.startswith("common")
                if is_slow and is_remote and kind not in {"first id", "common word"}:
                    continue
                metrics[kind] = statistics.median(
                    time_of(columns, one) for one in some[: 1 if is_slow else None]
                )
            return metrics

    sides = [LOCHAN, SCAN]
    samples = run.take_turns(measure, sides, rounds=1 if is_remote else None)
    for kind in needles:
        ours, scan = samples.figures(kind, sides)
        if not ours.samples and not ours.error:
            continue
        target = within(1.1) if kind.startswith("common") else faster_than_peer(50)
        run.report(
            f"{place}, {kind}",
            TIME,
            [ours, scan if scan.samples else samples.figure(SCAN, "first id")],
            target,
        )


@contextlib.contextmanager
def _in_a_slow_store(run: Run, lake: Lake) -> Iterator[tuple[str, str]]:
    """Gives the SQL that attaches a copy of the lake, and the pattern of its files."""
    data, catalog = f"s3://{minio.BUCKET}/logs/", f"sqlite:{lake.folder}/copy.sqlite"
    with minio.server() as store, relay(int(store.endpoint.split(":")[1]), 20_000) as slow:
        prepare = f"{hosts.load_httpfs_sql()}; SET http_proxy = ''; {store.secret_sql()}"
        with run.attached(LOCHAN, lake) as worker:
            worker.call(
                query, f"{prepare}; CALL lochan_backup('lake', '{catalog}', data_path => '{data}')"
            )
        prepare = prepare.replace(store.endpoint, f"127.0.0.1:{slow.port}")
        yield f"{prepare}; ATTACH 'ducklake:{catalog}' AS lake; USE lake", f"{data}**/*.parquet"


def _beside_clickhouse(
    run: Run, lake: Lake, files: str, raw_bytes: float, tokens: list[str]
) -> None:
    with run.worker(clickhouse.PEER) as theirs, run.attached(LOCHAN, lake) as ours:
        made = theirs.call(clickhouse.load, lake.folder / "clickhouse", files)
        times: dict[str, list[float]] = {LOCHAN: [], clickhouse.PEER: []}
        for token in tokens:
            milliseconds, rows = ours.call(timed, f"FROM logs WHERE contains(body, '_{token}_')")
            their_milliseconds, count = theirs.call(clickhouse.find, token)
            expect("the rows that both found", len(rows), count)
            times[LOCHAN].append(milliseconds)
            times[clickhouse.PEER].append(their_milliseconds)
        size = _value(ours, "SELECT size_bytes FROM lochan_indexes('lake')")
    run.report("a whole token", TIME, [Figure(side, values) for side, values in times.items()])
    sizes = [Figure(LOCHAN, [size / 1e6]), Figure(clickhouse.PEER, [made["index"] / 1e6])]
    run.report("size of the index", "MB", sizes)
    run.report("its build", "MB/s", [Figure(clickhouse.PEER, [raw_bytes / made["seconds"] / 1e6])])


def haystack(run: Run) -> None:
    lines_in_file = run.size(2_000_000, 100_000)
    lines = run.size(30, 3) * lines_in_file
    draw = random.Random(1)
    blocks = [
        str(generated_logs.FIRST_BLOCK + draw.randrange(lines // generated_logs.LINES_IN_BLOCK))
        for _ in range(3 * NEEDLES)
    ]
    needles = {
        "first id": [f"blk_{blocks[0]}"],
        "an id": [f"blk_{block}" for block in blocks[1:NEEDLES]],
        "the last 7 digits of an id": [block[3:] for block in blocks[NEEDLES : 2 * NEEDLES]],
        "common word": ["Receiving"],
        "common number": ["50010"],
    }
    with run.lake() as lake:
        with run.attached(LOCHAN, lake) as worker:
            worker.call(query, f"{LAYOUT}; CREATE TABLE logs AS {generated_logs.lines_sql(0, 0)}")
            for first in range(0, lines, lines_in_file):
                worker.call(
                    query,
                    f"INSERT INTO logs {generated_logs.lines_sql(first, first + lines_in_file)}",
                )
            raw = _value(worker, f"SELECT sum(strlen(body) + {STAMP_BYTES} + 1) FROM logs")
            clients = (
                generated_logs.client_sql(int(n) - generated_logs.FIRST_BLOCK) for n in blocks
            )
            needles["the last 7 digits of a random number"] = [
                str(worker.call(query, f"SELECT {sql}")[0][0])[-7:] for sql in clients
            ][:NEEDLES]
            parquet = _value(worker, "SELECT size_bytes FROM lochan_status('lake')")
        run.report("text", "GB", [Figure(LOCHAN, [raw / 1e9])], None if run.quick else over(10))
        run.report(
            "text over Parquet",
            "times",
            [Figure(LOCHAN, [raw / parquet])],
            at_most(generated_logs.REAL_COMPRESSION),
        )
        with _in_a_slow_store(run, lake) as (attach_sql, files):
            _build(run, attach_sql, raw, "MinIO +20 ms")
            _search(run, attach_sql, files, needles, "MinIO +20 ms")
        files = f"{lake.data}/main/logs/*.parquet"
        _build(run, lake.attach_sql, raw, "local")
        _search(run, lake.attach_sql, files, needles, "local")
        _beside_clickhouse(run, lake, files, raw, blocks[2 * NEEDLES :])
