// The editor's text, which lasts as long as the tab, or until its user signs out.
const KEY = "lochan.v1.draft";

export const loadDraft = (): string => sessionStorage.getItem(KEY) ?? "";

export function saveDraft(text: string): void {
  try {
    sessionStorage.setItem(KEY, text);
  } catch {
    // It is larger than the browser keeps, and an older one would mislead.
    sessionStorage.removeItem(KEY);
  }
}

/** Takes the text out of the address, or a reload would put it in place of the draft. */
export function forgetLinkedSql(): void {
  if (location.hash) history.replaceState(null, "", location.pathname + location.search);
}
