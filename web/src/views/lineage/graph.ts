// From the rows of lochan_lineage to boxes with places.
import { Graph, layout } from "@dagrejs/dagre";

import type { Cell } from "../../lake/result";

export interface Flow {
  source: string;
  source_kind: string;
  source_column: Cell;
  target: string;
  target_column: Cell;
  operation: string;
}

/** A column, or without one its whole box. */
export interface End {
  box: string;
  column: Cell;
}

export interface Arrow {
  from: End;
  to: End;
  operation: string;
}

export interface Box {
  id: string;
  name: string;
  /** Unknown for one that nothing is made from. */
  kind: string | undefined;
  columns: string[];
  x: number;
  y: number;
  width: number;
  height: number;
}

const WIDTH = 220;
const TITLE_HEIGHT = 50;
const COLUMN_HEIGHT = 24;

export const keyOf = ({ box, column }: End): string => JSON.stringify([box, column]);

// A file may have the name of a table, and so may one that was dropped and that its heir came from.
const idOf = (name: string, kind?: string) =>
  (kind === "outside" || kind === "dropped" ? `${kind}:` : "lake:") + name;

export function arrowsOf(flows: Flow[], isLive: (name: string) => boolean): Arrow[] {
  const arrows = flows.map((flow) => ({
    from: { box: idOf(flow.source, flow.source_kind), column: flow.source_column },
    to: {
      box: idOf(flow.target, isLive(flow.target) ? undefined : "dropped"),
      column: flow.target_column,
    },
    operation: flow.operation,
  }));
  const between = ({ from, to }: Arrow) => JSON.stringify([from.box, to.box]);
  const joinedByColumns = new Set(arrows.filter(({ from }) => from.column !== null).map(between));
  const kept = arrows.filter(
    (arrow) => arrow.from.column !== null || !joinedByColumns.has(between(arrow)),
  );
  return [...new Map(kept.map((arrow) => [keyOf(arrow.from) + keyOf(arrow.to), arrow])).values()];
}

export function boxesOf(arrows: Arrow[]): Box[] {
  const columns = new Map<string, Set<string>>();
  for (const { box, column } of arrows.flatMap(({ from, to }) => [from, to])) {
    const own = columns.get(box) ?? new Set();
    columns.set(box, column === null ? own : own.add(column));
  }
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: 110, nodesep: 28 });
  const sizeOf = (own: Set<string>) => ({
    width: WIDTH,
    height: TITLE_HEIGHT + own.size * COLUMN_HEIGHT,
  });
  for (const [id, own] of columns) graph.setNode(id, sizeOf(own));
  for (const { from, to } of arrows) graph.setEdge(from.box, to.box, {});
  layout(graph);
  return [...columns].map(([id, own]) => {
    const { width, height } = sizeOf(own);
    const { x, y } = graph.node(id) as { x: number; y: number };
    const [kind, name] = [id.slice(0, id.indexOf(":")), id.slice(id.indexOf(":") + 1)];
    return {
      id,
      name,
      kind: kind === "lake" ? undefined : kind,
      columns: [...own],
      x: x - width / 2,
      y: y - height / 2,
      width,
      height,
    };
  });
}

/** The arrows that lead to `start`, and those that lead from it. */
export function trace(arrows: Arrow[], start: End): Set<Arrow> {
  const found = new Set<Arrow>();
  for (const [near, far] of [
    ["from", "to"],
    ["to", "from"],
  ] as const) {
    const leaving = new Map<string, Arrow[]>();
    for (const arrow of arrows)
      leaving.set(keyOf(arrow[near]), [...(leaving.get(keyOf(arrow[near])) ?? []), arrow]);
    const reached = new Set([keyOf(start)]);
    for (const key of reached) {
      for (const arrow of leaving.get(key) ?? []) {
        found.add(arrow);
        reached.add(keyOf(arrow[far]));
      }
    }
  }
  return found;
}
