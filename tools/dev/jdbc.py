"""The real Flight SQL driver for Java, fetched on first use."""

import shutil
from pathlib import Path

from tools.dev.workspace import CACHE, DevError, announce, run

JDBC_VERSION = "18.3.0"
FOLDER = CACHE / "jdbc"


def driver() -> Path:
    jar = FOLDER / f"flight-sql-jdbc-driver-{JDBC_VERSION}.jar"
    if not shutil.which("java") or not (jar.exists() or shutil.which("mvn")):
        raise DevError("the JDBC tests need a JDK, 17 or later, and Maven")
    if not jar.exists():
        announce(f"Fetching {jar.name} (first run only)")
        run(
            *("mvn", "--batch-mode", "--quiet", f"-Dmaven.repo.local={FOLDER}/maven"),
            "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy",
            f"-Dartifact=org.apache.arrow:flight-sql-jdbc-driver:{JDBC_VERSION}",
            f"-DoutputDirectory={FOLDER}",
        )
    return jar
