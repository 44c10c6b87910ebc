"""Jars from Maven Central, fetched on first use."""

import shutil
from pathlib import Path

from tools.dev.workspace import CACHE, DevError, announce, run

FOLDER = CACHE / "jars"


def jar(group: str, name: str, version: str) -> Path:
    path = FOLDER / f"{name}-{version}.jar"
    if not path.exists():
        if not shutil.which("mvn"):
            raise DevError(f"{path.name} is fetched with Maven; install that and a JDK")
        announce(f"Fetching {path.name} (first run only)")
        run(
            *("mvn", "--batch-mode", "--quiet", f"-Dmaven.repo.local={FOLDER}/maven"),
            "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy",
            f"-Dartifact={group}:{name}:{version}",
            f"-DoutputDirectory={FOLDER}",
        )
    return path
