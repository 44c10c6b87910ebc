import { SearchX } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";

import { MEMBER_COLUMNS, MEMBERS_SQL, useSchemas } from "../lake/catalog";
import { useRecords } from "../lake/queries";
import { call } from "../lake/sql";
import { Choice, SearchBox, useSettled } from "../parts/controls";
import { Empty, Loaded } from "../parts/states";
import { type Match, Tree } from "./Tree";

const FIELDS = [
  ["all", "All"],
  ["name", "Name"],
  ["description", "Description"],
  ["owner", "Owner"],
  ["tags", "Tag"],
  ["columns", "Column"],
] as const;
type Field = (typeof FIELDS)[number][0];

function searchSql(words: string, field: Field): string {
  const tables = call("lochan_search", [words], { field: field === "columns" ? "all" : field });
  const ofTables = `SELECT ${MEMBER_COLUMNS}, NULL::VARCHAR AS column_name FROM ${tables}`;
  const ofColumns = `SELECT ${MEMBER_COLUMNS}, column_name FROM ${call("lochan_search_columns", [words])}
    JOIN ${call("lochan_search")} USING (schema_name, table_name)`;
  const found =
    field === "all"
      ? `${ofTables} UNION ALL ${ofColumns}`
      : field === "columns"
        ? ofColumns
        : ofTables;
  return `FROM (${found}) ORDER BY lower(schema), lower(name), column_name NULLS FIRST`;
}

function isTyping({ target }: KeyboardEvent): boolean {
  return (
    target instanceof Element &&
    target.closest("input, textarea, select, dialog, [contenteditable]") !== null
  );
}

export function Sidebar(): ReactNode {
  const [typed, setTyped] = useState("");
  const [field, setField] = useState<Field>("all");
  const words = useSettled(typed.trim());
  const matches = useRecords<Match>(words ? searchSql(words, field) : MEMBERS_SQL, {
    keepsPrevious: true,
  });
  const schemas = useSchemas().data;
  const box = useRef<HTMLInputElement>(null);

  useEffect(() => {
    function focusOnSlash(event: KeyboardEvent) {
      if (event.key !== "/" || isTyping(event)) return;
      event.preventDefault();
      box.current?.select();
      box.current?.focus();
    }
    addEventListener("keydown", focusOnSlash);
    return () => removeEventListener("keydown", focusOnSlash);
  }, []);

  return (
    <>
      <div className="tree-search" role="search">
        <SearchBox
          ref={box}
          label="Find a table"
          aria-keyshortcuts="/"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
          onKeyDown={(event) => {
            if (event.key !== "ArrowDown" && event.key !== "Enter") return;
            event.preventDefault();
            document.querySelector<HTMLElement>("[role=tree]")?.focus();
          }}
        />
        <Choice label="Where to look" value={field} options={FIELDS} onChange={setField} />
      </div>
      <Loaded query={matches}>
        {(found) =>
          words && found.length === 0 ? (
            <Empty icon={SearchX} title="Nothing matches">
              Each word must be found, in any case.
            </Empty>
          ) : (
            <Tree
              key={words ? "found" : "all"}
              matches={found}
              schemas={words ? undefined : schemas}
            />
          )
        }
      </Loaded>
    </>
  );
}
