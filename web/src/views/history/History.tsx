import { History as HistoryIcon } from "lucide-react";
import { type ReactNode, useState } from "react";

import { useLog } from "../../lake/catalog";
import type { TableName } from "../../lake/sql";
import { useAddress } from "../../parts/address";
import { Empty, Loaded } from "../../parts/states";
import { Comparison } from "./Comparison";
import { Timeline } from "./Timeline";

const PAGE = 100;

/** Of a table, or of the whole lake. */
export default function History({ table }: { table: TableName | undefined }): ReactNode {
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
            <Comparison table={table} snapshots={snapshots} from={from} to={to} />
          </div>
        );
      }}
    </Loaded>
  );
}
