import { BookOpen } from "lucide-react";
import type { ReactNode } from "react";

import { useSchemas } from "../lake/catalog";
import { run } from "../lake/client";
import { csvOf, workbookOf } from "../lake/download";
import { useResult } from "../lake/queries";
import { call, literal } from "../lake/sql";
import { useAddress } from "../parts/address";
import { Choice, DownloadButton, SearchBox, useSettled } from "../parts/controls";
import { counted } from "../parts/format";
import Grid from "../parts/Grid";
import { PageHeader } from "../parts/layout";
import { Empty, Incomplete, Loaded } from "../parts/states";

const TITLES = {
  schema_name: "Schema",
  table_name: "Table",
  column_name: "Column",
  column_type: "Type",
  description: "Description",
  units: "Units",
  nullable: "Nullable",
  default_value: "Default",
  kind: "Kind",
  owner: "Owner",
  tags: "Tags",
  table_description: "The table’s description",
};

function dictionarySql(schema: string | undefined, words: string): string {
  const text = `lower(concat_ws(' ', schema_name, table_name, column_name, column_type, description, units, owner,
    tags, table_description))`;
  const tests = words.split(/\s+/).map((word) => `contains(${text}, lower(${literal(word)}))`);
  return `FROM ${call("lochan_dictionary", [], { schema })}${words ? ` WHERE ${tests.join(" AND ")}` : ""}`;
}

export default function DictionaryView(): ReactNode {
  const { parameters, go } = useAddress();
  const { schema, q = "" } = parameters;
  const sql = dictionarySql(schema, useSettled(q.trim()));
  const shown = Object.keys(TITLES).map((name) => `coalesce(${name}::VARCHAR, '')`);
  const entries = useResult(`SELECT ${shown.join(", ")} ${sql}`, {
    keepsPrevious: true,
    isCostly: true,
  });
  const schemas = (useSchemas().data ?? []).map(
    ({ schema_name }) => [schema_name, schema_name] as const,
  );
  return (
    <>
      <PageHeader title="Data dictionary">
        <SearchBox
          label="Filter the columns"
          value={q}
          onChange={(event) => go({ q: event.target.value || undefined }, { replace: true })}
        />
        <Choice
          label="Schema"
          value={schema ?? ""}
          options={[["", "Every schema"], ...schemas]}
          onChange={(name) => go({ schema: name || undefined })}
        />
        <DownloadButton file="dictionary.csv" make={async () => csvOf(await run(sql))}>
          CSV
        </DownloadButton>
        <DownloadButton file="dictionary.xlsx" make={() => workbookOf(sql)}>
          xlsx
        </DownloadButton>
      </PageHeader>
      <Loaded query={entries}>
        {(result) =>
          result.length === 0 ? (
            <Empty icon={BookOpen} title={q ? "No column matches" : "There are no columns yet"} />
          ) : (
            <div className="filling" aria-busy={entries.isPlaceholderData}>
              <Incomplete results={[result]} />
              <Grid result={result} titles={Object.values(TITLES)} />
              <footer className="status-bar">{counted(result.length, "column")}</footer>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
