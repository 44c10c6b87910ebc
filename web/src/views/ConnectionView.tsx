import type { ReactNode } from "react";

import { type Status, STATUS_SQL, useCaller } from "../lake/catalog";
import { useRecords } from "../lake/queries";
import type { Cell } from "../lake/result";
import { call } from "../lake/sql";
import { counted, DASH, formatBytes, formatCount, formatTime } from "../parts/format";
import { Facts, List, PageHeader, Section } from "../parts/layout";
import { Loaded, Notice } from "../parts/states";

const LIVE = { everyMs: 5_000 };

type Node = Record<
  "node" | "address" | "state" | "zone" | "rf" | "drained_through" | "undrained_rows" | "problem",
  Cell
>;
type Watermark = Record<
  "dataset" | "tenant" | "watermark" | "drained_through" | "total_rows" | "hot_rows" | "missing",
  Cell
>;
type Loss = Record<"node" | "lost_from" | "lost_until" | "reason", Cell>;

const withProblem = (text: ReactNode, problem: Cell) => (
  <>
    {text}
    {problem && <div className="incomplete">{problem}</div>}
  </>
);

function CatalogAndStorage(): ReactNode {
  const [settings] =
    useRecords<{ extension_version: string }>(`FROM ${call("ducklake_settings")}`).data ?? [];
  return (
    <Loaded query={useRecords<Status>(STATUS_SQL)}>
      {([status]) =>
        status && (
          <div className="side-by-side">
            <Section title="Catalog">
              <Facts
                as="list"
                facts={{
                  Database: <code className="text">{status.catalog}</code>,
                  Format: `DuckLake ${status.format_version ?? ""}`,
                  Program: settings ? `Lochan ${settings.extension_version}` : DASH,
                  "Latest snapshot": `${status.snapshot_id}, at ${formatTime(status.snapshot_time)}`,
                  "Snapshots expire": status.expire_older_than
                    ? `After ${status.expire_older_than}`
                    : "Not by any option of the lake",
                }}
              />
            </Section>
            <Section title="Storage">
              <Facts
                as="list"
                facts={{
                  "Data path": <code className="text">{status.data_path}</code>,
                  Encrypted: status.encrypted === "true" ? "Yes" : "No",
                  "In use": `${formatBytes(status.size_bytes)} in ${counted(status.files, "file")}`,
                  "Only in history": formatBytes(status.history_bytes),
                  "Awaiting cleanup": `${counted(status.files_awaiting_cleanup, "file")}, kept for ${status.delete_older_than}`,
                }}
              />
            </Section>
          </div>
        )
      }
    </Loaded>
  );
}

function Nodes(): ReactNode {
  const nodes = useRecords<Node>(
    `SELECT node, n.address, coalesce(c.state, n.state) AS state, c.zone, c.rf, n.drained_through, c.undrained_rows,
       coalesce(c.problem, n.problem) AS problem
     FROM ${call("lochan_stream_nodes")} n LEFT JOIN ${call("lochan_cluster_status")} c USING (node) ORDER BY node`,
    LIVE,
  );
  const losses = useRecords<Loss>(`FROM ${call("lochan_stream_losses")}`).data ?? [];
  const stateOf = ({ state, problem }: Node) =>
    withProblem(
      <span className={`state ${problem ? "bad" : state === "running" ? "good" : ""}`}>
        {state}
      </span>,
      problem,
    );
  return (
    <Section title="Nodes">
      <Loaded query={nodes}>
        {(all) =>
          all.length === 0 ? (
            <Notice>
              No server has taken streams for this lake. <code>lochan serve</code> starts one.
            </Notice>
          ) : (
            <List
              items={all}
              columns={[
                { title: "Node", show: ({ node }) => <code>{node}</code> },
                { title: "Address", show: ({ address }) => address },
                { title: "State", show: stateOf },
                {
                  title: "Cluster",
                  show: ({ zone, rf }) =>
                    rf ? `${zone ?? ""}, ${counted(rf, "copy", "copies")}` : "Alone",
                },
                { title: "Drained through", show: (node) => formatTime(node.drained_through) },
                {
                  title: "Undrained rows",
                  show: (node) => formatCount(node.undrained_rows),
                  isNumber: true,
                },
              ]}
            />
          )
        }
      </Loaded>
      {losses.map((loss, i) => (
        <Notice key={i} tone="warning">
          Rows that reached {loss.node}{" "}
          {loss.lost_from && `after ${formatTime(loss.lost_from)} and `}before{" "}
          {formatTime(loss.lost_until)} were declared lost{loss.reason && `: ${loss.reason}`}.
        </Notice>
      ))}
    </Section>
  );
}

function Watermarks(): ReactNode {
  return (
    <Section title="Watermarks">
      <Loaded query={useRecords<Watermark>(`FROM ${call("lochan_freshness")}`, LIVE)}>
        {(all) =>
          all.length === 0 ? (
            <Notice>There are no streams.</Notice>
          ) : (
            <List
              items={all}
              columns={[
                {
                  title: "Dataset",
                  show: (mark) => withProblem(<b>{mark.dataset}</b>, mark.missing),
                },
                { title: "Tenant", show: (mark) => mark.tenant ?? DASH },
                { title: "Readable through", show: (mark) => formatTime(mark.watermark) },
                { title: "In the lake through", show: (mark) => formatTime(mark.drained_through) },
                { title: "Rows", show: (mark) => formatCount(mark.total_rows), isNumber: true },
                { title: "Hot rows", show: (mark) => formatCount(mark.hot_rows), isNumber: true },
              ]}
            />
          )
        }
      </Loaded>
    </Section>
  );
}

export default function ConnectionView(): ReactNode {
  const readsAll = useCaller().data?.readsAll;
  return (
    <>
      <PageHeader title="Connection" />
      <div className="scrolling">
        {readsAll ? (
          <>
            <CatalogAndStorage />
            <Nodes />
          </>
        ) : (
          <Notice>
            The catalog, the storage and the nodes show to those who may read the whole lake.
          </Notice>
        )}
        <Watermarks />
        <p className="quiet">
          <a href="/ui/licences.txt">The licences of this page’s libraries</a>
        </p>
      </div>
    </>
  );
}
