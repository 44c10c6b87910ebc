import { Ban, CircleCheck, Rows3, SquareTerminal } from "lucide-react";
import { lazy, type ReactNode, Suspense, useState } from "react";

import { LakeError, reasonOf } from "../../lake/client";
import { csvOf, jsonOf } from "../../lake/download";
import type { Result } from "../../lake/result";
import { DownloadButton, Toggle } from "../../parts/controls";
import { counted } from "../../parts/format";
import Grid from "../../parts/Grid";
import { Empty, Incomplete, Loading, Notice } from "../../parts/states";
import type { Run } from "./run";

const Chart = lazy(() => import("./Chart"));

const STAYS = "Any statement that had already committed stays so.";

const durationOf = ({ milliseconds }: Run) =>
  milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;

function Rows(props: {
  run: Run;
  result: Result;
  isChart: boolean;
  setChart: (on: boolean) => void;
}): ReactNode {
  const { run, result, isChart, setChart } = props;
  const isDone = run.state === "done";
  const name = result.cutShort ? "part-of-result" : "result";
  return (
    <>
      <div className="toolbar">
        <span className="joined">
          <Toggle on={!isChart} onChange={() => setChart(false)}>
            Rows
          </Toggle>
          <Toggle on={isChart} onChange={() => setChart(true)}>
            Chart
          </Toggle>
        </span>
        <span className="quiet" role="status">
          {counted(run.length, "row")}
          {isDone ? " in " : " so far, after "}
          {durationOf(run)}
        </span>
        <span className="spacer" />
        <DownloadButton file={`${name}.csv`} make={isDone ? () => csvOf(result) : undefined}>
          CSV
        </DownloadButton>
        <DownloadButton file={`${name}.json`} make={isDone ? () => jsonOf(result) : undefined}>
          JSON
        </DownloadButton>
      </div>
      <Incomplete results={[result]} />
      {run.length === 0 ? (
        <Empty icon={Rows3} title="No rows">
          {result.columns.map((column) => column.name).join(", ")}
        </Empty>
      ) : result.columns[1]?.name === "explain_value" ? (
        <pre className="scrolling plan">
          {result
            .rows(0, 10)
            .map((row) => row[1])
            .join("\n")}
        </pre>
      ) : isChart ? (
        <Suspense fallback={<Loading />}>
          <Chart result={result} length={run.length} />
        </Suspense>
      ) : (
        <Grid result={result} length={run.length} />
      )}
    </>
  );
}

export function Outcome({
  run,
  onGoToError,
}: {
  run: Run | undefined;
  onGoToError: () => void;
}): ReactNode {
  const [isChart, setChart] = useState(false);
  if (!run) {
    return (
      <Empty icon={SquareTerminal} title="Results appear here">
        The selection is run, or else all of the text. Each run has a connection of its own, so a
        transaction must end within it.
      </Empty>
    );
  }
  const { state, result, error } = run;
  const changed = state === "done" && result?.isCount ? (result.rows()[0]?.[0] ?? "0") : undefined;
  if (changed !== undefined) {
    return (
      <Empty icon={CircleCheck} title="Done">
        {changed === "0" ? "It took" : `${counted(changed, "row")} changed in`} {durationOf(run)}
      </Empty>
    );
  }
  if (state === "cancelled" && !result) {
    return (
      <Empty icon={Ban} title="Cancelled">
        {STAYS}
      </Empty>
    );
  }
  return (
    <>
      {error && (
        <Notice tone="danger">
          <pre>{reasonOf(error)}</pre>
          {/;\s*\S/.test(run.sql) && <p className="quiet">{STAYS}</p>}
          {error instanceof LakeError && error.position !== undefined && (
            <button className="link" onClick={onGoToError}>
              Go to the place
            </button>
          )}
        </Notice>
      )}
      {result && (state === "failed" || state === "cancelled") && (
        <Notice tone="warning">
          <strong>This answer is incomplete.</strong> The query{" "}
          {state === "failed" ? "failed" : "was cancelled"} after these rows.
        </Notice>
      )}
      {result && (
        <Rows key={run.began} run={run} result={result} isChart={isChart} setChart={setChart} />
      )}
      {!result && state === "running" && (
        <>
          <div className="toolbar quiet">Running for {durationOf(run)}</div>
          <Loading />
        </>
      )}
    </>
  );
}
