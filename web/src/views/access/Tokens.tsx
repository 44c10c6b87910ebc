import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";

import { useRecords } from "../../lake/queries";
import { type Cell, listOf } from "../../lake/result";
import { call } from "../../lake/sql";
import { CopyButton } from "../../parts/controls";
import { ChangeDialog, Dialog } from "../../parts/Dialog";
import { formatTime } from "../../parts/format";
import { Chips, List, Section } from "../../parts/layout";
import { Loaded, Notice } from "../../parts/states";

type Token = Record<"name" | "state", string> &
  Record<"roles" | "created_at" | "created_by" | "expires_at", Cell>;

// A name in double quotes may have spaces and commas.
const rolesOf = (text: string): string[] => text.match(/("[^"]*"?|[^\s,"])+/g) ?? [];

function NewToken({ isFirst, onClose }: { isFirst: boolean; onClose: () => void }): ReactNode {
  const [secret, setSecret] = useState<string>();
  if (secret !== undefined) {
    return (
      <Dialog title="The token is made" onClose={onClose}>
        <p>Copy it now. The lake keeps only its hash, so it cannot be shown again.</p>
        <pre className="whole">{secret}</pre>
        <footer>
          <CopyButton text={secret} label="Copy the token" />
          <button className="primary" onClick={onClose}>
            Done
          </button>
        </footer>
      </Dialog>
    );
  }
  return (
    <ChangeDialog
      title="New token"
      action="Create"
      sqlOf={(field) => {
        const named = {
          roles: rolesOf(field("roles")),
          expires: field("expires").trim() || undefined,
        };
        return `SELECT token FROM ${call("lochan_create_token", [field("name").trim()], named)}`;
      }}
      onDone={(result) => setSecret(result.rows()[0]?.[0] ?? "")}
      onClose={onClose}
    >
      {isFirst && (
        <Notice tone="warning">
          From the first token on, every server of this lake asks for one, also of those who send it
          streams.
        </Notice>
      )}
      <label>
        Name
        <input name="name" required autoComplete="off" />
      </label>
      <label>
        Roles
        <input
          name="roles"
          required
          placeholder="read write:sales"
          autoComplete="off"
          spellCheck={false}
        />
      </label>
      <label>
        Expires
        <input
          name="expires"
          placeholder="90 days, a date, or empty for never"
          autoComplete="off"
        />
      </label>
    </ChangeDialog>
  );
}

export function Tokens({ canCreate }: { canCreate: boolean }): ReactNode {
  const tokens = useRecords<Token>(
    `SELECT * REPLACE (to_json(roles) AS roles) FROM ${call("lochan_tokens")} ORDER BY state <> 'live', name`,
  );
  const [isCreating, setCreating] = useState(false);
  const [revoked, setRevoked] = useState<string>();
  const create = canCreate && (
    <button onClick={() => setCreating(true)}>
      <Plus size={14} /> New token
    </button>
  );
  const revoke = ({ name, state }: Token) =>
    state === "live" && (
      <button className="link" aria-label={`Revoke ${name}`} onClick={() => setRevoked(name)}>
        Revoke…
      </button>
    );
  return (
    <Section title="Tokens" action={create}>
      <Loaded query={tokens}>
        {(all) =>
          all.length === 0 ? (
            <Notice>
              There are none, so a server of this lake is open to anyone on its machine.{" "}
              {!canCreate && (
                <>
                  Make the first with <code>lochan token create</code>, or in <code>lochan ui</code>
                  .
                </>
              )}
            </Notice>
          ) : (
            <List
              items={all}
              columns={[
                { title: "Name", show: ({ name }) => <b>{name}</b> },
                {
                  title: "State",
                  show: ({ state }) => (
                    <span className={state === "live" ? "state good" : "state"}>{state}</span>
                  ),
                },
                { title: "Roles", show: ({ roles }) => <Chips texts={listOf(roles)} /> },
                {
                  title: "Made",
                  show: (token) =>
                    formatTime(token.created_at) +
                    (token.created_by ? ` by ${token.created_by}` : ""),
                },
                {
                  title: "Expires",
                  show: ({ expires_at }) => (expires_at ? formatTime(expires_at) : "Never"),
                },
                { title: "", show: revoke, isNumber: true },
              ]}
            />
          )
        }
      </Loaded>
      {isCreating && (
        <NewToken isFirst={tokens.data?.length === 0} onClose={() => setCreating(false)} />
      )}
      {revoked !== undefined && (
        <ChangeDialog
          title={`Revoke ${revoked}?`}
          action="Revoke"
          isDangerous
          sqlOf={() => `CALL ${call("lochan_revoke_token", [revoked])}`}
          onClose={() => setRevoked(undefined)}
        >
          <p>It fails on every server at once, and its queries stop. This cannot be undone.</p>
        </ChangeDialog>
      )}
    </Section>
  );
}
