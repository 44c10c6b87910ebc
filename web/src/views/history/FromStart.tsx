import type { UseQueryResult } from "@tanstack/react-query";
import { Sprout } from "lucide-react";
import type { ReactNode } from "react";

import { useRecords } from "../../lake/queries";
import type { Cell } from "../../lake/result";
import { call, literal } from "../../lake/sql";
import { Empty, Loaded } from "../../parts/states";

export interface Range {
  /** By default, the last snapshot before `to` that is kept. */
  from: string | undefined;
  to: string;
}

/** Its one row has NULL if no snapshot comes before. */
function useStart({ from, to }: Range): UseQueryResult<{ start: Cell }[]> {
  const tagged = `SELECT snapshot_id FROM ${call("lochan_tags")} WHERE tag = ${literal(to)}`;
  return useRecords(
    from === undefined
      ? `SELECT max(snapshot_id) AS start FROM ${call("ducklake_snapshots")}
         WHERE snapshot_id < coalesce(TRY_CAST(${literal(to)} AS BIGINT), (${tagged}))`
      : `SELECT ${literal(from)} AS start`,
  );
}

export function FromStart(props: Range & { children: (from: string) => ReactNode }): ReactNode {
  return (
    <Loaded query={useStart(props)}>
      {([first]) =>
        first?.start ? (
          props.children(first.start)
        ) : (
          <Empty icon={Sprout} title="No earlier snapshot is kept" />
        )
      }
    </Loaded>
  );
}
