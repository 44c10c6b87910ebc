import { useIsFetching } from "@tanstack/react-query";
import { LogOut, RefreshCw, SunMoon } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";

import type { Caller } from "../lake/catalog";
import { forgetDraft } from "../lake/draft";
import { refreshAll } from "../lake/queries";
import { currentToken, setToken } from "../lake/token";
import { Tab } from "../parts/controls";
import { switchTheme } from "./theme";

const PLACES = {
  "/": "Overview",
  "/sql": "SQL",
  "/logs": "Logs",
  "/history": "History",
  "/lineage": "Lineage",
  "/dictionary": "Dictionary",
  "/access": "Access",
  "/connection": "Connection",
};

function signOut() {
  forgetDraft();
  setToken(null);
}

function Tool(props: { label: string; onClick: () => void; children: ReactNode }): ReactNode {
  return (
    <button className="icon" aria-label={props.label} title={props.label} onClick={props.onClick}>
      {props.children}
    </button>
  );
}

export function TopBar({ caller }: { caller: Caller | undefined }): ReactNode {
  const [path] = useLocation();
  const isBusy = useIsFetching() > 0;
  return (
    <header className="top-bar">
      <Link href="/" className="brand">
        <img src="/ui/icon.svg" alt="" width={22} height={22} />
        Lochan
      </Link>
      <nav aria-label="Views">
        {Object.entries(PLACES).map(([place, title]) => (
          <Tab key={place} href={place} isCurrent={path === place}>
            {title}
          </Tab>
        ))}
      </nav>
      <span className="caller">{caller?.name}</span>
      <Tool label="Refresh" onClick={() => void refreshAll()}>
        <RefreshCw size={15} className={isBusy ? "turning" : undefined} />
      </Tool>
      <Tool label="Switch between light and dark" onClick={switchTheme}>
        <SunMoon size={16} />
      </Tool>
      {currentToken() !== null && (
        <Tool label="Sign out" onClick={signOut}>
          <LogOut size={15} />
        </Tool>
      )}
    </header>
  );
}
