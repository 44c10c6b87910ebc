// The editor's text, which lasts as long as the tab, and is shown to no other user of it.
const KEY = "lochan.v1.draft";

type Owner = string | null;

export function loadDraft(owner: Owner): string {
  const draft = JSON.parse(sessionStorage.getItem(KEY) ?? "null") as {
    owner: Owner;
    text: string;
  } | null;
  return draft?.owner === owner ? draft.text : "";
}

export function forgetDraft(): void {
  sessionStorage.removeItem(KEY);
}

export function saveDraft(owner: Owner, text: string): void {
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ owner, text }));
  } catch {
    // It is larger than the browser keeps, and an older one would mislead.
    forgetDraft();
  }
}
