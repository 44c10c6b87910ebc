"""Writes Delta logs by hand, for what delta-rs cannot write."""

import json
import struct
import uuid
import zlib
from urllib.parse import quote

Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
FEATURES = ["columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "v2Checkpoint"]


def field(name, kind, stored=None, number=None, **said):
    if stored:
        said |= {"delta.columnMapping.physicalName": stored, "delta.columnMapping.id": number}
    return {"name": name, "type": kind, "nullable": True, "metadata": said}


def fields(*parts):
    return {"type": "struct", "fields": list(parts)}


def array(element):
    return {"type": "array", "elementType": element, "containsNull": True}


def protocol(*more, version=3):
    named = {"readerFeatures": [*FEATURES, *more], "writerFeatures": [*FEATURES, *more]}
    return {"protocol": {"minReaderVersion": version, "minWriterVersion": 7, **named}}


def metadata(*columns, partition_by=(), table_id="table", **settings):
    return {
        "metaData": {
            "id": table_id,
            "format": {"provider": "parquet"},
            "schemaString": json.dumps(fields(*columns)),
            "partitionColumns": list(partition_by),
            "configuration": {f"delta.{k.replace('_', '.')}": v for k, v in settings.items()},
        }
    }


def remove(action):
    return {"remove": {k: v for k, v in action["add"].items() if k in ("path", "deletionVector")}}


def z85(data):
    words = struct.unpack(f">{(len(data) + 3) // 4}I", data + bytes(-len(data) % 4))
    return "".join(Z85[word // 85**power % 85] for word in words for power in range(4, -1, -1))


def bitmap(rows):
    """With its magic number. A run of 65,536 rows may have at most 4,096 of them."""
    containers = {}
    for row in sorted(rows):
        containers.setdefault(row >> 16, []).append(row & 0xFFFF)
    head, offsets, body = struct.pack("<II", 12346, len(containers)), b"", b""
    for key, lows in containers.items():
        head += struct.pack("<HH", key, len(lows) - 1)
        offsets += struct.pack("<I", 8 + 8 * len(containers) + len(body))
        body += struct.pack(f"<{len(lows)}H", *lows)
    return struct.pack("<IQI", 1681511377, 1, 0) + head + offsets + body


class Log:
    def __init__(self, run, folder):
        self.run, self.folder, self.version = run, folder, -1
        (folder / "_delta_log").mkdir(parents=True)

    def __str__(self):
        return str(self.folder)

    def scan(self, options=""):
        return f"lochan_delta_scan('{self.folder}'{options and ', ' + options})"

    def path(self, version, ending="json"):
        return self.folder / f"_delta_log/{version:020}.{ending}"

    def commit(self, *actions):
        self.version += 1
        self.path(self.version).write_text("".join(json.dumps(one) + "\n" for one in actions))

    def add(self, query, partition=None, *, name=None, stats=None, options=""):
        """Writes a data file, and gives its action. `stats` are said beside its count."""
        name = name or f"part-{uuid.uuid4()}.parquet"
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        [(rows,)] = self.run(
            f"COPY ({query}) TO '{file}' (FORMAT parquet {options and ', ' + options})"
        )
        action = {
            "path": quote(name, safe="/="),
            "size": file.stat().st_size,
            "modificationTime": 1,
        }
        if stats is not False:
            action["stats"] = json.dumps({"numRecords": int(rows)} | (stats or {}))
        return {"add": action | {"partitionValues": partition or {}, "dataChange": True}}

    def without(self, action, rows, storage="u"):
        """The action, with a vector of those rows."""
        body = bitmap(rows)
        vector = {"storageType": storage, "sizeInBytes": len(body), "cardinality": len(rows)}
        if storage == "i":
            vector["pathOrInlineDv"] = z85(body)
        else:
            name = uuid.uuid4()
            file = self.folder / f"ab/deletion_vector_{name}.bin"
            file.parent.mkdir(exist_ok=True)
            frames = [
                struct.pack(f">I{len(b)}sI", len(b), b, zlib.crc32(b)) for b in (bitmap([0]), body)
            ]
            file.write_bytes(b"\x01" + b"".join(frames))
            place = file.as_uri() if storage == "p" else "ab" + z85(name.bytes)
            vector |= {"pathOrInlineDv": place, "offset": 1 + len(frames[0])}
        return {"add": action["add"] | {"deletionVector": vector}}

    def write_parquet(self, file, actions):
        """As a checkpoint has them."""
        texts = "MAP(VARCHAR, VARCHAR)"
        columns = {
            "add": f"STRUCT(path VARCHAR, size BIGINT, partitionValues {texts}, stats VARCHAR,"
            ' deletionVector STRUCT(storageType VARCHAR, pathOrInlineDv VARCHAR, "offset" INT,'
            " sizeInBytes INT, cardinality BIGINT), stats_parsed STRUCT(numRecords BIGINT,"
            " minValues STRUCT(id BIGINT), maxValues STRUCT(id BIGINT)))",
            "remove": "STRUCT(path VARCHAR)",
            "metaData": "STRUCT(id VARCHAR, schemaString VARCHAR, partitionColumns VARCHAR[],"
            f" configuration {texts})",
            "protocol": "STRUCT(minReaderVersion INT, readerFeatures VARCHAR[])",
            "sidecar": "STRUCT(path VARCHAR)",
        }
        file.parent.mkdir(exist_ok=True)
        lines = self.folder / "actions.tmp"
        lines.write_text("\n".join(map(json.dumps, actions)))
        self.run(
            f"COPY (FROM read_json('{lines}', columns = {columns})) TO '{file}' (FORMAT parquet)"
        )


def ids(first, end):
    return f"SELECT range AS id FROM range({first}, {end})"


def differences(run, left, right):
    return run(
        f"(FROM {left} EXCEPT ALL FROM {right}) UNION ALL (FROM {right} EXCEPT ALL FROM {left})"
    )
