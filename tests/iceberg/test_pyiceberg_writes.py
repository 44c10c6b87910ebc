import io
import json
from pathlib import Path

import fastavro
import pyarrow
import pyarrow.parquet
import pytest
from pyiceberg.exceptions import BadRequestError, CommitFailedException
from pyiceberg.transforms import BucketTransform, MonthTransform
from pyiceberg.types import StringType

from tests.support.iceberg import CLEAN_UP, FLUSH, MERGE, REMOVE_ORPHANS, error_of, table_path

pytestmark = pytest.mark.slow


def ids(*numbers):
    return pyarrow.table({"id": pyarrow.array(numbers, pyarrow.int64())})


@pytest.mark.parametrize("lake", ["sqlite", "postgres", "mysql"], indirect=True)
def test_it_creates_appends_overwrites_deletes_and_evolves(served, catalog):
    def rows(first, end):
        return served.connection.execute(
            "SELECT range AS id, DATE '2024-01-30' + range::INT AS day, {'l': [range]} AS s,"
            f" uuid() AS key FROM range({first}, {end})"
        ).to_arrow_table()

    with catalog.create_table_transaction("main.t", rows(0, 0).schema) as creation:
        with creation.update_spec() as spec:
            spec.add_field("day", MonthTransform()).add_field("id", BucketTransform(2))
        creation.append(rows(0, 20))
    table = catalog.load_table("main.t")
    served.run("INSERT INTO t (id, day) VALUES (-1, '2024-02-02'), (-2, '2024-02-03')")
    table.refresh().delete("id = -1 or id = 3")
    before = served.snapshot()
    table.overwrite(rows(15, 25), overwrite_filter="id >= 15")
    assert served.snapshot() == before + 1
    with table.update_schema() as schema:
        schema.add_column("note", StringType()).rename_column("s", "nested").move_first("key")
    served.run("UPDATE t SET note = 'own' WHERE id = 4")
    served.run(f"{FLUSH}; {MERGE}; {CLEAN_UP}; {REMOVE_ORPHANS}")
    wanted = [-2, 0, 1, 2, *range(4, 25)]
    assert [id for (id,) in served.run("SELECT id FROM t ORDER BY id")] == wanted
    assert served.run("SELECT nested.l FROM t WHERE id = 24 AND month(day) = 2") == [([24],)]
    served.assert_same(table.refresh().scan().to_arrow(), "FROM t")
    assert served.run("FROM lochan_verify('lake', deep => true)") == []


def test_a_stale_client_loses_no_change(served, catalog):
    served.run("CREATE TABLE t AS FROM range(20) r(id); INSERT INTO t FROM range(20, 40)")
    table = catalog.load_table("main.t")
    table.transaction().set_properties({"commit.retry.num-retries": "0"}).commit_transaction()
    served.run(MERGE)  # The current snapshot keeps its id, and has other files.
    with pytest.raises(CommitFailedException):
        table.delete("id = 1")
    table.append(ids(100))
    served.run("DELETE FROM t WHERE id = 2")
    with pytest.raises(CommitFailedException):
        table.delete("id = 1")
    assert served.run("SELECT count(*) FROM t") == [(40,)]


class Forger:
    """Commits what PyIceberg has prepared, after a change to its files."""

    def __init__(self, served, catalog):
        served.run("CREATE TABLE t (id BIGINT NOT NULL); INSERT INTO t FROM range(20)")
        self.served = served
        transaction = catalog.load_table("main.t").transaction()
        transaction.append(ids(100, 101).cast(pyarrow.schema([("id", pyarrow.int64(), False)])))
        self.updates = [json.loads(update.model_dump_json()) for update in transaction._updates]
        self.list = Path(self.updates[0]["snapshot"]["manifest-list"].removeprefix("file://"))
        self.manifest = Path(self.read(self.list)[1][0]["manifest_path"].removeprefix("file://"))
        self.data = Path(
            self.read(self.manifest)[1][0]["data_file"]["file_path"].removeprefix("file://")
        )

    @staticmethod
    def read(path):
        reader = fastavro.reader(io.BytesIO(path.read_bytes()))
        return reader, list(reader)

    def rewrite(self, path, change, codec="deflate"):
        reader, records = self.read(path)
        change(records)
        with path.open("wb") as file:
            fastavro.writer(file, json.loads(reader.metadata["avro.schema"]), records, codec)
        if path == self.manifest:
            self.relist()

    def relist(self):
        size = self.manifest.stat().st_size
        self.rewrite(self.list, lambda files: files[0].update(manifest_length=size))

    def describe_file(self, **fields):
        self.rewrite(self.manifest, lambda entries: entries[0]["data_file"].update(fields))

    def write_data(self, *columns):
        """Each is a field id, a type and two values."""
        fields = [
            pyarrow.field(f"c{n}", kind, metadata={"PARQUET:field_id": str(n)} if n else None)
            for n, kind, _ in columns
        ]
        rows = pyarrow.table([values for *_, values in columns], pyarrow.schema(fields))
        pyarrow.parquet.write_table(rows, self.data)

    def link_data(self):
        self.data.unlink()
        self.data.symlink_to(self.served.run("SELECT data_file FROM list_files('t')")[0][0])

    def commit(self):
        return self.served.call("POST", table_path("t"), {"updates": self.updates})


