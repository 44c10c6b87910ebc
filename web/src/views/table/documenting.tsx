// Only the fields that were edited are sent, so another's change to the rest is kept.
import { type ReactNode, useState } from "react";

import type { TableColumn } from "../../lake/catalog";
import { type Cell, listOf } from "../../lake/result";
import { callOn, type TableName } from "../../lake/sql";
import { ChangeDialog } from "../../parts/Dialog";

type Fields = Record<string, Cell>;

function DocumentDialog(props: {
  title: string;
  table: TableName;
  column?: string;
  fields: Fields;
  onClose: () => void;
}): ReactNode {
  const [fields] = useState(props.fields);
  const [edited, setEdited] = useState<Record<string, string>>({});
  const tags = edited.tags?.split(",").flatMap((tag) => tag.trim() || []);
  const named = { column_name: props.column, ...edited, tags };
  const labels: Record<string, string> = {
    description: "Description",
    owner: "Owner",
    tags: "Tags, with commas between them",
    units: "Units",
  };
  return (
    <ChangeDialog
      title={props.title}
      action="Save"
      sqlOf={(field) =>
        Object.keys(edited).length > 0
          ? `CALL ${callOn("lochan_document", props.table, { ...named, message: field("message") || undefined })}`
          : undefined
      }
      onClose={props.onClose}
    >
      {Object.entries(fields).map(([name, value]) => {
        const Field = name === "description" ? "textarea" : "input";
        return (
          <label key={name}>
            {labels[name]}
            <Field
              value={edited[name] ?? value ?? ""}
              onChange={(event) => setEdited({ ...edited, [name]: event.target.value })}
            />
          </label>
        );
      })}
      <label>
        Message, for the history
        <input name="message" autoComplete="off" />
      </label>
    </ChangeDialog>
  );
}

export function DocumentTable(props: {
  table: TableName;
  facts: Record<"description" | "owner" | "tags", Cell>;
  onClose: () => void;
}): ReactNode {
  const { description, owner, tags } = props.facts;
  const fields = { description, owner, tags: listOf(tags).join(", ") };
  return (
    <DocumentDialog
      title={`Describe ${props.table.name}`}
      table={props.table}
      fields={fields}
      onClose={props.onClose}
    />
  );
}

export function DocumentColumn(props: {
  table: TableName;
  column: TableColumn;
  onClose: () => void;
}): ReactNode {
  const { column_name, description, units } = props.column;
  return (
    <DocumentDialog
      title={`Describe ${column_name}`}
      table={props.table}
      column={column_name}
      fields={{ description, units }}
      onClose={props.onClose}
    />
  );
}
