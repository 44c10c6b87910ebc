import { FileQuestion, Pencil, SquareTerminal, TextSearch } from "lucide-react";
import { lazy, type ReactNode, Suspense, useState } from "react";
import { Link } from "wouter";

import { useCanWrite, useMemberAt } from "../../lake/catalog";
import { hasCode } from "../../lake/client";
import { useRecords } from "../../lake/queries";
import { callOn, type TableName, tableSql } from "../../lake/sql";
import { addressOf, editorAddress, tableAddress, useAddress, useTitle } from "../../parts/address";
import { Tab } from "../../parts/controls";
import { KindIcon } from "../../parts/layout";
import { Empty, Loaded, Loading } from "../../parts/states";
import { About, type TableFacts } from "./About";
import { Columns } from "./Columns";
import { DocumentTable } from "./documenting";
import { Indexes } from "./Indexes";
import { SnapshotPicker } from "./SnapshotPicker";

const Preview = lazy(() => import("./Preview"));
const Files = lazy(() => import("./Files"));
const History = lazy(() => import("../history/History"));
const Lineage = lazy(() => import("../lineage/Lineage"));

const TABS = ["Preview", "Columns", "Files", "Indexes", "History", "Lineage"];
const TABS_OF_VIEWS = ["Preview", "Columns", "History", "Lineage"];
const TABS_WITH_VERSIONS = ["preview", "columns", "files"];

function Table({ table }: { table: TableName }): ReactNode {
  const { tab = "preview", version: chosen } = useAddress().parameters;
  const hasVersions = TABS_WITH_VERSIONS.includes(tab);
  const version = hasVersions ? chosen : undefined;
  const past = useMemberAt(table, version);
  const then = version === undefined ? table : past.data?.[0];
  const query = useRecords<TableFacts>(
    then &&
      `SELECT * REPLACE (to_json(tags) AS tags) FROM ${callOn("lochan_tables", then, { version })}`,
  );
  const isGone = version === undefined && hasCode(query.error, "not_found");
  const facts = isGone ? undefined : query.data?.[0];
  const canEdit = useCanWrite(table) && version === undefined;
  const [isEditing, setEditing] = useState(false);
  useTitle(table.name);

  function contentOf(named: TableName): ReactNode {
    if (tab === "columns") return <Columns table={named} version={version} canEdit={canEdit} />;
    if (tab === "files") return <Files table={named} version={version} />;
    if (tab === "indexes") return <Indexes table={named} />;
    if (tab === "lineage") return <Lineage table={named} />;
    return <Preview table={named} version={version} />;
  }

  return (
    <>
      <header className="page-header about">
        <div>
          <h1>
            <KindIcon kind={facts?.kind ?? "table"} />
            <span className="quiet">{table.schema}.</span>
            {table.name}
          </h1>
          {facts && then && <About key={tab} facts={facts} rows={tableSql(then, version)} />}
        </div>
        {facts && canEdit && (
          <button onClick={() => setEditing(true)}>
            <Pencil size={14} /> Describe
          </button>
        )}
        {facts?.kind === "table" && (
          <Link className="button" href={addressOf("/logs", { ...table, range: "all" })}>
            <TextSearch size={14} /> Search
          </Link>
        )}
        {facts && then && (
          <Link
            className="button"
            href={editorAddress(`FROM ${tableSql(then, version)}\nLIMIT 100;`)}
          >
            <SquareTerminal size={14} /> Query
          </Link>
        )}
      </header>
      <div className="tabs">
        <nav aria-label="Parts of the table">
          {(facts?.kind === "view" ? TABS_OF_VIEWS : TABS).map((title) => {
            const id = title.toLowerCase();
            const address = tableAddress(table, {
              tab: id === "preview" ? undefined : id,
              version: chosen,
            });
            return (
              <Tab key={id} href={address} isCurrent={id === tab}>
                {title}
              </Tab>
            );
          })}
        </nav>
        {hasVersions && <SnapshotPicker table={table} />}
      </div>
      <Suspense fallback={<Loading />}>
        {tab === "history" ? (
          <History table={table} />
        ) : isGone ? (
          <Empty icon={FileQuestion} title="There is no such table">
            If it was dropped, its{" "}
            <Link href={tableAddress(table, { tab: "history" })}>history</Link> can bring it back.
          </Empty>
        ) : then ? (
          <Loaded query={query}>{() => contentOf(then)}</Loaded>
        ) : (
          <Loaded query={past}>
            {() => <Empty icon={FileQuestion} title="That snapshot does not have it" />}
          </Loaded>
        )}
      </Suspense>
      {isEditing && facts && (
        <DocumentTable table={table} facts={facts} onClose={() => setEditing(false)} />
      )}
    </>
  );
}

export default function TableView(): ReactNode {
  const { table } = useAddress();
  return table ? (
    <Table table={table} />
  ) : (
    <Empty icon={FileQuestion} title="Choose a table in the tree" />
  );
}
