import { type ReactNode, useState } from "react";

import type { Result, Row } from "../../lake/result";

const LONGEST_SHOWN = 2_000;
const OWN_COLUMNS = 2;
const [MATCH_START, MATCH_END] = ["\x02", "\x03"];
const SEVERITIES = ["severity_text", "severity", "level"];

/** Of a long line, the part round its first match. */
function Marked({ line }: { line: string }): ReactNode {
  const start = line.length > LONGEST_SHOWN ? Math.max(0, line.indexOf(MATCH_START) - 100) : 0;
  const end = start + LONGEST_SHOWN;
  const [before, ...rest] = line.slice(start, end).split(MATCH_START);
  return (
    <>
      {start > 0 && "…"}
      {before}
      {rest.flatMap((piece, i) => {
        const [match, after] = piece.split(MATCH_END);
        return [match && <mark key={i}>{match}</mark>, after];
      })}
      {end < line.length && "…"}
    </>
  );
}

function Line({ row, columns }: { row: Row; columns: string[] }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const values = row.slice(0, -OWN_COLUMNS);
  const [time, line] = row.slice(-OWN_COLUMNS);
  const fields = () =>
    columns
      .flatMap((name, i) => (values[i] == null ? [] : `${name}=${values[i]}`))
      .join(" ")
      .replaceAll(MATCH_START, "");
  const severity = values[columns.findIndex((name) => SEVERITIES.includes(name.toLowerCase()))];
  const tone = /^(err|fatal|crit)/i.test(severity ?? "")
    ? "bad"
    : /^warn/i.test(severity ?? "")
      ? "doubtful"
      : "";
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {time && <time>{time}</time>}
        {severity !== undefined && <span className={`severity ${tone}`}>{severity}</span>}
        <span className="text">
          <Marked line={line || fields()} />
        </span>
      </summary>
      {isOpen && (
        <dl className="facts-list">
          {columns.map(
            (name, i) =>
              values[i] !== null && (
                <div key={i}>
                  <dt>{name}</dt>
                  <dd className="text">{values[i]}</dd>
                </div>
              ),
          )}
        </dl>
      )}
    </details>
  );
}

/** A line that was opened stays so while others arrive. One with no text shows its fields. */
export function Lines({ result }: { result: Result }): ReactNode {
  const columns = result.columns.slice(0, -OWN_COLUMNS).map(({ name }) => name);
  const seen = new Map<string, number>();
  return (
    <div className="lines" role="log" aria-label="Matches" aria-live="off">
      {result.rows().map((row) => {
        const key = JSON.stringify(row);
        seen.set(key, (seen.get(key) ?? 0) + 1);
        return <Line key={`${seen.get(key) ?? 0}${key}`} row={row} columns={columns} />;
      })}
    </div>
  );
}
