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
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";

import { LakeError } from "../../lake/client";
import { loadDraft, saveDraft } from "../../lake/draft";
import { onTokenChange } from "../../lake/token";
import { complete, DUCKDB } from "./completion";
import { type Run, start } from "./run";

const colours = HighlightStyle.define([
  { tag: tags.keyword, color: "var(--keyword)" },
  { tag: tags.typeName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warning)" },
  { tag: tags.comment, color: "var(--quiet)", fontStyle: "italic" },
]);

// With what can be undone, which outlasts a visit to another view.
let lastState: EditorState | undefined;
onTokenChange(() => (lastState = undefined));

/** The selection, or else all. */
export function runText(view: EditorView): boolean {
  const { selection, doc } = view.state;
  const { from, to } = selection.main.empty ? { from: 0, to: doc.length } : selection.main;
  const sql = doc.sliceString(from, to);
  closeCompletion(view);
  view.focus();
  if (sql.trim() !== "") void start(sql, from);
  return true;
}

export function createEditor(parent: HTMLElement, owner: string | null): EditorView {
  return new EditorView({ parent, state: lastState ?? firstState(owner) });
}

function firstState(owner: string | null): EditorState {
  return EditorState.create({
    doc: loadDraft(owner),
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
        { key: "Mod-Enter", run: runText },
        { key: "Tab", run: acceptCompletion },
        ...closeBracketsKeymap,
        // Escape is for cancelling, even while something is selected.
        ...defaultKeymap.filter(({ key }) => key !== "Escape"),
        ...historyKeymap,
        ...searchKeymap,
      ]),
      EditorView.contentAttributes.of({ "aria-label": "SQL" }),
      EditorView.updateListener.of(({ docChanged, state }) => {
        lastState = state;
        if (docChanged) saveDraft(owner, state.doc.toString());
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
