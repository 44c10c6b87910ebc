import { Eye, History as HistoryIcon, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";

import { type Snapshot, useCaller, useLog } from "../../lake/catalog";
import type { TableName } from "../../lake/sql";
import { tableAddress, useAddress } from "../../parts/address";
import { Choice } from "../../parts/controls";
import { formatTime } from "../../parts/format";
import { Empty, Loaded } from "../../parts/states";
import { LakeDiff } from "./LakeDiff";
import { Restore } from "./Restore";
import { TableDiff } from "./TableDiff";
import { Timeline } from "./Timeline";

const PAGE = 100;

interface Props {
  table: TableName | undefined;
  isView?: boolean;
}

function Comparison(
  props: Props & { snapshots: Snapshot[]; from: string | undefined; to: string },
): ReactNode {
  const { table, isView, snapshots, from, to } = props;
  const { go } = useAddress();
  const mayRestore = useCaller().data?.administersAll && !isView;
  const [isRestoring, setRestoring] = useState(false);
  const snapshot = snapshots.find(({ snapshot_id }) => snapshot_id === to);
  const earlier = snapshots
    .filter(({ snapshot_id }) => Number(snapshot_id) < Number(to))
    .map(({ snapshot_id: id, snapshot_time }): [string, string] => [
      id,
      `${id} · ${formatTime(snapshot_time)}`,
    ]);
  if (from !== undefined && !earlier.some(([id]) => id === from)) earlier.push([from, from]);
  return (
    <section className="filling" aria-label="Comparison">
      <header className="page-header about">
        <div>
          <h2>Snapshot {to}</h2>
          {snapshot?.message && <p className="text description">{snapshot.message}</p>}
          <p className="quiet">
            {snapshot &&
              [formatTime(snapshot.snapshot_time), snapshot.author].filter(Boolean).join(" · ")}
          </p>
        </div>
        {table && (
          <Link className="button" href={tableAddress(table, { version: to })}>
            <Eye size={14} /> See its rows
          </Link>
        )}
        {mayRestore && (
          <button onClick={() => setRestoring(true)}>
            <Undo2 size={14} /> Restore…
          </button>
        )}
      </header>
      {!isView && (
        <div className="toolbar">
          Compared with
          <Choice
            label="Compared with"
            value={from ?? ""}
            options={[["", "The snapshot before"], ...earlier]}
            onChange={(id) => go({ from: id || undefined, to })}
          />
        </div>
      )}
      {isView ? (
        <Empty icon={Eye} title="A view keeps no rows to compare" />
      ) : table ? (
        <TableDiff table={table} from={from} to={to} />
      ) : (
        <LakeDiff from={from} to={to} />
      )}
      {isRestoring && <Restore table={table} version={to} onClose={() => setRestoring(false)} />}
    </section>
  );
}

/** Of a table, or of the whole lake. */
export default function History({ table, isView }: Props): ReactNode {
  const { parameters, changed } = useAddress();
  const [most, setMost] = useState(PAGE);
  const log = useLog(table, most);
  return (
    <Loaded query={log}>
      {(snapshots) => {
        const { from, to = snapshots[0]?.snapshot_id } = parameters;
        if (to === undefined)
          return <Empty icon={HistoryIcon} title="No snapshot that changed it is kept" />;
        return (
          <div className="split">
            <div className="scrolling">
              <Timeline
                snapshots={snapshots}
                current={to}
                after={from}
                addressOf={(id) => changed({ from: undefined, to: id })}
              />
              {snapshots.length >= most && (
                <button onClick={() => setMost(most * 3)}>Show older</button>
              )}
            </div>
            <Comparison table={table} isView={isView} snapshots={snapshots} from={from} to={to} />
          </div>
        );
      }}
    </Loaded>
  );
}