LONG = pyarrow.int64()
FORGERIES = {
    "cut short": lambda f: (f.manifest.write_bytes(f.manifest.read_bytes()[:-20]), f.relist()),
    "its list says": lambda f: f.manifest.write_bytes(f.manifest.read_bytes() + b"x"),
    "not an Avro file": lambda f: f.list.write_bytes(b"PAR1"),
    "is missing": lambda f: f.manifest.unlink(),
    "xz": lambda f: f.rewrite(f.manifest, lambda _: None, "xz"),
    'the manifest "': lambda f: f.rewrite(f.list, lambda files: files.append(files[0])),
    "adds": lambda f: f.rewrite(f.manifest, lambda entries: entries.append(entries[0])),
    "status": lambda f: f.rewrite(f.manifest, lambda entries: entries[0].update(status=9)),
    "record_count": lambda f: f.describe_file(record_count=-1),
    "has 2 rows": lambda f: f.describe_file(record_count=3),
    "equality deletes": lambda f: f.describe_file(content=2),
    "a path and a position": lambda f: f.describe_file(content=1),
    "format ORC": lambda f: f.describe_file(file_format="ORC"),
    "must lie in": lambda f: f.describe_file(
        file_path=f.served.run("SELECT data_file FROM list_files('t')")[0][0]
    ),
    "such a file": Forger.link_data,
    "whole, unencrypted Parquet": lambda f: f.data.write_bytes(b"PAR1"),
    "Cannot add": lambda f: f.data.unlink(),
    "NOT NULL": lambda f: f.write_data((1, LONG, [1, None])),
    "the field ids": lambda f: f.write_data((None, LONG, [1, 2])),
    "the types": lambda f: f.write_data((1, pyarrow.string(), ["1", "2"])),
    "ids and": lambda f: f.write_data((1, LONG, [1, 2]), (2147483540, LONG, [0, 0])),
}


@pytest.mark.parametrize("message", FORGERIES)
def test_a_bad_file_gets_a_typed_error_and_commits_nothing(served, catalog, message):
    forger = Forger(served, catalog)
    before = served.snapshot()
    FORGERIES[message](forger)
    reply = forger.commit()
    assert error_of(reply)[0] == 400, reply.body
    assert message in reply.json()["error"]["message"]
    assert served.snapshot() == before


def test_a_commit_that_comes_twice_applies_once_and_a_file_joins_once(served, catalog):
    forger = Forger(served, catalog)
    assert forger.commit().status == 200
    served.run("INSERT INTO t VALUES (-1)")
    assert forger.commit().status == 200
    assert served.run("SELECT count(*) FROM t") == [(23,)]
    served.run("DELETE FROM t")
    table = catalog.load_table("main.t")
    tasks = table.scan(snapshot_id=forger.updates[0]["snapshot"]["snapshot-id"]).plan_files()
    [file] = [task.file for task in tasks if "from_iceberg" in task.file.file_path]
    again = table.transaction()
    with again.update_snapshot().fast_append() as append:
        append.append_data_file(file)
    with pytest.raises(BadRequestError, match="takes no file twice"):
        again.commit_transaction()
    assert forger.data.exists()


def test_an_independent_avro_reader_takes_what_is_served(served):
    served.run("CREATE TABLE t (price DECIMAL(9, 2)); ALTER TABLE t SET PARTITIONED BY (price)")
    served.run("INSERT INTO t SELECT -1.28 FROM range(20); DELETE FROM t WHERE rowid = 1")
    [*_, snapshot] = served.metadata("t")["snapshots"]
    _, manifests = Forger.read(Path(snapshot["manifest-list"].removeprefix("file://")))
    assert sorted(file["content"] for file in manifests) == [0, 1]
    for file in manifests:
        reader, [entry] = Forger.read(Path(file["manifest_path"].removeprefix("file://")))
        assert reader.metadata["content"] == ["data", "deletes"][file["content"]]
        assert [str(value) for value in entry["data_file"]["partition"].values()] == ["-1.28"]
