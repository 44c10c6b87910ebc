import { type ReactNode, useState } from "react";

import { hasCode } from "../lake/client";
import { currentToken, setToken } from "../lake/token";
import { useTitle } from "../parts/address";
import { Notice } from "../parts/states";

function TokenForm({ error }: { error: Error }): ReactNode {
  const [token, setTyped] = useState("");
  const [isKept, setKept] = useState(false);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        setToken(token.trim(), isKept);
      }}
    >
      <label>
        Token
        <input
          type="password"
          required
          autoFocus
          pattern="\s*[!-~]+\s*"
          title="A token is one word, which starts with lochan_"
          placeholder="lochan_v1_…"
          value={token}
          onChange={(event) => setTyped(event.target.value)}
        />
      </label>
      <label className="check">
        <input
          type="checkbox"
          checked={isKept}
          onChange={(event) => setKept(event.target.checked)}
        />
        Stay signed in on this browser
      </label>
      {(currentToken() !== null || hasCode(error, "forbidden")) && (
        <Notice tone="danger">{error.message}</Notice>
      )}
      <button className="primary">Sign in</button>
      <p className="quiet">
        An admin makes one under Access, or with <code>lochan token create</code>.
      </p>
    </form>
  );
}

export function SignIn({ error }: { error: Error }): ReactNode {
  useTitle("Sign in");
  return (
    <main className="sign-in">
      <img src="/ui/icon.svg" alt="" width={40} height={40} />
      <h1>Sign in to Lochan</h1>
      {hasCode(error, "needs_link") ? (
        <p>
          Open the link that <code>lochan ui</code> has printed. Each run has its own.
        </p>
      ) : (
        <TokenForm error={error} />
      )}
    </main>
  );
}
