"""What `./dev bench` runs, by name. The names give the full sizes."""

from collections.abc import Callable
from functools import partial

from bench import (
    append,
    bulk,
    cluster,
    connected_writers,
    delta,
    flight,
    history,
    iceberg,
    ingest,
    many_tables,
    many_writers,
    merge_memory,
    needles,
    one_writer,
    page,
    point_query,
    steward,
    streaming,
    untidy_tables,
)
from bench.lakes import Catalog
from bench.run import Run
from bench.writer import Method

BENCHMARKS: dict[str, Callable[[Run], None]] = {
    **{
        f"one writer, {method}, {catalog}": partial(
            one_writer.one_writer, method=method, catalog=catalog
        )
        for catalog in Catalog
        for method in Method
    },
    **{
        f"8 writers, {method}, {catalog}": partial(
            many_writers.eight_writers, method=method, catalog=catalog
        )
        for catalog in Catalog
        for method in many_writers.TARGETS
    },
    **{
        f"append API, 64 threads, {catalog}": partial(append.append_threads, catalog=catalog)
        for catalog in Catalog
    },
    **{
        f"point query, 200,000 files, {catalog}": partial(point_query.point_query, catalog=catalog)
        for catalog in (Catalog.POSTGRES, Catalog.SQLITE)
    },
    "point query, 2,000,000 files": point_query.growth,
    "attach and list 1,000 tables": many_tables.attach_and_list,
    "bulk": bulk.write_and_scan,
    "100,000 inlined rows": untidy_tables.inlined_rows,
    "10% deleted rows": untidy_tables.deleted_rows,
    "merge of 10,000 files": merge_memory.merge_small_files,
    "import CSV": partial(steward.import_file, extension="csv", rows=74_000_000),
    "import JSON": partial(steward.import_file, extension="json", rows=5_000_000),
    "search of 10,000 tables": steward.search,
    "index of real logs": needles.real_logs,
    "index of 20,000,000 keys": needles.keys,
    "index of 10 GB of logs": needles.haystack,
    "Delta, 20,000,000 rows": delta.scan,
    "Delta, 10,000 files": delta.many_files,
    "Iceberg, loading a table of 100,000 files": iceberg.loads,
    "Iceberg, Spark scans 20,000,000 rows": iceberg.spark_scan,
    "Python, Arrow batches": streaming.stream_out,
    "OTLP logs, full speed": ingest.throughput,
    "OTLP logs, acknowledgements at half load": ingest.latency,
    "OTLP logs, memory over 30 minutes": ingest.memory,
    "OTLP logs, beside a heavy query": ingest.beside_a_query,
    "cluster, full speed": cluster.throughput,
    "cluster, acknowledgements at 25,000 records/s": cluster.latency,
    "cluster, after its owner stalls": cluster.failover,
    "Flight SQL, one result": flight.stream_out,
    "Flight SQL, 100 clients": flight.many_clients,
    "the page, first screen of 10,000 tables": page.first_screen,
    "the page, a result of 1,000,000 rows": page.large_result,
    "snapshots": history.long_history,
    "200 connected writers": connected_writers.connected_writers,
    "a reference writer beside eight": many_writers.reference_among_writers,
    "writer memory": append.writer_memory,
}
