"""Runs in Spark's own Python for spark.py, and answers each line of JSON with another."""

import json
import os
import sys
import time
from typing import Any

import pyarrow
from pyspark.find_spark_home import _find_spark_home
from pyspark.sql import SparkSession


def answer(spark: Any, request: dict[str, Any]) -> object:
    for key, value in request.get("settings", {}).items():
        spark.conf.set(key, value)
    if "executors" in request:
        return spark.sparkContext._jsc.sc().getExecutorMemoryStatus().size() - 1
    if "sql" not in request:
        return None
    start = time.perf_counter()
    sql, options = request["sql"], request.get("options")
    frame = spark.read.options(**options).table(sql) if options else spark.sql(sql)
    if "file" not in request:
        rows = frame.collect()
        return [time.perf_counter() - start, rows] if request.get("timed") else rows
    table = frame.toArrow()
    with pyarrow.ipc.new_stream(request["file"], table.schema) as stream:
        stream.write_table(table)
    return None


def main() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The JVM prints there too.
    os.environ["SPARK_HOME"] = _find_spark_home()
    spark = SparkSession.builder.config(map=json.loads(sys.argv[1])).getOrCreate()
    for line in sys.stdin:
        try:
            reply = {"result": answer(spark, json.loads(line))}
        except Exception as error:
            reply = {"error": str(error)[:6000]}
        print(json.dumps(reply, default=str), file=replies, flush=True)


if __name__ == "__main__":
    main()
