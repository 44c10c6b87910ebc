"""A real Spark on loopback, with Iceberg's runtime, for tests and benchmarks."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path
from typing import Any, Self

from tools.dev import maven
from tools.dev.workspace import ROOT, conda_env

ICEBERG_VERSION = "1.12.0"
# Two processes of one core and 1 GiB each.
TWO_EXECUTORS = "local-cluster[2,1,1024]"


class SparkError(Exception):
    """A statement failed in Spark."""


def install() -> tuple[Path, Path]:
    """Spark's environment and Iceberg's jar."""
    runtime = maven.jar("org.apache.iceberg", "iceberg-spark-runtime-4.1_2.13", ICEBERG_VERSION)
    return conda_env("spark"), runtime


class Spark:
    def __init__(self, folder: Path) -> None:
        prefix, runtime = install()
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._catalogs = 0
        settings = {
            "spark.master": TWO_EXECUTORS,
            "spark.driver.extraClassPath": runtime,
            "spark.executor.extraClassPath": runtime,
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.master.rest.enabled": "false",
            "spark.local.dir": folder,
            "spark.sql.extensions": "org.apache.iceberg.spark.extensions."
            "IcebergSparkSessionExtensions",
            "spark.sql.session.timeZone": "UTC",
            "spark.sql.shuffle.partitions": 2,
            "spark.scheduler.minRegisteredResourcesRatio": 1,
        }
        env = {
            "PATH": f"{prefix}/bin:/usr/bin:/bin",
            "HOME": str(folder),
            "JAVA_HOME": str(prefix / "lib/jvm"),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "localhost",
            "SPARK_SCALA_VERSION": "2.13",
            "TZ": "UTC",
            "LANG": "C.UTF-8",
        }
        script = ROOT / "tools/dev/spark_driver.py"
        with (folder / "spark.log").open("w") as log:
            self._process = subprocess.Popen(
                [prefix / "bin/python", "-I", script, json.dumps(settings, default=str)],
                cwd=folder,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._process, contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def send(self, **request: object) -> None:
        """As spark_driver.py takes it. `receive` gives the outcomes in order."""
        print(json.dumps(request), file=self._process.stdin, flush=True)

    def receive(self) -> Any:
        assert self._process.stdout
        if not (line := self._process.stdout.readline()):
            raise EOFError(f"Spark has ended: {(self._folder / 'spark.log').read_text()[-3000:]}")
        reply = json.loads(line)
        if "error" in reply:
            raise SparkError(reply["error"])
        return reply["result"]

    def ask(self, **request: object) -> Any:
        self.send(**request)
        return self.receive()

    def sql(self, sql: str) -> list[tuple[Any, ...]]:
        """Values that JSON lacks come as text."""
        return [tuple(row) for row in self.ask(sql=sql)]

    def to_file(self, sql: str, **options: object) -> Path:
        """An Arrow stream. With options, `sql` is the name of a table to read so."""
        path = self._folder / "result.arrow"
        self.ask(sql=sql, options=options, file=str(path))
        return path

    def use_catalog(self, **options: object) -> str:
        """Makes a new Iceberg catalog the default one, and gives its name."""
        self._catalogs += 1
        name = f"catalog{self._catalogs}"
        key = f"spark.sql.catalog.{name}"
        settings = {key: "org.apache.iceberg.spark.SparkCatalog", f"{key}.cache-enabled": "false"}
        self.ask(settings=settings | {f"{key}.{n}": str(value) for n, value in options.items()})
        self.sql(f"USE {name}")
        return name
