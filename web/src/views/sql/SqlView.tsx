import type { EditorView } from "@codemirror/view";
import { Play, Square } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { useLocationProperty } from "wouter/use-browser-location";

import { loadDraft } from "../../lake/draft";
import { editorAddress } from "../../parts/address";
import { PageHeader } from "../../parts/layout";
import { createEditor, markError, placeOfError } from "./editor";
import { Outcome } from "./Outcome";
import { cancel, start, useRun } from "./run";

const RUN_KEYS = navigator.userAgent.includes("Mac") ? "⌘ Enter" : "Ctrl Enter";

const linkedSql = () => new URLSearchParams(location.hash.slice(1)).get("q");

/** The selection, or else all. The address then has the text, and so can be passed on. */
function runText({ state }: EditorView): void {
  const { from, to } = state.selection.main.empty
    ? { from: 0, to: state.doc.length }
    : state.selection.main;
  if (state.sliceDoc(from, to).trim() === "") return;
  history.replaceState(null, "", `/ui${editorAddress(state.doc.toString())}`);
  void start(state.sliceDoc(from, to), from);
}

export default function SqlView(): ReactNode {
  const holder = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const run = useRun();
  const linked = useLocationProperty(linkedSql);

  useEffect(() => {
    if (!holder.current) return;
    const view = (editor.current = createEditor(holder.current, loadDraft(), runText));
    view.focus();
    return () => view.destroy();
  }, []);
  // As an edit, so that undoing it brings the draft back.
  useEffect(() => {
    const view = editor.current;
    if (view && linked !== null && linked !== view.state.doc.toString())
      view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: linked } });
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
    <>
      <PageHeader title="SQL">
        {run?.state === "running" ? (
          <button onClick={cancel}>
            <Square size={12} /> Cancel <kbd>Esc</kbd>
          </button>
        ) : (
          <button className="primary" onClick={() => editor.current && runText(editor.current)}>
            <Play size={13} /> Run <kbd>{RUN_KEYS}</kbd>
          </button>
        )}
      </PageHeader>
      <div className="editor" ref={holder} />
      <Outcome run={run} onGoToError={goToError} />
    </>
  );
}
