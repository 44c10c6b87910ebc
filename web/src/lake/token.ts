import { useSyncExternalStore } from "react";

const KEY = "lochan.v1.token";
const listeners = new Set<() => void>();

export const currentToken = (): string | null =>
  sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY);

/** One that is not `kept` ends with the tab. */
export function setToken(token: string | null, kept = false): void {
  sessionStorage.removeItem(KEY);
  localStorage.removeItem(KEY);
  if (token !== null) (kept ? localStorage : sessionStorage).setItem(KEY, token);
  for (const listener of listeners) listener();
}

export function onTokenChange(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

// Another tab has signed in or out.
addEventListener("storage", ({ key }) => {
  if (key === KEY) for (const listener of listeners) listener();
});

export const useToken = (): string | null => useSyncExternalStore(onTokenChange, currentToken);

/** That of `lochan ui`, which is worth nothing once the program has ended. */
export function takeKeyFromLink(): void {
  const key = /^#key=([0-9a-f]{64})$/.exec(location.hash)?.[1];
  if (key === undefined) return;
  history.replaceState(null, "", location.pathname + location.search);
  setToken(key, true);
}
