"""The real Flight SQL driver for Java, fetched on first use."""

import shutil
from pathlib import Path

from tools.dev import maven
from tools.dev.workspace import DevError

JDBC_VERSION = "18.3.0"


def driver() -> Path:
    if not shutil.which("java"):
        raise DevError("the JDBC tests need a JDK, 17 or later, and Maven")
    return maven.jar("org.apache.arrow", "flight-sql-jdbc-driver", JDBC_VERSION)
