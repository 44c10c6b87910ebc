// The editor's last run, which outlasts a visit to another view.
import { useSyncExternalStore } from "react";

import { run } from "../../lake/client";
import { refreshAll } from "../../lake/queries";
import type { Result } from "../../lake/result";
import { onTokenChange } from "../../lake/token";

export interface Run {
  state: "running" | "done" | "failed" | "cancelled";
  sql: string;
  /** Where that is in the editor's text. */
  offset: number;
  began: number;
  milliseconds: number;
  /** Unless the run is done, it may be a part. */
  result?: Result;
  length: number;
  error?: Error;
}

const BETWEEN_UPDATES_MS = 200;
const listeners = new Set<() => void>();
let current: Run | undefined;
let controller: AbortController | undefined;

function publish(next: Run | undefined) {
  current = next;
  for (const listener of listeners) listener();
}

export function cancel(): void {
  controller?.abort();
}

/** It does nothing while another is running. */
export async function start(sql: string, offset: number): Promise<void> {
  if (current?.state === "running") return;
  const { signal } = (controller = new AbortController());
  const began = performance.now();
  let result: Result | undefined;
  const update = (state: Run["state"], error?: Error) => {
    if (controller?.signal !== signal) return;
    const milliseconds = performance.now() - began;
    publish({
      state,
      sql,
      offset,
      began,
      milliseconds,
      result,
      length: result?.length ?? 0,
      error,
    });
  };
  update("running");
  const ticker = setInterval(() => update("running"), BETWEEN_UPDATES_MS);
  try {
    await run(sql, { signal, onRows: (growing) => (result = growing) });
    update("done");
  } catch (error) {
    if (signal.aborted) update("cancelled");
    else update("failed", error as Error);
  }
  clearInterval(ticker);
  void refreshAll();
}

onTokenChange(() => {
  cancel();
  controller = undefined;
  publish(undefined);
});

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useRun = (): Run | undefined => useSyncExternalStore(subscribe, () => current);
