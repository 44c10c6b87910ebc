import { type ReactNode, useId, useLayoutEffect, useRef } from "react";

import { reasonOf } from "../lake/client";
import { useChange } from "../lake/queries";
import type { Result } from "../lake/result";
import { Notice } from "./states";

export function Dialog(props: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  // Closing it, and not just removing it, gives the focus back.
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={props.onClose}>
      <h2 id={titleId}>{props.title}</h2>
      {props.children}
    </dialog>
  );
}

/** A form that changes the lake by one statement. If that fails, what was typed stays. */
export function ChangeDialog(props: {
  title: string;
  action: string;
  isDangerous?: boolean;
  /** Undefined if there is nothing to do. */
  sqlOf: (field: (name: string) => string) => string | undefined;
  onDone?: (result: Result) => void;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  const change = useChange();
  function submit(form: FormData) {
    const sql = props.sqlOf((name) => (form.get(name) as string | null) ?? "");
    if (sql === undefined) props.onClose();
    else change.mutate(sql, { onSuccess: props.onDone ?? props.onClose });
  }
  return (
    <Dialog title={props.title} onClose={props.onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          submit(new FormData(event.currentTarget));
        }}
      >
        {props.children}
        {change.error && <Notice tone="danger">{reasonOf(change.error)}</Notice>}
        <footer>
          <button type="button" onClick={props.onClose} disabled={change.isPending}>
            Cancel
          </button>
          <button
            className={props.isDangerous ? "danger" : "primary"}
            disabled={change.isPending}
            aria-busy={change.isPending}
          >
            {props.action}
          </button>
        </footer>
      </form>
    </Dialog>
  );
}
