import { type ReactNode, useEffect, useRef, useState } from "react";

import type { TableColumn } from "../../lake/catalog";
import { useResult } from "../../lake/queries";
import type { Cell } from "../../lake/result";
import { identifier, isOfNumbers, isOfTimes } from "../../lake/sql";
import { counted, formatCount, formatShare } from "../../parts/format";
import { Loading } from "../../parts/states";

const BARS = 32;
const COMMONEST = 3;

interface Summary {
  total: string;
  present: string;
  different: string;
  least?: Cell;
  most?: Cell;
  /** Infinities and NaN, which no bar has. */
  endless?: Cell;
  /** JSON: for each bar or value, what it is and its count. */
  parts: Cell;
}

type Part = [string, string];

function summarySql(rows: string, { column_name, column_type }: TableColumn): string {
  const isOrdered = isOfNumbers(column_type) || isOfTimes(column_type);
  const value = identifier(column_name) + (isOrdered ? "" : "::VARCHAR");
  const start = `WITH _counts AS MATERIALIZED (
      SELECT v, count(*) AS n FROM (SELECT ${value} AS v FROM ${rows}) GROUP BY v)
    SELECT coalesce(sum(n), 0) AS total, coalesce(sum(n) FILTER (v IS NOT NULL), 0) AS present, count(v) AS different`;
  if (!isOrdered) {
    return `${start}, (SELECT to_json(list([left(v, 200), n::VARCHAR] ORDER BY n DESC, v))
      FROM (FROM _counts WHERE v IS NOT NULL ORDER BY n DESC, v LIMIT ${COMMONEST})) AS parts FROM _counts`;
  }
  // Halved, so that no span is too wide for a double.
  const isDate = column_type === "DATE";
  const place = `${isOfTimes(column_type) ? "epoch(v)" : "v::DOUBLE"} / ${isDate ? 2 * 86_400 : 2}`;
  // Each bar has as many whole numbers or days as the next, or some would stand out for no reason.
  const bar =
    isDate || column_type.includes("INT")
      ? `2 * x / ceil((2 * span + 1) / ${BARS})`
      : `x / span * ${BARS}`;
  const isPlaced = `coalesce(isfinite(${place}), false)`;
  return `${start}, min(v) FILTER (${isPlaced}) AS least, max(v) FILTER (${isPlaced}) AS most,
      string_agg(v::VARCHAR, ', ' ORDER BY v) FILTER (NOT ${isPlaced}) AS endless,
      (SELECT to_json(list([bar::VARCHAR, n::VARCHAR])) FROM (
        SELECT if(span = 0, 0, least(floor(${bar}), ${BARS - 1}))::INTEGER AS bar, sum(n) AS n
        FROM (SELECT x - min(x) OVER () AS x, max(x) OVER () - min(x) OVER () AS span, n
              FROM (SELECT ${place} AS x, n FROM _counts) WHERE isfinite(x))
        GROUP BY bar)) AS parts
    FROM _counts`;
}

function Histogram({ summary, parts }: { summary: Summary; parts: Part[] }): ReactNode {
  const counts = new Map(parts.map(([bar, count]) => [Number(bar), Number(count)]));
  const tallest = Math.max(...counts.values());
  return (
    <>
      <div className="histogram" role="img" aria-label="Histogram">
        {Array.from({ length: Math.max(-1, ...counts.keys()) + 1 }, (_, bar) => {
          const count = counts.get(bar) ?? 0;
          const height = count > 0 ? `max(2px, ${(100 * count) / tallest}%)` : 0;
          return <span key={bar} title={counted(count, "row")} style={{ height }} />;
        })}
      </div>
      <div className="range">
        {summary.least && <span>{summary.least}</span>}
        {summary.most !== summary.least && <span>{summary.most}</span>}
      </div>
      {summary.endless && <div className="range">In no bar: {summary.endless}</div>}
    </>
  );
}

function Commonest({ summary, parts }: { summary: Summary; parts: Part[] }): ReactNode {
  return parts.map(([value, count], i) => {
    const share = Number(count) / Number(summary.total);
    return (
      <div
        key={i}
        className="share"
        style={{ backgroundSize: `${100 * share}% 100%` }}
        title={counted(count, "row")}
      >
        <span>
          {value === "" ? <i className="quiet">empty</i> : value.replaceAll(/\r?\n|\r/g, "↵")}
        </span>
        <small>{formatShare(share)}</small>
      </div>
    );
  });
}

function Figures({
  summary,
  isIncomplete,
}: {
  summary: Summary;
  isIncomplete: boolean;
}): ReactNode {
  const parts = JSON.parse(summary.parts ?? "[]") as Part[];
  const Shape = summary.least === undefined ? Commonest : Histogram;
  const total = Number(summary.total);
  if (total === 0 && !isIncomplete) return <span className="quiet">No rows</span>;
  return (
    <>
      <div>{summary.present !== "0" && <Shape summary={summary} parts={parts} />}</div>
      <small>
        {formatCount(summary.different)} distinct
        <br />
        {formatShare((total - Number(summary.present)) / Math.max(total, 1))} null
        {isIncomplete && <strong className="incomplete">Incomplete</strong>}
      </small>
    </>
  );
}

/** It reads nothing until it has come into sight. `rows` is what follows FROM. */
export function Distribution({ rows, column }: { rows: string; column: TableColumn }): ReactNode {
  const holder = useRef<HTMLDivElement>(null);
  const [wasSeen, setSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) setSeen(true);
    });
    if (holder.current) observer.observe(holder.current);
    return () => observer.disconnect();
  }, []);
  const { data, error } = useResult(wasSeen ? summarySql(rows, column) : undefined, {
    isCostly: true,
  });
  const summary = data?.records<Summary>()[0];
  return (
    <div className="distribution" ref={holder}>
      {error ? (
        <span className="incomplete" title={error.message}>
          {error.message.split("\n")[0]}
        </span>
      ) : summary ? (
        <Figures summary={summary} isIncomplete={data.gaps.length > 0} />
      ) : (
        wasSeen && <Loading />
      )}
    </div>
  );
}
