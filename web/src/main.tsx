import "./styles/base.css";
import "./styles/controls.css";
import "./styles/shell.css";
import "./styles/views.css";

import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";

import { queryClient } from "./lake/queries";
import { takeKeyFromLink } from "./lake/token";
import { App } from "./shell/App";
import { applyTheme } from "./shell/theme";

takeKeyFromLink();
addEventListener("hashchange", takeKeyFromLink);
applyTheme();

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <QueryClientProvider client={queryClient}>
      <Router base="/ui">
        <App />
      </Router>
    </QueryClientProvider>,
  );
}
