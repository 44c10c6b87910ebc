const KEY = "lochan.v1.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export function applyTheme(): void {
  const system = prefersDark.matches ? "dark" : "light";
  document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? system;
}

/** Going back to the system's theme follows that again. */
export function switchTheme(): void {
  const wantsDark = document.documentElement.dataset.theme !== "dark";
  if (wantsDark === prefersDark.matches) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, wantsDark ? "dark" : "light");
  applyTheme();
}

prefersDark.addEventListener("change", applyTheme);
