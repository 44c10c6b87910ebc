import json
import signal
import subprocess

import pytest

from tools.dev.workspace import PROGRAM


class Program:
    """Runs build/bin/lochan in a scratch folder, by default on the lake `lake` there."""

    def __init__(self, folder):
        self.folder = folder
        # Called in the child. A shell's background jobs inherit an ignored SIGINT.
        self.before_start = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)

    def start(self, *arguments, **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        return subprocess.Popen(
            [PROGRAM, *arguments], cwd=self.folder, preexec_fn=self.before_start, **streams
        )

    def run(self, *arguments, stdin=b""):
        process = self.start(*arguments, stdin=subprocess.PIPE)
        stdout, stderr = (output.decode() for output in process.communicate(stdin))
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def ok(self, *arguments, stdin=b""):
        """Standard output of a run that must succeed and say nothing else."""
        done = self.run(*arguments, stdin=stdin)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def error(self, *arguments, stdin=b""):
        """The one line of a run that must fail."""
        done = self.run(*arguments, stdin=stdin)
        assert done.returncode in (1, 2), done
        assert done.stderr.startswith("lochan: ")
        assert done.stderr.count("\n") == 1, done.stderr
        return done.stderr

    def rows(self, sql, lake="lake"):
        return [tuple(row.values()) for row in json.loads(self.ok("sql", lake, sql, "-f", "json"))]

    def types(self, table):
        return dict(self.rows(f"SELECT column_name, column_type FROM (DESCRIBE {table})"))

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name


@pytest.fixture
def lochan(tmp_path):
    return Program(tmp_path)
