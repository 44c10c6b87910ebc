import type { ReactNode } from "react";

import { type Schema, useCaller, useSchemas } from "../../lake/catalog";
import { CopyButton } from "../../parts/controls";
import { counted, formatCount } from "../../parts/format";
import { Chips, Facts, List, PageHeader, Section } from "../../parts/layout";
import { Loaded, Notice } from "../../parts/states";
import { Tokens } from "./Tokens";

const RIGHTS = {
  ingest: "Adds rows to streams.",
  read: "Queries, at any snapshot.",
  write: "Both of those; changes rows, tables and descriptions.",
  admin: "All of that, and upkeep and indexes. Over the whole lake, also restores and tokens.",
};

function Folder({ schema }: { schema: Schema }): ReactNode {
  return (
    <>
      <span className="with-icon">
        <code className="text">{schema.folder}</code>
        <CopyButton text={schema.folder} label={`Copy the folder of ${schema.schema_name}`} />
      </span>
      {schema.tables_elsewhere !== "0" && (
        <div className="incomplete">
          It lacks the folder of {counted(schema.tables_elsewhere, "table")}.
        </div>
      )}
    </>
  );
}

export default function AccessView(): ReactNode {
  const caller = useCaller().data;
  return (
    <>
      <PageHeader title="Access" />
      <div className="scrolling">
        <Section title="You">
          <Facts
            as="list"
            facts={{
              Name: caller?.name ?? "None, since the lake has no tokens",
              Roles: <Chips texts={caller?.roles ?? []} />,
            }}
          />
        </Section>
        {caller?.administersAll ? (
          <Tokens canCreate={caller.name !== null} />
        ) : (
          <Section title="Tokens">
            <Notice>Only an admin of the whole lake sees them.</Notice>
          </Section>
        )}
        <Section title="Roles">
          <p className="quiet">
            A role is <code>RIGHT[:SCHEMA[.TABLE]][@TENANT]</code>, such as <code>write:sales</code>
            . A token’s roles add up.
          </p>
          <Facts as="list" facts={RIGHTS} />
        </Section>
        <Section title="Folders">
          <p className="quiet">
            Roles guard the server. Whoever reads the files directly, as Spark does, is held only by
            the permissions of the disk or the store, so set those on each schema’s folder. Files
            that were added in place stay where they were.
          </p>
          <Loaded query={useSchemas()}>
            {(schemas) => (
              <List
                items={schemas}
                columns={[
                  { title: "Schema", show: (schema) => <b>{schema.schema_name}</b> },
                  { title: "Folder", show: (schema) => <Folder schema={schema} /> },
                  { title: "Tables", show: (schema) => formatCount(schema.tables), isNumber: true },
                ]}
              />
            )}
          </Loaded>
        </Section>
      </div>
    </>
  );
}
