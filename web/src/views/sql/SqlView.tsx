import { isolateHistory } from "@codemirror/commands";
import type { EditorView } from "@codemirror/view";
import { Link2, Play, Square } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useLocationProperty } from "wouter/use-browser-location";

import { useCaller } from "../../lake/catalog";
import { editorAddress } from "../../parts/address";
import { CopyButton } from "../../parts/controls";
import { Dialog } from "../../parts/Dialog";
import { PageHeader } from "../../parts/layout";
import { createEditor, markError, placeOfError, runText } from "./editor";
import { Outcome } from "./Outcome";
import { cancel, useRun } from "./run";

const MOD = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";

const linkedSql = () => new URLSearchParams(location.hash.slice(1)).get("q");

function LinkDialog({ sql, onClose }: { sql: string; onClose: () => void }): ReactNode {
  const link = `${location.origin}/ui${editorAddress(sql)}`;
  return (
    <Dialog title="A link to this SQL" onClose={onClose}>
      <p>It fills the editor, and does not run. It has the text, and no token.</p>
      <pre className="whole">{link}</pre>
      <footer>
        <CopyButton text={link} label="Copy the link" />
        <button onClick={onClose}>Close</button>
      </footer>
    </Dialog>
  );
}

export default function SqlView(): ReactNode {
  const holder = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const owner = useCaller().data?.name ?? null;
  const run = useRun();
  const linked = useLocationProperty(linkedSql);
  const [shared, setShared] = useState<string>();

  useEffect(() => {
    if (!holder.current) return;
    const view = (editor.current = createEditor(holder.current, owner));
    view.focus();
    return () => view.destroy();
  }, [owner]);
  // As an edit, so that undoing it brings the draft back; and once, or going back would do it again.
  useEffect(() => {
    const view = editor.current;
    if (!view || linked === null) return;
    const changes = { from: 0, to: view.state.doc.length, insert: linked };
    view.dispatch({ changes, annotations: isolateHistory.of("full") });
    history.replaceState(null, "", location.pathname);
  }, [linked]);
  const failed = run?.state === "failed" ? run : undefined;
  useEffect(() => {
    if (editor.current) markError(editor.current, failed);
  }, [failed]);

  function goToError() {
    const anchor = editor.current && failed ? placeOfError(editor.current, failed) : undefined;
    if (anchor !== undefined)
      editor.current?.dispatch({ selection: { anchor }, scrollIntoView: true });
    editor.current?.focus();
  }

  return (
    <div
      className="filling"
      onKeyDown={({ key, defaultPrevented, target }) => {
        if (key === "Escape" && !defaultPrevented && !(target as Element).closest("dialog"))
          cancel();
      }}
    >
      <PageHeader title="SQL">
        <button onClick={() => setShared(editor.current?.state.doc.toString())}>
          <Link2 size={14} /> Link
        </button>
        {run?.state === "running" ? (
          <button onClick={cancel}>
            <Square size={12} /> Cancel <kbd>Esc</kbd>
          </button>
        ) : (
          <button className="primary" onClick={() => editor.current && runText(editor.current)}>
            <Play size={13} /> Run <kbd>{MOD} Enter</kbd>
          </button>
        )}
      </PageHeader>
      <div className="editor" ref={holder} />
      <Outcome run={run} onGoToError={goToError} />
      {shared !== undefined && <LinkDialog sql={shared} onClose={() => setShared(undefined)} />}
    </div>
  );
}
