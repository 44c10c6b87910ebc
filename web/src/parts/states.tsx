// What a view shows while it has nothing else to.
import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Info, Lock, type LucideIcon, TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";

import { hasCode, reasonOf } from "../lake/client";
import type { Result } from "../lake/result";
import { formatCount } from "./format";

export function Loading(): ReactNode {
  return (
    <div className="loading" role="progressbar" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <props.icon size={28} strokeWidth={1.4} />
      <h2>{props.title}</h2>
      {props.children && <p>{props.children}</p>}
    </div>
  );
}

export function Notice(props: { tone?: "warning" | "danger"; children: ReactNode }): ReactNode {
  const Icon = { warning: TriangleAlert, danger: CircleAlert, plain: Info }[props.tone ?? "plain"];
  return (
    <div className={`notice ${props.tone ?? ""}`} role={props.tone ? "alert" : "status"}>
      <Icon size={16} />
      <div>{props.children}</div>
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry?: () => void }): ReactNode {
  const message = reasonOf(error);
  if (hasCode(error, "forbidden")) {
    return (
      <Empty icon={Lock} title="Your roles do not reach this">
        {message}
      </Empty>
    );
  }
  return (
    <Notice tone="danger">
      <span className="text">{message}</span>
      {retry && (
        <button className="link" onClick={retry}>
          Try again
        </button>
      )}
    </Notice>
  );
}

/** An answer that could not be renewed stays, under the reason. */
export function Loaded<T>(props: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}): ReactNode {
  const { data, error, refetch } = props.query;
  const isShown = data !== undefined && !hasCode(error, "forbidden", "not_found");
  return (
    <>
      {error && <Failed error={error} retry={() => void refetch()} />}
      {isShown ? props.children(data) : !error && <Loading />}
    </>
  );
}

export function Incomplete({ results }: { results: (Result | undefined)[] }): ReactNode {
  const reasons = results.flatMap((result) => [
    ...(result?.gaps ?? []),
    ...(result?.cutShort
      ? [`${result.cutShort} These are its first ${formatCount(result.length)} rows.`]
      : []),
  ]);
  if (reasons.length === 0) return null;
  return (
    <Notice tone="warning">
      <strong>This answer is incomplete.</strong> {[...new Set(reasons)].join(" ")}
    </Notice>
  );
}

/** Keeps a fault of one view, or a part that could not be fetched, from blanking the page. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failed error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
