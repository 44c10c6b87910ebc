import { ScanSearch } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import { useRecords } from "../../lake/queries";
import type { Cell } from "../../lake/result";
import { call, callOn, type TableName } from "../../lake/sql";
import { editorAddress } from "../../parts/address";
import { formatBytes, formatCount, formatShare, formatTime } from "../../parts/format";
import { List } from "../../parts/layout";
import { Empty, Loaded } from "../../parts/states";

type Index = Record<
  "column_name" | "kind" | "exact" | "files" | "files_indexed" | "coverage" | "size_bytes",
  string
> &
  Record<"since" | "until", Cell>;

function rangeOf({ since, until }: Index): string {
  const ends = [since && `from ${formatTime(since)}`, until && `until ${formatTime(until)}`];
  return ends.filter(Boolean).join(" ") || "All rows";
}

export function Indexes({ table }: { table: TableName }): ReactNode {
  const indexes = useRecords<Index>(`FROM ${callOn("lochan_indexes", table)}`);
  const create = call("lochan_create_index", [table.name, "COLUMN"], {
    schema: table.schema,
    kind: "text",
  });
  return (
    <Loaded query={indexes}>
      {(all) =>
        all.length === 0 ? (
          <Empty icon={ScanSearch} title="It has no search index">
            One lets a query for an id or a phrase skip nearly all of the table.{" "}
            <Link href={editorAddress(`CALL ${create};`)}>Create one in SQL</Link>
          </Empty>
        ) : (
          <div className="scrolling">
            <List
              items={all}
              columns={[
                { title: "Column", show: (index) => <b>{index.column_name}</b> },
                {
                  title: "Kind",
                  show: (index) => index.kind + (index.exact === "true" ? ", exact" : ""),
                },
                { title: "Range", show: rangeOf },
                {
                  title: "Coverage",
                  show: ({ coverage }) => (
                    <>
                      <meter value={coverage} /> {formatShare(Number(coverage))}
                    </>
                  ),
                },
                {
                  title: "Files indexed",
                  show: (index) =>
                    `${formatCount(index.files_indexed)} of ${formatCount(index.files)}`,
                  isNumber: true,
                },
                { title: "Size", show: (index) => formatBytes(index.size_bytes), isNumber: true },
              ]}
            />
            <p className="quiet">
              Files that are not yet indexed are scanned.{" "}
              <Link href={editorAddress(`CALL ${callOn("lochan_refresh_indexes", table)};`)}>
                Refresh in SQL
              </Link>
            </p>
          </div>
        )
      }
    </Loaded>
  );
}
