"""Node, and the packages of the web page."""

import hashlib
import os
import subprocess
from pathlib import Path

from tools.dev.workspace import ROOT, DevError, announce, conda_env

WEB = ROOT / "web"


def node() -> Path:
    """The program. The page's packages are installed on first use, and when their list changes."""
    program = conda_env("node") / "bin/node"
    wanted = hashlib.sha256((WEB / "package-lock.json").read_bytes()).hexdigest()
    stamp = WEB / "node_modules/.complete"
    if not stamp.exists() or stamp.read_text() != wanted:
        announce("Installing the web page's packages from npm")
        if npm("ci", "--loglevel=error"):
            raise DevError("could not install the web page's packages")
        stamp.write_text(wanted)
    return program


def npm(*arguments: str) -> int:
    """Runs it in web/, and returns its exit status."""
    programs = conda_env("node") / "bin"
    env = os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.call([programs / "npm", *arguments], cwd=WEB, env=env)
