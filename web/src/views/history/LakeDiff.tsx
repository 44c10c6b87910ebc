import { Equal } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

import { type Member, MEMBER_COLUMNS } from "../../lake/catalog";
import { useRecords } from "../../lake/queries";
import { call } from "../../lake/sql";
import { tableAddress } from "../../parts/address";
import { formatCount } from "../../parts/format";
import { KindIcon, List } from "../../parts/layout";
import { Empty, Loaded, Notice } from "../../parts/states";

type Changed = Member & Record<"change" | "last_name", string>;

const MOST_LISTED = 500;

const CHANGES: Record<string, string> = {
  created: "Created",
  dropped: "Dropped",
  replaced: "Replaced",
  altered: "Its definition changed, and perhaps its rows",
  written: "Rows were written",
  unknown: "Not known, since a snapshot between has expired",
};

export function LakeDiff({ from, to }: { from: string; to: string }): ReactNode {
  const changed = useRecords<Changed>(
    `SELECT ${MEMBER_COLUMNS}, change, last_name FROM ${call("lochan_changed_tables", [], { from_version: from, to_version: to })}
     ORDER BY change = 'unknown', lower(schema_name), lower(table_name)`,
  );
  const linkTo = (member: Changed) => (
    <Link
      className="with-icon"
      href={tableAddress(
        { schema: member.schema, name: member.last_name },
        { tab: "history", from, to },
      )}
    >
      <KindIcon kind={member.kind} />
      {member.schema}.{member.name}
    </Link>
  );
  return (
    <Loaded query={changed}>
      {(members) =>
        members.length === 0 ? (
          <Empty icon={Equal} title="No table or view differs" />
        ) : (
          <div className="scrolling">
            {members.length > MOST_LISTED && (
              <Notice>
                These are the first {MOST_LISTED} of {formatCount(members.length)}.
              </Notice>
            )}
            <List
              items={members.slice(0, MOST_LISTED)}
              columns={[
                { title: "Table", show: linkTo },
                { title: `Since snapshot ${from}`, show: ({ change }) => CHANGES[change] },
              ]}
            />
          </div>
        )
      }
    </Loaded>
  );
}
