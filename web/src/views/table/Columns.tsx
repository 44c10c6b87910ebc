import { Pencil, Unplug } from "lucide-react";
import { type ReactNode, useState } from "react";

import { columnsSql, type TableColumn } from "../../lake/catalog";
import { useRecords } from "../../lake/queries";
import { type TableName, tableSql } from "../../lake/sql";
import { useAddress } from "../../parts/address";
import { counted, DASH, formatCount } from "../../parts/format";
import { List } from "../../parts/layout";
import { Empty, Loaded } from "../../parts/states";
import { Distribution } from "./Distribution";
import { DocumentColumn } from "./documenting";

const SAMPLED_ROWS = 1_000_000;

function reveal(name: HTMLElement | null) {
  name?.scrollIntoView({ block: "center" });
}

function Name({ column }: { column: TableColumn }): ReactNode {
  const isSought = useAddress().parameters.column === column.column_name;
  const details = [
    column.column_type,
    column.nullable === "false" && "NOT NULL",
    column.default_value !== null && `DEFAULT ${column.default_value}`,
  ];
  return (
    <>
      <b ref={isSought ? reveal : null} className={isSought ? "sought text" : "text"}>
        {column.column_name}
      </b>
      <small className="type">{details.filter(Boolean).join(" ")}</small>
    </>
  );
}

export function Columns(props: {
  table: TableName;
  version: string | undefined;
  canEdit: boolean;
}): ReactNode {
  const { table, version } = props;
  const query = useRecords<TableColumn>(columnsSql(table, version));
  const [edited, setEdited] = useState<TableColumn>();
  const [readsAll, setReadsAll] = useState(false);
  const rows = `${tableSql(table, version)}${readsAll ? "" : ` LIMIT ${SAMPLED_ROWS}`}`;

  const documentation = (column: TableColumn) => (
    <div className="documentation">
      <span className="text">
        {column.description ?? (column.units === null && <span className="quiet">{DASH}</span>)}{" "}
        {column.units !== null && <span className="chip">{column.units}</span>}
      </span>
      {props.canEdit && (
        <button
          className="icon"
          aria-label={`Describe ${column.column_name}`}
          title="Describe"
          onClick={() => setEdited(column)}
        >
          <Pencil size={13} />
        </button>
      )}
    </div>
  );

  return (
    <Loaded query={query}>
      {(columns) =>
        columns.length === 0 ? (
          <Empty icon={Unplug} title="This view cannot be run">
            Its preview says why.
          </Empty>
        ) : (
          <>
            <div className="scrolling columns">
              <List
                items={columns}
                columns={[
                  { title: "Column", show: (column) => <Name column={column} /> },
                  { title: "Description", show: documentation },
                  {
                    title: "Values",
                    show: (column) => <Distribution rows={rows} column={column} />,
                  },
                ]}
              />
            </div>
            <footer className="status-bar">
              {counted(columns.length, "column")}
              <span className="spacer" />
              Values are of{" "}
              {readsAll ? "every row." : `the first ${formatCount(SAMPLED_ROWS)} rows at most.`}
              {!readsAll && (
                <button className="link" onClick={() => setReadsAll(true)}>
                  Use every row
                </button>
              )}
            </footer>
            {edited && (
              <DocumentColumn table={table} column={edited} onClose={() => setEdited(undefined)} />
            )}
          </>
        )
      }
    </Loaded>
  );
}
