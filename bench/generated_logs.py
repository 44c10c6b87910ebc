"""A data node's log, of any length. Its ids never repeat, so its dictionary keeps growing."""

from tools.dev.hosts import quote

# The real HDFS logs have a new block in every 11.7 lines, and Parquet shrinks them 30 times.
LINES_IN_BLOCK = 11
REAL_COMPRESSION = 30.4
FIRST_BLOCK = 1_074_000_000

_NODE = "INFO org.apache.hadoop.hdfs.server.datanode.DataNode"
_DISK = "INFO org.apache.hadoop.hdfs.server.datanode.fsdataset.impl.FsDatasetAsyncDiskService"
_POOL = "BP-108841162-10.10.34.11-1440074360971"
_FOLDER = f"/opt/hdfs/data/current/{_POOL}/current/finalized"
_LINES = (
    f"{_NODE}: Receiving {_POOL}:{{new}} src: /{{peer}} dest: /10.10.34.20:50010",
    f"{_NODE}.clienttrace: src: /{{peer}}, dest: /10.10.34.20:50010, bytes: {{bytes}}, op:"
    " HDFS_WRITE, cliID: DFSClient_NONMAPREDUCE_{client}_110, offset: 0, srvID:"
    f" 8414aed5-c683-4906-83f1-716399c64f8f, blockid: {_POOL}:{{new}}, duration: {{nanos}}",
    f"{_NODE}: PacketResponder: {_POOL}:{{new}}, type=HAS_DOWNSTREAM_IN_PIPELINE terminating",
    f"{_DISK}: Scheduling {{old}} file {_FOLDER} for deletion",
    f"{_DISK}: Deleted {_POOL} {{old}} file {_FOLDER}",
    "INFO org.apache.hadoop.ipc.Client: Retrying connect to server:"
    " mesos-master-1/10.10.34.11:9000."
    " Already tried {tries} time(s); retry policy is RetryUpToMaximumCountWithFixedSleep("
    "maxRetries=10, sleepTime=1000 MILLISECONDS)",
    "WARN org.apache.hadoop.hdfs.server.datanode.DataNode: IOException in offerService",
    "java.net.ConnectException: Call From mesos-slave-{tries}/10.10.34.20 to mesos-master-1:9000"
    " failed on connection exception: Connection refused",
    "\tat org.apache.hadoop.hdfs.server.datanode.BPServiceActor.offerService"
    "(BPServiceActor.java:653)",
    "\tat org.apache.hadoop.ipc.Client$Connection.setupIOstreams(Client.java:707)",
    "\tat sun.reflect.GeneratedConstructorAccessor{tries}.newInstance(Unknown Source)",
)


def _block_sql(number: str) -> str:
    return f"'blk_', {FIRST_BLOCK} + {number}, '_', 500000 + {number}"


def client_sql(block: object) -> str:
    """A random number, which eight blocks share."""
    return f"hash({block}::BIGINT // 8) % 2000000000"


_VALUES = {
    "new": _block_sql("block"),
    "old": _block_sql("greatest(block - 1 - (luck % 2000)::BIGINT, 0)"),
    "peer": "'10.10.34.', 11 + luck % 30, ':', 32768 + (luck >> 8) % 28000",
    "bytes": "(luck >> 16) % 100000",
    "client": client_sql("block"),
    "nanos": "(luck >> 32) % 9000000",
    "tries": "hash(line) % 10",
}


def _line_sql(template: str) -> str:
    parts = [part.partition("}") for part in template.split("{")]
    rest = (f"{_VALUES[name]}, {quote(text)}" for name, _, text in parts[1:])
    return f"concat({', '.join([quote(parts[0][0]), *rest])})"


def lines_sql(first: int, end: int) -> str:
    cases = " ".join(f"WHEN {n} THEN {_line_sql(line)}" for n, line in enumerate(_LINES))
    return (
        "SELECT TIMESTAMP '2016-07-26' + to_milliseconds(line * 100 + (hash(line) % 100)::BIGINT)"
        f" AS ts, CASE line % {LINES_IN_BLOCK} {cases} END AS body FROM (SELECT range AS line,"
        f" range // {LINES_IN_BLOCK} AS block, hash(block) AS luck FROM range({first}, {end}))"
    )
