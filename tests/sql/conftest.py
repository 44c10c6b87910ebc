"""Makes each .test file here a test on each catalog, in a new lake that is attached as `lake`.

A script may use {CATALOG} (as in ATTACH 'ducklake:{CATALOG}'), {CATALOG_KIND} (sqlite, postgres,
mysql or duckdb), {DATA_PATH} and {TEST_DIR}. On SQLite it runs once more with every file in a
summary, as if its tables were very large, and {SUMMARIZED} is then True. The optimizer gets no
variant or geometry statistics from summaries.
"""

import types

import pytest

from tests.support.sqllogic import Script
from tools.dev import hosts


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".test":
        return SqlFile.from_parent(parent, path=file_path)
    return None


class SqlFile(pytest.Module):
    """Poses as a module with test functions, so that they can have fixtures."""

    def _getobj(self):
        @pytest.mark.parametrize("lake", ["sqlite"], indirect=True)
        def test_summarized(lake, tmp_path):
            test_script(lake, tmp_path, "SET lochan_files_per_summary = 1")

        def test_script(lake, tmp_path, settings=""):
            connection = hosts.connect_lochan()
            connection.execute(settings)
            connection.execute(lake.attach_sql)
            variables = {
                "CATALOG": lake.catalog,
                "CATALOG_KIND": lake.kind,
                "DATA_PATH": lake.data_path,
                "TEST_DIR": tmp_path,
                "SUMMARIZED": bool(settings),
            }
            try:
                Script(self.nodeid, self.path.read_text(), connection).run(variables)
            except AssertionError as failure:
                # The script's line says more than the runner's traceback would.
                raise pytest.fail.Exception(str(failure), pytrace=False) from None

        module = types.ModuleType(self.path.stem)
        module.test_script = test_script
        module.test_summarized = test_summarized
        return module
