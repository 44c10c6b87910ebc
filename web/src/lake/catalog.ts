// What several views ask of the lake.
import { useQuery, type UseQueryResult } from "@tanstack/react-query";

import { run } from "./client";
import { CALLER_KEY, useRecords } from "./queries";
import { type Cell, listOf } from "./result";
import { call, callOn, type TableName } from "./sql";

export interface Member extends TableName {
  kind: string;
}

export const MEMBER_COLUMNS = "schema_name AS schema, table_name AS name, kind";
export const MEMBERS_SQL = `SELECT ${MEMBER_COLUMNS} FROM ${call("lochan_search")}`;

export const useMembers = (): UseQueryResult<Member[]> => useRecords(MEMBERS_SQL);

export interface Schema {
  schema_name: string;
  folder: string;
  tables: string;
  views: string;
  tables_elsewhere: string;
}

export const useSchemas = (): UseQueryResult<Schema[]> =>
  useRecords(`FROM ${call("lochan_schemas")}`);

export interface TableColumn {
  column_name: string;
  column_type: string;
  nullable: string;
  default_value: Cell;
  description: Cell;
  units: Cell;
}

export const columnsSql = (table: TableName, version?: string): string =>
  `FROM ${callOn("lochan_describe", table, { version })}`;

export interface Snapshot {
  snapshot_id: string;
  snapshot_time: string;
  author: Cell;
  message: Cell;
  changes: Cell;
  tags: Cell;
}

export const useLog = (table: TableName | undefined, last: number): UseQueryResult<Snapshot[]> =>
  useRecords(
    `SELECT * REPLACE (to_json(changes) AS changes, to_json(tags) AS tags)
     FROM ${callOn("lochan_log", table, { last })}`,
    { keepsPrevious: true },
  );

/** The table or view as `version` knew it, or nothing if it was not there. */
export const useMemberAt = (
  table: TableName | undefined,
  version: string | undefined,
): UseQueryResult<Member[]> =>
  useRecords(
    table && version !== undefined
      ? `SELECT ${MEMBER_COLUMNS} FROM ${callOn("lochan_name_at", table, { version })}`
      : undefined,
  );

export interface Status {
  catalog: string;
  data_path: string;
  format_version: Cell;
  encrypted: string;
  snapshot_id: string;
  snapshot_time: string;
  snapshots: string;
  schemas: string;
  tables: string;
  views: string;
  files: string;
  size_bytes: string;
  history_bytes: string;
  files_awaiting_cleanup: string;
  expire_older_than: Cell;
  delete_older_than: string;
}

export const STATUS_SQL = `FROM ${call("lochan_status")}`;

export interface Caller {
  name: Cell;
  roles: string[];
  readsAll: boolean;
  administersAll: boolean;
}

export function useCaller(): UseQueryResult<Caller> {
  return useQuery({
    queryKey: CALLER_KEY,
    staleTime: Infinity,
    retryOnMount: false,
    async queryFn() {
      const sql = `SELECT caller, to_json(roles), can_read, can_administer FROM ${call("lochan_rights")}`;
      const [name = null, roles = null, reads, administers] = (await run(sql)).rows()[0] ?? [];
      return {
        name,
        roles: listOf(roles),
        readsAll: reads === "true",
        administersAll: administers === "true",
      };
    },
  });
}

export function useCanWrite(table: TableName): boolean {
  const rights = useRecords<{ can_write: string }>(`FROM ${callOn("lochan_rights", table)}`);
  return rights.data?.[0]?.can_write === "true";
}
