import { Waves } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import { type Status, STATUS_SQL, useCaller, useLog, useSchemas } from "../lake/catalog";
import { useRecords } from "../lake/queries";
import { addressOf, editorAddress } from "../parts/address";
import { formatBytes, formatCount } from "../parts/format";
import { Facts, PageHeader, Section } from "../parts/layout";
import { Empty, Loaded } from "../parts/states";
import { Timeline } from "./history/Timeline";

const RECENT = 8;

export function Overview(): ReactNode {
  const schemas = useSchemas();
  const status = useRecords<Status>(useCaller().data?.readsAll ? STATUS_SQL : undefined).data?.[0];
  const log = useLog(undefined, RECENT);
  const total = (kind: "tables" | "views") =>
    schemas.data?.reduce((sum, schema) => sum + Number(schema[kind]), 0);
  return (
    <>
      <PageHeader title="Overview" />
      <div className="scrolling">
        <Loaded query={schemas}>
          {({ length }) => (
            <Facts
              as="tiles"
              facts={{
                Schemas: formatCount(length),
                Tables: formatCount(total("tables") ?? null),
                Views: formatCount(total("views") ?? null),
                ...(status && {
                  Files: formatCount(status.files),
                  Size: formatBytes(status.size_bytes),
                  Snapshots: formatCount(status.snapshots),
                }),
              }}
            />
          )}
        </Loaded>
        {total("tables") === 0 && (
          <Empty icon={Waves} title="There are no tables yet">
            Load a file with <code>lochan import</code>, or{" "}
            <Link href={editorAddress("CREATE TABLE numbers AS FROM range(10);")}>
              make one in SQL
            </Link>
            .
          </Empty>
        )}
        <Section title="Recent changes" action={<Link href="/history">All history</Link>}>
          <Loaded query={log}>
            {(snapshots) => (
              <Timeline snapshots={snapshots} addressOf={(to) => addressOf("/history", { to })} />
            )}
          </Loaded>
        </Section>
      </div>
    </>
  );
}
