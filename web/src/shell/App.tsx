import { Compass } from "lucide-react";
import { lazy, type ReactNode, Suspense } from "react";
import { Link, Route, Switch, useLocation } from "wouter";

import { useCaller } from "../lake/catalog";
import { hasCode } from "../lake/client";
import { isSignedOut } from "../lake/queries";
import { useToken } from "../lake/token";
import { useAddress } from "../parts/address";
import { Boundary, Empty, Failed, Loading } from "../parts/states";
import { Overview } from "../views/Overview";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { TopBar } from "./TopBar";

// The editor, the grid, the charts and the graph are fetched when they are first needed.
const VIEWS = {
  "/table": lazy(() => import("../views/table/TableView")),
  "/sql": lazy(() => import("../views/sql/SqlView")),
  "/logs": lazy(() => import("../views/logs/LogsView")),
  "/history": lazy(() => import("../views/history/HistoryView")),
  "/lineage": lazy(() => import("../views/lineage/LineageView")),
  "/dictionary": lazy(() => import("../views/DictionaryView")),
  "/access": lazy(() => import("../views/access/AccessView")),
  "/connection": lazy(() => import("../views/ConnectionView")),
};

function CurrentView(): ReactNode {
  const [path] = useLocation();
  const { table } = useAddress();
  return (
    <Boundary key={JSON.stringify([path, table])}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/" component={Overview} />
          {Object.entries(VIEWS).map(([start, View]) => (
            <Route key={start} path={start}>
              <View />
            </Route>
          ))}
          <Route>
            <Empty icon={Compass} title="There is no such page">
              <Link href="/">Go to the overview</Link>
            </Empty>
          </Route>
        </Switch>
      </Suspense>
    </Boundary>
  );
}

function Workspace(): ReactNode {
  const { data: caller, error, refetch } = useCaller();
  if (error && (isSignedOut(error) || hasCode(error, "forbidden"))) return <SignIn error={error} />;
  return (
    <div className="workspace">
      <button className="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the view
      </button>
      <TopBar caller={caller} />
      <aside aria-label="Tables">{caller && <Sidebar />}</aside>
      <main tabIndex={-1}>
        {caller && <CurrentView />}
        {!caller && (error ? <Failed error={error} retry={() => void refetch()} /> : <Loading />)}
      </main>
    </div>
  );
}

export function App(): ReactNode {
  return <Workspace key={useToken()} />;
}
