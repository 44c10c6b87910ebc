// Names go in the query, since a browser would take a name such as .. in a path for a step.
import { useEffect } from "react";
import { useLocation } from "wouter";
import { useSearch } from "wouter/use-browser-location";

import type { TableName } from "../lake/sql";

export type Parameters = Record<string, string | undefined>;

export function addressOf(path: string, parameters: Parameters): string {
  const given = Object.entries(parameters).filter(
    (entry): entry is [string, string] => entry[1] !== undefined,
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

export const tableAddress = ({ schema, name }: TableName, more: Parameters = {}): string =>
  addressOf("/table", { schema, name, ...more });

/** It fills the editor, and never runs. After the #, so it may be long and no server sees it. */
export const editorAddress = (sql: string): string =>
  `/sql#${new URLSearchParams({ q: sql }).toString()}`;

export interface Address {
  parameters: Parameters;
  table: TableName | undefined;
  /** This one, with some parameters changed. */
  changed: (changes: Parameters) => string;
  go: (changes: Parameters, options?: { replace: boolean }) => void;
}

export function useAddress(): Address {
  const [path, navigate] = useLocation();
  // Not the router's own useSearchParams, which decodes a percent sign twice.
  const parameters: Parameters = Object.fromEntries(new URLSearchParams(useSearch()));
  const { schema = "main", name } = parameters;
  const changed = (changes: Parameters) => addressOf(path, { ...parameters, ...changes });
  return {
    parameters,
    table: name === undefined ? undefined : { schema, name },
    changed,
    go: (changes, options) => navigate(changed(changes), options),
  };
}

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Lochan`;
  }, [title]);
}
