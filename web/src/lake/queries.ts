import {
  keepPreviousData,
  QueryCache,
  QueryClient,
  skipToken,
  useMutation,
  type UseMutationResult,
  useQuery,
  type UseQueryResult,
} from "@tanstack/react-query";
import { useCallback } from "react";

import { hasCode, run } from "./client";
import type { Result } from "./result";
import { onTokenChange } from "./token";

export const CALLER_KEY = ["caller"];

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error, query) {
      if (query.queryKey[0] !== CALLER_KEY[0] && isSignedOut(error))
        void queryClient.invalidateQueries({ queryKey: CALLER_KEY });
    },
  }),
  defaultOptions: {
    // The server may be on this machine, whatever the network does.
    mutations: { networkMode: "always" },
    queries: {
      networkMode: "always",
      retry: (failures, error) => failures < 3 && hasCode(error, "overloaded"),
      staleTime: 2_000,
      gcTime: 60_000,
      structuralSharing: false,
    },
  },
});

// What one token was shown is not for the next.
onTokenChange(() => {
  queryClient.clear();
});

export const isSignedOut = (error: unknown): boolean =>
  hasCode(error, "unauthenticated", "needs_link");

export interface ReadOptions {
  everyMs?: number | undefined;
  /** Show the last answer until the next has come. */
  keepsPrevious?: boolean;
  /** Do not read it again merely because the window has come to the front. */
  isCostly?: boolean;
}

function useRead<T>(
  sql: string | undefined,
  select: (result: Result) => T,
  { everyMs, keepsPrevious, isCostly }: ReadOptions,
): UseQueryResult<T> {
  return useQuery({
    queryKey: ["sql", sql],
    queryFn: sql === undefined ? skipToken : ({ signal }) => run(sql, { signal, available: true }),
    select,
    refetchInterval: everyMs ?? false,
    refetchOnWindowFocus: !isCostly,
    ...(keepsPrevious && { placeholderData: keepPreviousData }),
  });
}

const asItIs = (result: Result) => result;

/** Of a query that changes nothing. It waits while `sql` is undefined. */
export const useResult = (
  sql: string | undefined,
  options: ReadOptions = {},
): UseQueryResult<Result> => useRead(sql, asItIs, options);

export function useRecords<T>(
  sql: string | undefined,
  options: ReadOptions = {},
): UseQueryResult<T[]> {
  return useRead(
    sql,
    useCallback((result: Result) => result.records<T>(), []),
    options,
  );
}

export const refreshAll = (): Promise<void> => queryClient.invalidateQueries();

/** Even a failure may have changed the lake, so all is read again. */
export const useChange = (): UseMutationResult<Result, Error, string> =>
  useMutation({
    mutationFn: (sql: string) => run(sql),
    onSettled: () => void refreshAll(),
    gcTime: 0,
  });
