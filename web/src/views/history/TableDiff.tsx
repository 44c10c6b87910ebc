import { Equal } from "lucide-react";
import type { ReactNode } from "react";

import { useRecords, useResult } from "../../lake/queries";
import type { Cell, Column, Row } from "../../lake/result";
import { callOn, type TableName } from "../../lake/sql";
import { counted, formatCount } from "../../parts/format";
import Grid from "../../parts/Grid";
import { List } from "../../parts/layout";
import { Empty, Failed, Loaded } from "../../parts/states";

const MOST_ROWS = 10_000;
const KINDS = ["added", "removed", "changed"];

// The last column has each former value by its column's name.
function formerly(row: Row, column: Column): Cell | undefined {
  const previous = JSON.parse(row.at(-1) ?? "{}") as Record<string, Cell>;
  return Object.hasOwn(previous, column.name) ? previous[column.name] : undefined;
}

// Documentation is a comment that holds a JSON object.
function spelled(change: Cell, text: string): string {
  if (change !== "comment" || !text.startsWith("{")) return text;
  try {
    const parts = Object.entries(JSON.parse(text) as Record<string, unknown>);
    const isText = parts.every(([, part]) =>
      [part].flat().every((each) => typeof each === "string"),
    );
    return isText
      ? parts.map(([name, part]) => `${name}: ${[part].flat().join(", ")}`).join(" · ")
      : text;
  } catch {
    return text;
  }
}

// Columns go by their places, since the table may have one called `change` or `previous`.
function RowChanges({ diff }: { diff: string }): ReactNode {
  const shape = useResult(`FROM ${diff} LIMIT 0`, { isCostly: true });
  const width = shape.data?.columns.length ?? 0;
  const places = Array.from({ length: width }, (_, i) =>
    i + 1 < width ? `#${i + 1}` : `to_json(#${width})`,
  );
  const counts = useResult(
    `SELECT ${KINDS.map((kind) => `count(*) FILTER (#1 = '${kind}')`).join(", ")} FROM ${diff}`,
    { isCostly: true },
  );
  const rows = useResult(
    shape.data && `SELECT ${places.join(", ")} FROM ${diff} LIMIT ${MOST_ROWS}`,
    {
      isCostly: true,
    },
  );
  const [tally] = counts.data?.rows() ?? [];
  return (
    <Loaded query={shape.error ? shape : rows}>
      {(result) =>
        result.length === 0 ? (
          <Empty icon={Equal} title="The rows are the same" />
        ) : (
          <>
            {counts.error && <Failed error={counts.error} />}
            <Grid
              result={result}
              columnCount={width - 1}
              rowClass={([kind]) => kind ?? ""}
              formerly={formerly}
            />
            <footer className="status-bar">
              {tally &&
                KINDS.map((kind, i) => (
                  <span key={kind} className={`tally ${kind}`}>
                    {formatCount(tally[i] ?? null)} {kind}
                  </span>
                ))}
              <span className="spacer" />
              {result.length === MOST_ROWS &&
                `Only the first ${counted(MOST_ROWS, "row")} are shown.`}
            </footer>
          </>
        )
      }
    </Loaded>
  );
}

export function TableDiff({
  table,
  from,
  to,
}: {
  table: TableName;
  from: string;
  to: string;
}): ReactNode {
  const range = { from_version: from, to_version: to };
  const schema = useRecords<Record<"change" | "column_name" | "before" | "after", Cell>>(
    `FROM ${callOn("lochan_schema_diff", table, range)}`,
  );
  return (
    <Loaded query={schema}>
      {(changes) => (
        <>
          {changes.length > 0 && (
            <div className="schema-changes">
              <List
                items={changes}
                columns={[
                  {
                    title: "Change",
                    show: ({ change }) => <span className="sentence">{change}</span>,
                  },
                  { title: "Column", show: ({ column_name }) => column_name },
                  {
                    title: "Before",
                    show: ({ change, before }) =>
                      before !== null && <del>{spelled(change, before)}</del>,
                  },
                  {
                    title: "After",
                    show: ({ change, after }) =>
                      after !== null && <ins>{spelled(change, after)}</ins>,
                  },
                ]}
              />
            </div>
          )}
          <RowChanges diff={callOn("lochan_diff", table, range)} />
        </>
      )}
    </Loaded>
  );
}
