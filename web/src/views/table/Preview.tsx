import { Rows3 } from "lucide-react";
import { type ReactNode, useState } from "react";

import { useResult } from "../../lake/queries";
import { identifier, type TableName, tableSql } from "../../lake/sql";
import { useAddress } from "../../parts/address";
import { counted, formatCount } from "../../parts/format";
import Grid from "../../parts/Grid";
import { Empty, Incomplete, Loaded } from "../../parts/states";

const FIRST_ROWS = 1_000;

export default function Preview(props: {
  table: TableName;
  version: string | undefined;
}): ReactNode {
  const { parameters, go } = useAddress();
  const [most, setMost] = useState(FIRST_ROWS);
  const sort =
    parameters.sort === undefined
      ? undefined
      : { column: parameters.sort, isDescending: parameters.order === "desc" };
  const order = sort
    ? ` ORDER BY ${identifier(sort.column)} ${sort.isDescending ? "DESC" : "ASC"}`
    : "";
  const rows = useResult(`FROM ${tableSql(props.table, props.version)}${order} LIMIT ${most}`, {
    isCostly: true,
    keepsPrevious: true,
  });

  // Upward, then downward, then not at all.
  function sortBy(column: string) {
    const isSame = sort?.column === column;
    if (isSame && sort.isDescending) go({ sort: undefined, order: undefined });
    else go({ sort: column, order: isSame ? "desc" : undefined });
  }

  return (
    <Loaded query={rows}>
      {(result) => (
        <div className="filling" aria-busy={rows.isPlaceholderData}>
          <Incomplete results={[result]} />
          {result.length === 0 ? (
            <Empty icon={Rows3} title="It has no rows">
              {counted(result.columns.length, "column")}
            </Empty>
          ) : (
            <Grid result={result} sort={sort} onSort={sortBy} />
          )}
          <footer className="status-bar">
            {result.length < most ? (
              counted(result.length, "row")
            ) : (
              <>
                The first {formatCount(result.length)} rows
                <button className="link" onClick={() => setMost(most * 10)}>
                  Show more
                </button>
              </>
            )}
            <span className="spacer" />
            Click a heading to sort, and double-click a value to see it whole.
          </footer>
        </div>
      )}
    </Loaded>
  );
}
