import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronDown, ChevronRight, Columns3 } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useMemo, useRef, useState } from "react";
import { Link, useLocation } from "wouter";

import type { Member, Schema } from "../lake/catalog";
import type { Cell } from "../lake/result";
import { tableAddress, useAddress } from "../parts/address";
import { formatCount } from "../parts/format";
import { KindIcon } from "../parts/layout";

/** A table or a view, or one of its columns. Those of one table come together. */
export interface Match extends Member {
  column_name?: Cell;
}

type Item =
  { level: 1; schema: string; count: number; isOpen: boolean } | { level: 2 | 3; match: Match };

const ROW_HEIGHT = 26;

function itemsOf(matches: Match[], schemas: Schema[] | undefined, closed: Set<string>): Item[] {
  const bySchema = new Map<string, Item[]>(schemas?.map(({ schema_name }) => [schema_name, []]));
  let last: Match | undefined;
  for (const match of matches) {
    const items = bySchema.get(match.schema) ?? [];
    bySchema.set(match.schema, items);
    if (last?.schema !== match.schema || last.name !== match.name) items.push({ level: 2, match });
    if (typeof match.column_name === "string") items.push({ level: 3, match });
    last = match;
  }
  return [...bySchema].flatMap(([schema, items]): Item[] => {
    const count = items.filter(({ level }) => level === 2).length;
    const isOpen = !closed.has(schema);
    return [{ level: 1, schema, count, isOpen }, ...(isOpen ? items : [])];
  });
}

const addressOfItem = ({ level, match }: Item & { level: 2 | 3 }) =>
  tableAddress(
    match,
    level === 3 ? { tab: "columns", column: match.column_name ?? undefined } : {},
  );

/** Only the rows in sight are drawn, so the focus stays on the tree, which names the active one. */
export function Tree({
  matches,
  schemas,
}: {
  matches: Match[];
  schemas: Schema[] | undefined;
}): ReactNode {
  const [, navigate] = useLocation();
  const { table } = useAddress();
  const [closed, setClosed] = useState(new Set<string>());
  const [chosen, setChosen] = useState(schemas ? 0 : 1);
  const items = useMemo(() => itemsOf(matches, schemas, closed), [matches, schemas, closed]);
  const active = Math.min(chosen, items.length - 1);
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 10,
  });

  function toggle(schema: string) {
    const next = new Set(closed);
    if (!next.delete(schema)) next.add(schema);
    setClosed(next);
  }

  function moveTo(index: number) {
    const within = Math.max(0, Math.min(index, items.length - 1));
    setChosen(within);
    rows.scrollToIndex(within);
  }

  function onKeyDown(event: KeyboardEvent) {
    const item = items[active];
    if (!item || event.altKey || event.ctrlKey || event.metaKey) return;
    const page = Math.floor(event.currentTarget.clientHeight / ROW_HEIGHT);
    const toParent = () =>
      moveTo(items.slice(0, active).findLastIndex(({ level }) => level < item.level));
    const actions: Record<string, () => void> = {
      ArrowDown: () => moveTo(active + 1),
      ArrowUp: () => moveTo(active - 1),
      PageDown: () => moveTo(active + page),
      PageUp: () => moveTo(active - page),
      Home: () => moveTo(0),
      End: () => moveTo(items.length),
      ArrowRight: () =>
        item.level === 1 && !item.isOpen ? toggle(item.schema) : moveTo(active + 1),
      ArrowLeft: () => {
        if (item.level !== 1) toParent();
        else if (item.isOpen) toggle(item.schema);
      },
      Enter: () => (item.level === 1 ? toggle(item.schema) : navigate(addressOfItem(item))),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  }

  function rowOf(item: Item, index: number, top: number): ReactNode {
    const shared = {
      id: `tree-${index}`,
      role: "treeitem",
      "aria-level": item.level,
      className: index === active ? "active" : "",
      style: { top },
      onPointerDown: () => setChosen(index),
    };
    if (item.level === 1) {
      return (
        <div
          key={index}
          {...shared}
          aria-expanded={item.isOpen}
          title={item.schema}
          onClick={() => toggle(item.schema)}
        >
          {item.isOpen ? <ChevronDown size={14} /> : <ChevronRight size={14} />}
          <span>{item.schema}</span>
          <small>{formatCount(item.count)}</small>
        </div>
      );
    }
    const { schema, name, kind, column_name } = item.match;
    const text = item.level === 2 ? name : (column_name ?? "");
    const isShown = item.level === 2 && table?.schema === schema && table.name === name;
    return (
      <Link
        key={index}
        {...shared}
        href={addressOfItem(item)}
        tabIndex={-1}
        title={text}
        aria-selected={isShown}
      >
        {item.level === 2 ? <KindIcon kind={kind} /> : <Columns3 size={13} className="kind" />}
        <span>{text}</span>
      </Link>
    );
  }

  return (
    <div
      ref={scroller}
      className="tree"
      role="tree"
      aria-label="Schemas, tables and views"
      aria-activedescendant={`tree-${active}`}
      tabIndex={0}
      onKeyDown={onKeyDown}
    >
      <div style={{ height: rows.getTotalSize() }}>
        {rows
          .getVirtualItems()
          .map(({ index, start }) => items[index] && rowOf(items[index], index, start))}
      </div>
    </div>
  );
}
