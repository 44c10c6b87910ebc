import type { ReactNode } from "react";

import { useResult } from "../../lake/queries";
import { type Cell, listOf } from "../../lake/result";
import { counted, formatBytes } from "../../parts/format";
import { Chips } from "../../parts/layout";

export interface TableFacts {
  kind: string;
  /** Without hot rows, and NULL where counting would take a scan. */
  row_count: Cell;
  size_bytes: Cell;
  description: Cell;
  owner: Cell;
  tags: Cell;
  partitioned_by: Cell;
  sorted_by: Cell;
}

/** `rows` is the table in SQL. They are counted when the preview is read, so that the two agree. */
export function About({ facts, rows }: { facts: TableFacts; rows: string }): ReactNode {
  const { data } = useResult(
    facts.row_count === null ? undefined : `SELECT count(*) FROM ${rows}`,
    { isCostly: true },
  );
  const count = data?.rows()[0]?.[0];
  const parts = [
    facts.kind === "view" && "View",
    count && `${data.gaps.length > 0 ? "At least " : ""}${counted(count, "row")}`,
    Number(facts.size_bytes) > 0 && formatBytes(facts.size_bytes),
    facts.partitioned_by && `partitioned by ${facts.partitioned_by}`,
    facts.sorted_by && `sorted by ${facts.sorted_by}`,
    facts.owner && `owned by ${facts.owner}`,
  ];
  return (
    <>
      {facts.description && <p className="text description">{facts.description}</p>}
      <p className="quiet">
        {parts.filter(Boolean).join(" · ")}&nbsp;
        <Chips texts={listOf(facts.tags)} />
      </p>
    </>
  );
}
