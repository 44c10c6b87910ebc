import * as Plot from "@observablehq/plot";
import { type ReactNode, useEffect, useRef, useState } from "react";

/** A plot that fills its box. `onPick` gets the datum under the pointer, at a click. */
export function Figure(props: {
  label: string;
  options: Plot.PlotOptions;
  onPick?: (datum: unknown) => void;
}): ReactNode {
  const { label, options, onPick } = props;
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<Plot.Plot>(null);
  const [size, setSize] = useState<{ width: number; height: number }>();
  useEffect(() => {
    if (!holder.current) return;
    const observer = new ResizeObserver(([entry]) => {
      if (entry) setSize({ width: entry.contentRect.width, height: entry.contentRect.height });
    });
    observer.observe(holder.current);
    return () => observer.disconnect();
  }, []);
  useEffect(() => {
    if (!size) return;
    const drawn = Plot.plot({ ...options, ...size, ariaLabel: label });
    plot.current = drawn;
    holder.current?.append(drawn);
    return () => drawn.remove();
  }, [label, options, size]);
  return (
    <div
      className="figure"
      ref={holder}
      onPointerDownCapture={() => {
        if (plot.current?.value) onPick?.(plot.current.value);
      }}
    />
  );
}
