import { Eye, Table2 } from "lucide-react";
import type { ReactNode } from "react";

import { useTitle } from "./address";

export function PageHeader({
  title,
  children,
}: {
  title: string;
  children?: ReactNode;
}): ReactNode {
  useTitle(title);
  return (
    <header className="page-header">
      <h1>{title}</h1>
      {children}
    </header>
  );
}

export function Section(props: {
  title: string;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <section className="section" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.action}
      </header>
      {props.children}
    </section>
  );
}

/** Names with their values: in a row of tiles, or one under another. */
export function Facts(props: {
  as: "tiles" | "list";
  facts: Record<string, ReactNode>;
}): ReactNode {
  return (
    <dl className={`facts-${props.as}`}>
      {Object.entries(props.facts).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Chips({ texts }: { texts: string[] }): ReactNode {
  return texts.map((text, i) => (
    <span key={i} className="chip">
      {text}
    </span>
  ));
}

export function KindIcon({ kind }: { kind: string }): ReactNode {
  const Icon = kind === "view" ? Eye : Table2;
  return <Icon size={14} className="kind" />;
}

export interface ListColumn<T> {
  title: string;
  show: (item: T) => ReactNode;
  isNumber?: boolean;
}

/** A short table. One that may be long takes a Grid. */
export function List<T>({ items, columns }: { items: T[]; columns: ListColumn<T>[] }): ReactNode {
  const classOf = ({ isNumber }: ListColumn<T>) => (isNumber ? "number" : undefined);
  return (
    <table className="list">
      <thead>
        <tr>
          {columns.map((column) => (
            <th key={column.title} className={classOf(column)}>
              {column.title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {items.map((item, i) => (
          <tr key={i}>
            {columns.map((column) => (
              <td key={column.title} className={classOf(column)}>
                {column.show(item)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
