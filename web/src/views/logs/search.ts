// The SQL of a log search. Its times are milliseconds since 1970.
import type { Cell } from "../../lake/result";
import { call, identifier, literal, type TableName, tableSql } from "../../lake/sql";
import { millisOf } from "../../parts/format";

const [SECOND, MINUTE, HOUR, DAY] = [1_000, 60_000, 3_600_000, 86_400_000];
const MOST_BARS = 100;

export const RANGES = new Map([
  ["15m", { title: "Last 15 minutes", span: 15 * MINUTE }],
  ["1h", { title: "Last hour", span: HOUR }],
  ["24h", { title: "Last 24 hours", span: DAY }],
  ["7d", { title: "Last 7 days", span: 7 * DAY }],
  ["30d", { title: "Last 30 days", span: 30 * DAY }],
]);

export interface Search {
  table: TableName;
  pattern: string;
  regex: boolean;
  matchesCase: boolean;
  column: string | undefined;
  /** Undefined if the table has no times. */
  timeColumn: string | undefined;
  /** Back from now, and else the two after it, of which either may be left open. */
  span: number | undefined;
  since: string | undefined;
  until: string | undefined;
}

function grep(search: Search, named: Parameters<typeof call>[2]): string {
  const { table, span, since, until, timeColumn } = search;
  return call("lochan_grep", [table.name, search.pattern || null], {
    schema: table.schema,
    regex: search.regex,
    ignore_case: !search.matchesCase,
    columns: search.column === undefined ? undefined : [search.column],
    ...(timeColumn !== undefined && {
      time_column: timeColumn,
      since: span === undefined ? since : { sql: `now() - to_milliseconds(${span})` },
      until,
    }),
    ...named,
  });
}

/** Each row has the table's columns, and then its time and its marked text. */
export const linesSql = (search: Search, last: number): string =>
  `FROM ${grep(search, { marked: true, all_columns: true, last })}`;

export const totalSql = (search: Search): string =>
  `SELECT NULL, count(*) FROM ${grep(search, {})}`;

export const countsSql = (search: Search, width: number): string =>
  `SELECT epoch_ms("time"), matches FROM ${grep(search, { count_by: { sql: `to_milliseconds(${width})` } })}`;

/** The ends of the range, where an open one is the table's own. */
export function extentSql({ table, timeColumn = "", since, until }: Search): string {
  const end = (given: string | undefined, own: string) =>
    given === undefined
      ? `(SELECT ${own}(${identifier(timeColumn)}) FROM ${tableSql(table)})`
      : `${literal(given)}::TIMESTAMPTZ`;
  return `SELECT ${end(since, "min")}, ${end(until, "max")}`;
}

/** An end that is no date, such as infinity, is taken for the far past or future. */
export function extentOf([first, last]: Cell[]): [number, number] {
  const place = (time: Cell | undefined, otherwise: number) => {
    const millis = time ? millisOf(time) : Date.now();
    return isNaN(millis) ? otherwise : millis;
  };
  return [place(first, 0), place(last, Date.now())];
}

/** A round width at which the bars are few enough. */
export function barWidth(span: number): number {
  const widths = [
    1,
    10,
    100,
    ...[1, 5, 15, 30].flatMap((n) => [n * SECOND, n * MINUTE]),
    ...[1, 3, 6, 12].map((n) => n * HOUR),
  ];
  const fitting = widths.filter((width) => span / width <= MOST_BARS);
  return Math.min(...fitting, Math.max(1, Math.ceil(span / MOST_BARS / DAY)) * DAY);
}

export const spelled = (millis: number): string =>
  new Date(millis)
    .toISOString()
    .replace("T", " ")
    .replace(/(\.000)?Z$/, "");
