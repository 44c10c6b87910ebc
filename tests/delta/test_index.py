"""The search index, on a Delta table where it lies."""

import duckdb
import pytest

from tests.support.delta import field, metadata, protocol, remove
from tests.support.search import GROUP_ROWS, account, groups_read, index_files, rows_sql


def schema(body="body", trace="trace"):
    columns = [field("id", "long", "id", 1), field(body, "string", "body", 2)]
    columns += [field(trace, "string", "trace", 3), field("p", "string", "p", 4)]
    return metadata(*columns, partition_by=["p"], columnMapping_mode="name")


def test_it_follows_the_table(run, log, lake):
    def add(first):
        return log.add(rows_sql(first, first + 10_240), options=f"ROW_GROUP_SIZE {GROUP_ROWS}")

    def find(condition, options=""):
        query = f"SELECT id FROM {log.scan(options)} WHERE {condition} ORDER BY id"
        return [id for (id,) in run(query)], groups_read(run, query)

    files = [add(0), add(10_240)]
    log.commit(protocol(), schema(), files[0], log.without(files[1], [5]))
    create = f"CALL lochan_create_index('lake', '{log}', {{}}, format => 'delta')"
    run(create.format("'body'") + ";" + create.format("'trace', kind => 'key'"))
    assert find("body ILIKE '%W15000X%' OR trace = md5('7')") == ([7, 15000], 2)
    assert find("body LIKE '%w10245x%'") == ([], 1)

    log.commit(remove(log.without(files[1], [5])), files[1], schema("trace", "body"), add(30_000))
    assert find("trace LIKE '%w10245x%' OR trace LIKE '%w30001x%'") == ([10245, 30001], 1)
    assert find("contains(body, md5('7'))") == ([7], None)
    assert find("body LIKE '%w9x%'", "version => 0") == ([9], 1)
    assert account(run, f"FROM {log.scan()} WHERE body = md5('7')")["Files Not Narrowed"] == "1"
    run("CALL lochan_maintain('lake')")
    listed = "SELECT table_name, column_name, kind, files_indexed FROM lochan_indexes('lake')"
    assert run(listed) == [
        (f"delta:{log}/", "trace", "text", 3),
        (f"delta:{log}/", "body", "key", 3),
    ]
    with pytest.raises(duckdb.Error, match='partitioned by "p"'):
        run(create.format("'p'"))
    for column in ("body", "trace"):
        run(f"CALL lochan_drop_index('lake', '{log}', '{column}', format => 'delta')")
    assert index_files(lake) == []
