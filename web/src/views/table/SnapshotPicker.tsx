import { type ReactNode, useState } from "react";

import { useLog } from "../../lake/catalog";
import { listOf } from "../../lake/result";
import type { TableName } from "../../lake/sql";
import { useAddress } from "../../parts/address";
import { Choice } from "../../parts/controls";
import { Dialog } from "../../parts/Dialog";
import { formatTime } from "../../parts/format";

const LISTED = 50;
// No version is spelled like either, since each option of one starts with @.
const LATEST = "latest";
const OTHER = "other";

export function SnapshotPicker({ table }: { table: TableName }): ReactNode {
  const { parameters, go } = useAddress();
  const { version } = parameters;
  const [typed, setTyped] = useState<string>();
  const listed = (useLog(table, LISTED).data ?? []).map((snapshot): [string, string] => {
    const what = snapshot.message ?? listOf(snapshot.changes).join(", ");
    const { snapshot_id, snapshot_time } = snapshot;
    return [
      `@${snapshot_id}`,
      `${snapshot_id} · ${formatTime(snapshot_time)} · ${what.slice(0, 60)}`,
    ];
  });
  const value = version === undefined ? LATEST : `@${version}`;
  if (version !== undefined && !listed.some(([id]) => id === value))
    listed.unshift([value, version]);
  return (
    <div className={version === undefined ? "picker" : "picker past"}>
      <span>Snapshot</span>
      <Choice
        label="Snapshot"
        value={value}
        options={[[LATEST, "Latest"], ...listed, [OTHER, "Another id, or a tag…"]]}
        onChange={(choice) => {
          if (choice === OTHER) setTyped("");
          else go({ version: choice === LATEST ? undefined : choice.slice(1), sort: undefined });
        }}
      />
      {typed !== undefined && (
        <Dialog title="Go to a snapshot" onClose={() => setTyped(undefined)}>
          <form
            onSubmit={(event) => {
              event.preventDefault();
              go({ version: typed.trim(), sort: undefined });
              setTyped(undefined);
            }}
          >
            <label>
              Its id or tag
              <input required value={typed} onChange={(event) => setTyped(event.target.value)} />
            </label>
            <footer>
              <button className="primary">Go</button>
            </footer>
          </form>
        </Dialog>
      )}
    </div>
  );
}
