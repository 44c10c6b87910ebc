import * as Plot from "@observablehq/plot";
import { type ReactNode, useMemo } from "react";

import type { Result } from "../../lake/result";
import { Figure } from "../../parts/Figure";
import { counted } from "../../parts/format";
import { spelled } from "./search";

interface Bar {
  start: number;
  matches: number;
}

/** A click on a bar narrows the search to it. */
export function Histogram(props: {
  counts: Result;
  width: number;
  from: number;
  to: number;
  onPick: (since: string, until: string) => void;
}): ReactNode {
  const { counts, width, from, to } = props;
  const options = useMemo((): Plot.PlotOptions => {
    const bars = counts.rows().flatMap(([start, matches]): Bar[] => {
      const isPlaced = start != null && !isNaN(new Date(Number(start) + width).getTime());
      return isPlaced ? [{ start: Number(start), matches: Number(matches) }] : [];
    });
    const last = Math.max(to, (bars.at(-1)?.start ?? to) + width);
    const channels = { x1: "start", x2: (bar: Bar) => bar.start + width, y: "matches" };
    const title = (bar: Bar) =>
      `${counted(bar.matches, "match", "matches")} from ${spelled(bar.start)}`;
    return {
      marginTop: 10,
      marginLeft: 44,
      x: { type: "utc", label: null, domain: [Math.min(from, bars[0]?.start ?? from), last] },
      y: {
        label: null,
        grid: true,
        ticks: 3,
        tickFormat: (count: number) =>
          Number.isInteger(count) ? count.toLocaleString("en", { notation: "compact" }) : "",
      },
      marks: [
        Plot.rectY(bars, { ...channels, fill: "var(--accent)", insetRight: 1 }),
        Plot.ruleY([0], { stroke: "var(--line)" }),
        Plot.tip(bars, Plot.pointerX({ ...channels, title })),
      ],
    };
  }, [counts, width, from, to]);
  return (
    <div className="log-histogram">
      <Figure
        label="Matches over time"
        options={options}
        onPick={(bar) =>
          props.onPick(spelled((bar as Bar).start), spelled((bar as Bar).start + width))
        }
      />
    </div>
  );
}
