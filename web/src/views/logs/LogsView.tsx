import { Radio, TextSearch } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useLocation } from "wouter";

import { columnsSql, type Member, type TableColumn, useMembers } from "../../lake/catalog";
import { refreshAll, useRecords } from "../../lake/queries";
import { isOfTimes, type TableName } from "../../lake/sql";
import { addressOf, useAddress } from "../../parts/address";
import { Choice, SearchBox, Toggle } from "../../parts/controls";
import { PageHeader } from "../../parts/layout";
import { Empty, Loaded } from "../../parts/states";
import { Matches } from "./Matches";
import { RANGES, type Search } from "./search";

const MOST_OFFERED = 500;
const USUAL_TIMES = ["_time", "timestamp"];
const RANGE_TITLES = [
  ...[...RANGES].map(([id, { title }]) => [id, title] as const),
  ["all", "All time"],
  ["custom", "Between…"],
] as const;

const optionsOf = (names: string[]) => names.map((name) => [name, name] as const);
const looksLikeLog = ({ name }: TableName) => /(^|[^a-z])(log|event)s?($|[^a-z])/i.test(name);

/** The texts take effect on Enter, and the rest at once. */
function SearchForm({
  search,
  range,
  columns,
}: {
  search: Search;
  range: string;
  columns: TableColumn[];
}): ReactNode {
  const { parameters, go } = useAddress();
  const [texts, setTexts] = useState({
    q: search.pattern,
    since: search.since ?? "",
    until: search.until ?? "",
  });
  const given = {
    q: texts.q || undefined,
    since: texts.since || undefined,
    until: texts.until || undefined,
  };
  const flag = (name: string) => ({
    on: parameters[name] !== undefined,
    onChange: (on: boolean) => go({ ...given, [name]: on ? "1" : undefined }),
  });
  const field = (name: keyof typeof texts) => ({
    value: texts[name],
    onChange: (event: { target: HTMLInputElement }) =>
      setTexts({ ...texts, [name]: event.target.value }),
  });
  const [shown, setShown] = useState(search);
  if (
    shown.pattern !== search.pattern ||
    shown.since !== search.since ||
    shown.until !== search.until
  ) {
    setShown(search);
    setTexts({ q: search.pattern, since: search.since ?? "", until: search.until ?? "" });
  }
  const namesOf = (test: (type: string) => boolean) =>
    columns.filter((column) => test(column.column_type)).map((column) => column.column_name);
  const times = namesOf(isOfTimes);
  return (
    <form
      className="toolbar log-search"
      onSubmit={(event) => {
        event.preventDefault();
        go(given);
        void refreshAll();
      }}
    >
      <SearchBox label="Text to find" autoFocus {...field("q")} />
      <span className="joined">
        <Toggle {...flag("case")}>Match case</Toggle>
        <Toggle {...flag("regex")}>Regex</Toggle>
      </span>
      <Choice
        label="Column to search"
        value={search.column ?? ""}
        options={[["", "Usual columns"], ...optionsOf(namesOf((type) => !isOfTimes(type)))]}
        onChange={(name) => go({ ...given, column: name || undefined })}
      />
      {search.timeColumn !== undefined && (
        <>
          {times.length > 1 && (
            <Choice
              label="Column of times"
              value={search.timeColumn}
              options={optionsOf(times)}
              onChange={(time) => go({ ...given, time })}
            />
          )}
          <Choice
            label="Range"
            value={range}
            options={RANGE_TITLES}
            onChange={(to) => go({ q: given.q, range: to, since: undefined, until: undefined })}
          />
          {range === "custom" && (
            <>
              <input aria-label="Since" placeholder="Since 2025-01-31 09:00" {...field("since")} />
              <input aria-label="Until" placeholder="Until" {...field("until")} />
            </>
          )}
          <Toggle {...flag("live")}>
            <Radio size={14} className="beacon" /> Live tail
          </Toggle>
        </>
      )}
      <button className="primary">Search</button>
    </form>
  );
}

function TableSearch({ table, columns }: { table: TableName; columns: TableColumn[] }): ReactNode {
  const { parameters } = useAddress();
  const { range = "24h" } = parameters;
  const times = columns
    .filter(({ column_type }) => isOfTimes(column_type))
    .map(({ column_name }) => column_name);
  const stamp = columns.find(({ column_type }) => isOfTimes(column_type) && column_type !== "DATE");
  const isCustom = range === "custom";
  const search: Search = {
    table,
    pattern: parameters.q ?? "",
    regex: parameters.regex !== undefined,
    matchesCase: parameters.case !== undefined,
    column: parameters.column,
    timeColumn:
      parameters.time ??
      USUAL_TIMES.find((name) => times.includes(name)) ??
      stamp?.column_name ??
      times[0],
    span: RANGES.get(range)?.span,
    since: isCustom ? parameters.since : undefined,
    until: isCustom ? parameters.until : undefined,
  };
  return (
    <>
      <SearchForm search={search} range={range} columns={columns} />
      <Matches
        key={JSON.stringify(search)}
        search={search}
        columns={columns}
        isLive={parameters.live !== undefined}
      />
    </>
  );
}

function Logs({ members }: { members: Member[] }): ReactNode {
  const [, navigate] = useLocation();
  const tables = members.filter(({ kind }) => kind === "table");
  const table = useAddress().table ?? tables.find(looksLikeLog);
  const columns = useRecords<TableColumn>(table && columnsSql(table));
  const addressOfTable = ({ schema, name }: TableName) => addressOf("/logs", { schema, name });
  const offered = [...(table ? [table] : []), ...tables.filter(looksLikeLog), ...tables].slice(
    0,
    MOST_OFFERED,
  );
  const options = new Map(
    offered.map((each) => [addressOfTable(each), `${each.schema}.${each.name}`]),
  );
  return (
    <>
      <PageHeader title="Log search">
        <Choice
          label="Table"
          value={table ? addressOfTable(table) : ""}
          options={[...(table ? [] : [["", "Choose a table"] as const]), ...options]}
          onChange={(address) => navigate(address)}
        />
      </PageHeader>
      {table ? (
        <Loaded query={columns}>{(all) => <TableSearch table={table} columns={all} />}</Loaded>
      ) : (
        <Empty icon={TextSearch} title="Choose a table to search">
          Any with text will do. A table’s own page has a Search button too.
        </Empty>
      )}
    </>
  );
}

export default function LogsView(): ReactNode {
  return <Loaded query={useMembers()}>{(members) => <Logs members={members} />}</Loaded>;
}
