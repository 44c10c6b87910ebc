import type { ReactNode } from "react";

import { callOn, type TableName } from "../../lake/sql";
import { useAddress } from "../../parts/address";
import { ChangeDialog } from "../../parts/Dialog";
import { Notice } from "../../parts/states";

export function Restore(props: {
  table: TableName | undefined;
  version: string;
  onClose: () => void;
}): ReactNode {
  const { table, version, onClose } = props;
  const { go } = useAddress();
  return (
    <ChangeDialog
      title={`Restore ${table ? `${table.schema}.${table.name}` : "the whole lake"} to snapshot ${version}?`}
      action="Restore"
      isDangerous
      sqlOf={(field) =>
        `CALL ${callOn("lochan_restore", table, { version, follow_renames: table && true, message: field("message") || undefined })}`
      }
      onDone={() => {
        onClose();
        go({ from: undefined, to: undefined });
      }}
      onClose={onClose}
    >
      <p>
        This makes a new snapshot, in which {table ? "the table is as it was" : "all is as it was"}.
        History stays, so another restore can undo it.
      </p>
      {!table && (
        <>
          <Notice tone="warning">
            Every table changes, and those that were made since are dropped.
          </Notice>
          <label>
            Type {version} to confirm
            <input required pattern={version.replaceAll(/[^\w\s]/g, ".")} autoComplete="off" />
          </label>
        </>
      )}
      <label>
        Message
        <input name="message" placeholder={`Restored snapshot ${version}`} autoComplete="off" />
      </label>
    </ChangeDialog>
  );
}
