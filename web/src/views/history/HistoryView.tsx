import type { ReactNode } from "react";

import { PageHeader } from "../../parts/layout";
import History from "./History";

export default function HistoryView(): ReactNode {
  return (
    <>
      <PageHeader title="History" />
      <History table={undefined} />
    </>
  );
}
