import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
} from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import { LakeError } from "../../lake/client";
import { forgetLinkedSql, saveDraft } from "../../lake/draft";
import { complete, DUCKDB } from "./completion";
import { cancel, type Run } from "./run";

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.typeName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warning)" },
  { tag: tags.comment, color: "var(--quiet)", fontStyle: "italic" },
]);

export function createEditor(
  parent: HTMLElement,
  doc: string,
  onRun: (view: EditorView) => void,
): EditorView {
  const always = (act: (view: EditorView) => void) => (view: EditorView) => {
    closeCompletion(view);
    act(view);
    return true;
  };
  return new EditorView({
    parent,
    doc,
    extensions: [
      lineNumbers(),
      history(),
      bracketMatching(),
      closeBrackets(),
      DUCKDB.language,
      syntaxHighlighting(colours),
      autocompletion({ override: [complete], icons: false }),
      placeholder("SELECT … FROM …"),
      keymap.of([
        { key: "Mod-Enter", run: always(onRun) },
        { key: "Escape", run: always(cancel) },
        { key: "Tab", run: acceptCompletion },
        ...closeBracketsKeymap,
        ...defaultKeymap,
        ...historyKeymap,
        ...searchKeymap,
      ]),
      EditorView.contentAttributes.of({ "aria-label": "SQL" }),
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        if (docChanged) saveDraft(state.doc.toString());
        if (docChanged && transactions.some((each) => each.annotation(Transaction.userEvent)))
          forgetLinkedSql();
      }),
    ],
  });
}

/** Where the run's error is in the editor, unless it has no place or the text has changed since. */
export function placeOfError(view: EditorView, { error, sql, offset }: Run): number | undefined {
  if (!(error instanceof LakeError) || error.position === undefined) return undefined;
  if (view.state.sliceDoc(offset, offset + sql.length) !== sql) return undefined;
  return offset + Array.from(sql).slice(0, error.position).join("").length;
}

export function markError(view: EditorView, run: Run | undefined): void {
  const from = run && placeOfError(view, run);
  if (from === undefined) {
    view.dispatch(setDiagnostics(view.state, []));
    return;
  }
  const word =
    /^("[^"]*"|'[^']*'|[\p{L}\p{N}_.]+|\S)/u.exec(view.state.sliceDoc(from, from + 200))?.[0] ?? "";
  const message = run?.error?.message.split("\n")[0] ?? "";
  view.dispatch(
    setDiagnostics(view.state, [{ from, to: from + word.length, severity: "error", message }]),
    {
      effects: EditorView.scrollIntoView(from),
    },
  );
}
