import type { UseQueryResult } from "@tanstack/react-query";
import { Eye, Sprout, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";

import { type Member, type Snapshot, useCaller, useMemberAt } from "../../lake/catalog";
import { useRecords } from "../../lake/queries";
import type { Cell } from "../../lake/result";
import { call, literal, type TableName } from "../../lake/sql";
import { tableAddress, useAddress } from "../../parts/address";
import { Choice } from "../../parts/controls";
import { formatTime } from "../../parts/format";
import { Empty, Loaded } from "../../parts/states";
import { LakeDiff } from "./LakeDiff";
import { Restore } from "./Restore";
import { TableDiff } from "./TableDiff";

type Ends = Record<"id" | "previous", Cell>;

/** The id that a version has, and the last one before it that is kept. */
function useEnds(version: string): UseQueryResult<Ends[]> {
  const tagged = `SELECT snapshot_id FROM ${call("lochan_tags")} WHERE tag = ${literal(version)}`;
  return useRecords(
    `SELECT max(snapshot_id) FILTER (snapshot_id = wanted) AS id, max(snapshot_id) FILTER (snapshot_id < wanted) AS previous
     FROM ${call("ducklake_snapshots")}, (SELECT coalesce(TRY_CAST(${literal(version)} AS BIGINT), (${tagged})) AS wanted)`,
  );
}

/** `then` is the table at `to`. One that was dropped by then goes by what it was at `from`. */
function OfTable(props: {
  table: TableName;
  then: Member | undefined;
  from: string;
  to: string;
}): ReactNode {
  const { table, then, from, to } = props;
  return (
    <Loaded query={useMemberAt(table, from)}>
      {([before]) => {
        const member = then ?? before;
        if (!member) return <Empty icon={Sprout} title="Neither snapshot has it" />;
        if (member.kind === "view")
          return <Empty icon={Eye} title="A view keeps no rows to compare" />;
        return <TableDiff key={`${from} ${to}`} table={member} from={from} to={to} />;
      }}
    </Loaded>
  );
}

interface Props {
  table: TableName | undefined;
  snapshots: Snapshot[];
  /** By default, the snapshot before `to`. */
  from: string | undefined;
  to: string;
  /** With the id, which stays as it is whatever is committed meanwhile. */
  onRestore: (version: string) => void;
}

function Resolved({
  table,
  snapshots,
  from,
  to,
  previous,
  onRestore,
}: Props & { previous: Cell }): ReactNode {
  const { go } = useAddress();
  const members = useMemberAt(table, to);
  const [then] = members.data ?? [];
  const mayRestore = useCaller().data?.administersAll && (!table || then?.kind === "table");
  const snapshot = snapshots.find(({ snapshot_id }) => snapshot_id === to);
  const earlier = snapshots
    .filter(({ snapshot_id }) => Number(snapshot_id) < Number(to))
    .map(({ snapshot_id: id, snapshot_time }): [string, string] => [
      id,
      `${id} · ${formatTime(snapshot_time)}`,
    ]);
  if (from !== undefined && !earlier.some(([id]) => id === from)) earlier.push([from, from]);
  const start = from ?? previous;
  return (
    <>
      <header className="page-header about">
        <div>
          <h2>Snapshot {to}</h2>
          {snapshot?.message && <p className="text description">{snapshot.message}</p>}
          <p className="quiet">
            {snapshot &&
              [formatTime(snapshot.snapshot_time), snapshot.author].filter(Boolean).join(" · ")}
          </p>
        </div>
        {table && then && (
          <Link className="button" href={tableAddress(table, { version: to })}>
            <Eye size={14} /> See its rows
          </Link>
        )}
        {mayRestore && (
          <button onClick={() => onRestore(to)}>
            <Undo2 size={14} /> Restore…
          </button>
        )}
      </header>
      {start === null ? (
        <Empty icon={Sprout} title="No earlier snapshot is kept" />
      ) : (
        <>
          <div className="toolbar">
            Compared with
            <Choice
              label="Compared with"
              value={from ?? ""}
              options={[["", `${previous ?? "None"} · the last kept before it`], ...earlier]}
              onChange={(id) => go({ from: id || undefined, to })}
            />
          </div>
          {table ? (
            <Loaded query={members}>
              {() => <OfTable table={table} then={then} from={start} to={to} />}
            </Loaded>
          ) : (
            <LakeDiff from={start} to={to} />
          )}
        </>
      )}
    </>
  );
}

export function Comparison(props: Omit<Props, "onRestore">): ReactNode {
  const [restored, setRestored] = useState<string>();
  return (
    <section className="filling" aria-label="Comparison">
      <Loaded query={useEnds(props.to)}>
        {([ends]) =>
          ends?.id ? (
            <Resolved {...props} to={ends.id} previous={ends.previous} onRestore={setRestored} />
          ) : (
            <Empty icon={Sprout} title="There is no such snapshot">
              It may have expired.
            </Empty>
          )
        }
      </Loaded>
      {restored !== undefined && (
        <Restore table={props.table} version={restored} onClose={() => setRestored(undefined)} />
      )}
    </section>
  );
}
