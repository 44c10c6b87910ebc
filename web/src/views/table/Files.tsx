import { FileX } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import { useRecords, useResult } from "../../lake/queries";
import { type Cell, listOf } from "../../lake/result";
import { call, callOn, type TableName } from "../../lake/sql";
import { editorAddress, useAddress } from "../../parts/address";
import { Toggle } from "../../parts/controls";
import { counted, formatBytes, formatCount } from "../../parts/format";
import Grid from "../../parts/Grid";
import { Facts } from "../../parts/layout";
import { Empty, Incomplete, Loaded, Notice } from "../../parts/states";

type Statistics = Record<
  | "files"
  | "size_bytes"
  | "average_file_bytes"
  | "partitions"
  | "deleted_rows"
  | "inlined_rows"
  | "advice",
  Cell
>;

const LISTINGS = {
  files: {
    titles: ["File", "Partition", "Stored rows", "Deleted rows", "Bytes", "Since snapshot", "Path"],
    sql: (
      files: string,
    ) => `SELECT parse_filename(path), coalesce("partition", ''), stored_rows, deleted_rows,
      size_bytes, snapshot_id, path FROM ${files}`,
  },
  partitions: {
    titles: ["Partition", "Files", "Stored rows", "Bytes"],
    sql: (
      files: string,
    ) => `SELECT coalesce("partition", 'In no partition'), count(*), sum(stored_rows),
      sum(size_bytes) FROM ${files} GROUP BY "partition" ORDER BY "partition"`,
  },
};

function Advice({ table, advice }: { table: TableName; advice: string }): ReactNode {
  const [, remedy = "", reason = advice] = /^(.*?): (.*)/.exec(advice) ?? [];
  const sql =
    remedy === "maintain"
      ? call("lochan_maintain", [], { dry_run: true })
      : callOn("lochan_recluster", table, { dry_run: true });
  return (
    <Notice>
      <strong className="sentence">{remedy}:</strong> {reason}.{" "}
      <Link href={editorAddress(`-- Without dry_run, it does the work.\nCALL ${sql};`)}>
        Open a dry run
      </Link>
    </Notice>
  );
}

function Upkeep({ table }: { table: TableName }): ReactNode {
  const [statistics] =
    useRecords<Statistics>(
      `SELECT * REPLACE (to_json(advice) AS advice) FROM ${callOn("lochan_file_stats", table)}`,
    ).data ?? [];
  if (!statistics) return null;
  const advice = listOf(statistics.advice);
  return (
    <div className="upkeep">
      <Facts
        as="tiles"
        facts={{
          Files: formatCount(statistics.files),
          Size: formatBytes(statistics.size_bytes),
          "Average file": formatBytes(statistics.average_file_bytes),
          Partitions: formatCount(statistics.partitions),
          "Deleted rows": formatCount(statistics.deleted_rows),
          "Inlined rows": formatCount(statistics.inlined_rows),
        }}
      />
      {advice.map((text) => (
        <Advice key={text} table={table} advice={text} />
      ))}
      {advice.length === 0 && <Notice>It needs no upkeep.</Notice>}
    </div>
  );
}

export default function Files({
  table,
  version,
}: {
  table: TableName;
  version: string | undefined;
}): ReactNode {
  const { parameters, go } = useAddress();
  const by = parameters.by === "partitions" ? "partitions" : "files";
  const listing = useResult(LISTINGS[by].sql(callOn("lochan_data_files", table, { version })), {
    isCostly: true,
  });
  return (
    <>
      {version === undefined && <Upkeep table={table} />}
      <div className="toolbar">
        <span className="joined">
          <Toggle on={by === "files"} onChange={() => go({ by: undefined })}>
            By file
          </Toggle>
          <Toggle on={by === "partitions"} onChange={() => go({ by: "partitions" })}>
            By partition
          </Toggle>
        </span>
        <span className="quiet">
          {listing.data && by === "files" && counted(listing.data.length, "file")}
        </span>
      </div>
      <Loaded query={listing}>
        {(result) =>
          result.length === 0 ? (
            <Empty icon={FileX} title="It has no files">
              Small writes stay in the catalog until they are flushed.
            </Empty>
          ) : (
            <>
              <Incomplete results={[result]} />
              <Grid key={by} result={result} titles={LISTINGS[by].titles} />
            </>
          )
        }
      </Loaded>
    </>
  );
}
