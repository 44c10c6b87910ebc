import type { ReactNode } from "react";

import { PageHeader } from "../../parts/layout";
import Lineage from "./Lineage";

export default function LineageView(): ReactNode {
  return (
    <>
      <PageHeader title="Lineage" />
      <Lineage table={undefined} />
    </>
  );
}
