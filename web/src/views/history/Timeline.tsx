import type { ReactNode } from "react";
import { Link } from "wouter";

import type { Snapshot } from "../../lake/catalog";
import { listOf } from "../../lake/result";
import { formatAge, formatCount, formatTime } from "../../parts/format";
import { Chips } from "../../parts/layout";

const MOST_CHANGES = 3;

function reveal(item: HTMLElement | null) {
  item?.scrollIntoView({ block: "nearest" });
}

function changesOf(snapshot: Snapshot): string {
  const changes = listOf(snapshot.changes);
  const more = changes.length - MOST_CHANGES;
  return (
    changes.slice(0, MOST_CHANGES).join(", ") + (more > 0 ? ` and ${formatCount(more)} more` : "")
  );
}

export function Timeline(props: {
  snapshots: Snapshot[];
  addressOf: (id: string) => string;
  current?: string | undefined;
  /** Those after it, up to the current one, are marked. */
  after?: string | undefined;
}): ReactNode {
  return (
    <ol className="timeline" aria-label="Snapshots">
      {props.snapshots.map((snapshot) => {
        const { snapshot_id: id, snapshot_time: time, author, message } = snapshot;
        const isWithin = Number(id) > Number(props.after) && Number(id) <= Number(props.current);
        return (
          <li
            key={id}
            ref={id === props.current ? reveal : null}
            className={isWithin ? "within" : undefined}
          >
            <Link
              href={props.addressOf(id)}
              aria-current={id === props.current ? "true" : undefined}
            >
              <b className={message ? undefined : "sentence"}>
                {message || changesOf(snapshot) || "No changes"}
              </b>
              {message && <span>{changesOf(snapshot)}</span>}
              <small>
                {id} · {author && `${author} · `}
                <time title={formatTime(time)}>{formatAge(time)}</time>{" "}
                <Chips texts={listOf(snapshot.tags)} />
              </small>
            </Link>
          </li>
        );
      })}
    </ol>
  );
}
