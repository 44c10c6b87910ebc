import * as Plot from "@observablehq/plot";
import { ChartColumn } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";

import type { Cell, Column, Result } from "../../lake/result";
import { isOfTimes } from "../../lake/sql";
import { Choice } from "../../parts/controls";
import { Figure } from "../../parts/Figure";
import { formatCount, millisOf } from "../../parts/format";
import { Empty } from "../../parts/states";

const KINDS = [
  ["bar", "Bars"],
  ["line", "Line"],
  ["dot", "Dots"],
] as const;
type Kind = (typeof KINDS)[number][0];

const MOST_POINTS = { bar: 200, line: 20_000, dot: 5_000 };

interface Point {
  x: number | Date | string;
  y: number;
  /** With the exact values, where the others are only as near as a double comes. */
  title: string;
}

const isContinuous = ({ numeric, type }: Column) => numeric || isOfTimes(type);

function placeOf(cell: Cell, column: Column): number | Date {
  return column.numeric ? Number(cell ?? NaN) : new Date(millisOf(cell ?? ""));
}

function plotOf(points: Point[], kind: Kind, x: Column, y: Column): Plot.PlotOptions {
  const channels = { x: "x", y: "y", title: "title", tip: true };
  const colour = "var(--accent)";
  const isOrdinal = typeof points[0]?.x === "string";
  const domain = [...new Set(points.map((point) => point.x))];
  const isCrowded = isOrdinal && domain.join("").length > 90;
  const marks = {
    bar: () => [Plot.barY(points, { ...channels, fill: colour }), Plot.ruleY([0])],
    line: () => [
      Plot.lineY(points, { ...channels, stroke: colour, ...(!isOrdinal && { sort: "x" }) }),
    ],
    dot: () => [Plot.dot(points, { ...channels, fill: colour, fillOpacity: 0.6 })],
  };
  return {
    marginLeft: 64,
    marginTop: 28,
    marginBottom: isCrowded ? 90 : 40,
    x: {
      label: x.name,
      ...(isOrdinal && {
        type: kind === "bar" ? "band" : "point",
        domain,
        ticks: domain.filter((_, i) => i % Math.ceil(domain.length / 50) === 0),
        tickFormat: (text: string) => (text.length > 20 ? `${text.slice(0, 19)}…` : text),
        tickRotate: isCrowded ? -35 : 0,
      }),
    },
    y: { label: y.name, grid: true },
    marks: marks[kind](),
  };
}

export default function Chart({ result, length }: { result: Result; length: number }): ReactNode {
  const { columns } = result;
  const [chosen, setChosen] = useState<{ kind?: Kind; x?: string; y?: string }>({});
  const numeric = [...columns.keys()].filter((i) => columns[i]?.numeric);
  const xAt = Number(chosen.x ?? 0);
  const yAt = Number(chosen.y ?? numeric.find((i) => i !== xAt) ?? numeric[0]);
  const [x, y] = [columns[xAt], columns[yAt]];
  const kind = chosen.kind ?? (x && isContinuous(x) ? "line" : "bar");
  const drawn = useMemo(() => {
    if (!x || !y) return undefined;
    const points = result.rows(0, Math.min(length, MOST_POINTS[kind])).map((row): Point => {
      const [across = null, up = null] = [row[xAt], row[yAt]];
      return {
        x: kind !== "bar" && isContinuous(x) ? placeOf(across, x) : (across ?? "NULL"),
        y: Number(up ?? NaN),
        title: `${x.name}: ${across ?? "NULL"}\n${y.name}: ${up ?? "NULL"}`,
      };
    });
    const placed = points.filter(
      (point) => isFinite(point.y) && (typeof point.x === "string" || isFinite(Number(point.x))),
    );
    return { options: plotOf(placed, kind, x, y), count: placed.length };
  }, [result, length, kind, x, y, xAt, yAt]);

  if (!drawn) return <Empty icon={ChartColumn} title="A chart needs a column of numbers" />;
  const optionsOf = (places: number[]) =>
    places.map((i) => [String(i), columns[i]?.name ?? ""] as const);
  return (
    <>
      <div className="toolbar">
        <Choice
          label="Kind of chart"
          value={kind}
          options={KINDS}
          onChange={(to) => setChosen({ ...chosen, kind: to })}
        />
        of
        <Choice
          label="Y axis"
          value={String(yAt)}
          options={optionsOf(numeric)}
          onChange={(to) => setChosen({ ...chosen, y: to })}
        />
        by
        <Choice
          label="X axis"
          value={String(xAt)}
          options={optionsOf([...columns.keys()])}
          onChange={(to) => setChosen({ ...chosen, x: to })}
        />
        {drawn.count < length && (
          <span className="incomplete">
            It shows {formatCount(drawn.count)} of {formatCount(length)} rows.
          </span>
        )}
      </div>
      <Figure label="Chart of the result" options={drawn.options} />
    </>
  );
}
