import { Workflow } from "lucide-react";
import { type ReactNode, useMemo } from "react";

import { type Member, useMembers } from "../../lake/catalog";
import { useRecords } from "../../lake/queries";
import { callOn, type TableName } from "../../lake/sql";
import { useAddress } from "../../parts/address";
import { Choice, Toggle } from "../../parts/controls";
import { formatCount } from "../../parts/format";
import { Empty, Loaded, Notice } from "../../parts/states";
import { Canvas } from "./Canvas";
import { arrowsOf, type Flow } from "./graph";

// Laying out and drawing more would hold the page up.
const MOST_OF_TABLES = 300;
const MOST_OF_COLUMNS = 1_500;

const DIRECTIONS = [
  ["both", "Both ways"],
  ["upstream", "Where it comes from"],
  ["downstream", "What depends on it"],
] as const;
const STEPS = [
  ["", "Any distance"],
  ["1", "1 step"],
  ["2", "2 steps"],
  ["3", "3 steps"],
] as const;

function Graph({ flows, members }: { flows: Flow[]; members: Member[] }): ReactNode {
  const { of: box, column } = useAddress().parameters;
  const { arrows, byName, isCut } = useMemo(() => {
    const byName = new Map(members.map((member) => [`${member.schema}.${member.name}`, member]));
    const ofTables = flows.filter((flow) => flow.source_column === null);
    const between = (flow: Flow) => JSON.stringify([flow.source, flow.target]);
    const pairs = new Set(ofTables.slice(0, MOST_OF_TABLES).map(between));
    const shown = flows
      .filter((flow) => pairs.has(between(flow)))
      .slice(0, MOST_OF_TABLES + MOST_OF_COLUMNS);
    return {
      byName,
      arrows: arrowsOf(shown, (name) => byName.has(name)),
      isCut: shown.length < flows.length,
    };
  }, [flows, members]);
  if (flows.length === 0) {
    return (
      <Empty icon={Workflow} title="No lineage is recorded">
        Imports, views and statements such as <code>CREATE TABLE AS</code> record what they read.
        Tables that you may not read are left out.
      </Empty>
    );
  }
  const chosen = box === undefined || column === undefined ? undefined : { box, column };
  return (
    <>
      {isCut && (
        <Notice tone="warning">
          <strong>This is a part of the graph,</strong> which has {formatCount(flows.length)}{" "}
          arrows. Open one table’s lineage, or choose fewer steps.
        </Notice>
      )}
      <Canvas key={JSON.stringify(arrows)} arrows={arrows} members={byName} chosen={chosen} />
    </>
  );
}

/** Around a table, or of the whole lake. */
export default function Lineage({ table }: { table: TableName | undefined }): ReactNode {
  const { parameters, go } = useAddress();
  const { direction = "both", steps = "" } = parameters;
  const hasColumns = parameters.columns !== undefined;
  const listing = (by_column: boolean) =>
    `SELECT * EXCLUDE (source_snapshot, snapshot_id, note)
     FROM ${callOn("lochan_lineage", table, { direction, steps: steps || undefined, by_column })}`;
  const flows = useRecords<Flow>(
    `FROM (${listing(false)}${hasColumns ? ` UNION ALL ${listing(true)}` : ""})
     ORDER BY source_column IS NOT NULL, abs(distance), target, target_column, source, source_column`,
  );
  const members = useMembers();
  return (
    <>
      <div className="toolbar">
        <span className="joined">
          <Toggle
            on={!hasColumns}
            onChange={() => go({ columns: undefined, of: undefined, column: undefined })}
          >
            Tables
          </Toggle>
          <Toggle on={hasColumns} onChange={() => go({ columns: "1" })}>
            Columns
          </Toggle>
        </span>
        {table && (
          <>
            <Choice
              label="Direction"
              value={direction}
              options={DIRECTIONS}
              onChange={(way) => go({ direction: way })}
            />
            <Choice
              label="Distance"
              value={steps}
              options={STEPS}
              onChange={(far) => go({ steps: far || undefined })}
            />
          </>
        )}
        <span className="spacer" />
        <span className="quiet">
          {hasColumns ? "Choose a column to follow it." : "Choose a table to put it in the centre."}
        </span>
      </div>
      <Loaded query={members}>
        {(all) => <Loaded query={flows}>{(found) => <Graph flows={found} members={all} />}</Loaded>}
      </Loaded>
    </>
  );
}
