import { SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";

import { type TableColumn, useCaller } from "../../lake/catalog";
import { useRecords, useResult } from "../../lake/queries";
import { call } from "../../lake/sql";
import { useAddress } from "../../parts/address";
import { counted, formatCount, formatTime, millisOf } from "../../parts/format";
import { Empty, Failed, Incomplete, Loaded, Notice } from "../../parts/states";
import { Histogram } from "./Histogram";
import { Lines } from "./Lines";
import {
  barWidth,
  countsSql,
  extentOf,
  extentSql,
  linesSql,
  type Search,
  totalSql,
} from "./search";

const FIRST_LINES = 200;
const MOST_LINES = 5_000;
const TAIL_MS = 1_500;

// A loss is of arrival times. Events may come late, so any loss since the range began may be of it.
function Losses({ from }: { from: number }): ReactNode {
  const sql = useCaller().data?.readsAll ? `FROM ${call("lochan_stream_losses")}` : undefined;
  const losses = useRecords<{ lost_until: string; reason: string | null }>(sql).data ?? [];
  const loss = losses.findLast(({ lost_until }) => millisOf(lost_until) >= from);
  return (
    loss && (
      <Notice tone="warning">
        <strong>This answer may be incomplete.</strong> Rows that arrived before{" "}
        {formatTime(loss.lost_until)} were declared lost{loss.reason && `: ${loss.reason}`}.
      </Notice>
    )
  );
}

export function Matches(props: {
  search: Search;
  columns: TableColumn[];
  isLive: boolean;
}): ReactNode {
  const { search, columns } = props;
  const { go } = useAddress();
  const [most, setMost] = useState(FIRST_LINES);
  const options = { everyMs: props.isLive ? TAIL_MS : undefined, isCostly: true };
  const hasTimes = search.timeColumn !== undefined;
  const lines = useResult(linesSql(search, most), { ...options, keepsPrevious: true });
  const extent = useResult(
    hasTimes && search.span === undefined ? extentSql(search) : undefined,
    options,
  );
  const ends = extent.data && extentOf(extent.data.rows()[0] ?? []);
  const span = search.span ?? (ends && ends[1] - ends[0]);
  const width = span === undefined ? undefined : barWidth(span);
  const counts = useResult(
    !hasTimes ? totalSql(search) : width === undefined ? undefined : countsSql(search, width),
    options,
  );
  const [from, to] = ends ?? [counts.dataUpdatedAt - (span ?? 0), counts.dataUpdatedAt];
  const total = counts.data?.rows().reduce((sum, [, matches]) => sum + Number(matches), 0);
  const error = counts.error ?? extent.error;

  return (
    <Loaded query={lines}>
      {(result) => (
        <>
          <Incomplete results={[result, counts.data]} />
          {counts.data && columns.some(({ column_name }) => column_name === "_received") && (
            <Losses from={from} />
          )}
          {error && !lines.error && <Failed error={error} />}
          {result.length === 0 ? (
            <Empty icon={SearchX} title={props.isLive ? "Waiting for a match" : "Nothing matches"}>
              {(search.span ?? search.since ?? search.until) !== undefined && hasTimes && (
                <button
                  className="link"
                  onClick={() => go({ range: "all", since: undefined, until: undefined })}
                >
                  Search all time
                </button>
              )}
            </Empty>
          ) : (
            <>
              {hasTimes && counts.data && width ? (
                <Histogram
                  counts={counts.data}
                  width={width}
                  from={from}
                  to={to}
                  onPick={(since, until) => go({ range: "custom", since, until, live: undefined })}
                />
              ) : (
                hasTimes && <div className="log-histogram" />
              )}
              <Lines result={result} />
              <footer className="status-bar">
                {result.length < most
                  ? counted(result.length, "match", "matches")
                  : `${hasTimes ? "The newest" : "The first"} ${formatCount(result.length)} of ${
                      total === undefined ? "the" : formatCount(Math.max(total, result.length))
                    } matches`}
                {result.length >= most && most < MOST_LINES && (
                  <button className="link" onClick={() => setMost(most * 5)}>
                    Show more
                  </button>
                )}
                <span className="spacer" />
                {hasTimes && "Times are in UTC. Click a bar to narrow the range."}
              </footer>
            </>
          )}
        </>
      )}
    </Loaded>
  );
}
