import {
  CellStyleModule,
  type ColDef,
  createGrid,
  type GridApi,
  type ICellRendererParams,
  InfiniteRowModelModule,
  ModuleRegistry,
  RowStyleModule,
  themeQuartz,
} from "ag-grid-community";
import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";

import type { Cell, Column, Result, Row } from "../lake/result";
import { CopyButton } from "./controls";
import { Dialog } from "./Dialog";

ModuleRegistry.registerModules([InfiniteRowModelModule, CellStyleModule, RowStyleModule]);

const LONGEST_SHOWN = 500;
const LONGEST_OPENED = 100_000;
const SAMPLED_ROWS = 100;

const theme = themeQuartz.withParams({
  backgroundColor: "var(--page)",
  foregroundColor: "var(--ink)",
  accentColor: "var(--accent)",
  borderColor: "var(--line)",
  headerBackgroundColor: "var(--panel)",
  rowHoverColor: "var(--hover)",
  browserColorScheme: "inherit",
  fontFamily: "inherit",
  dataFontSize: 12.5,
  cellHorizontalPadding: 10,
  columnBorder: true,
  wrapperBorder: false,
  wrapperBorderRadius: 0,
});

export interface Sort {
  column: string;
  isDescending: boolean;
}

export interface GridProps {
  result: Result;
  /** Of a result that is still growing. */
  length?: number;
  /** By default, all. */
  columnCount?: number;
  /** Headings of the page's own, in place of the columns' names and types. */
  titles?: string[];
  sort?: Sort | undefined;
  onSort?: (column: string) => void;
  rowClass?: (row: Row) => string;
  /** What a cell held before, if that was something else. */
  formerly?: (row: Row, column: Column) => Cell | undefined;
}

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function cellElement(cell: Cell, tag = "span"): HTMLElement {
  if (cell === null) return element(tag, "null", "NULL");
  const text = cell.length > LONGEST_SHOWN ? `${cell.slice(0, LONGEST_SHOWN)}…` : cell;
  return element(tag, "value", text.replaceAll(/\r?\n|\r/g, "↵"));
}

function headingOf(column: Column, title: string | undefined, sort: Sort | undefined) {
  const arrow = sort?.column !== column.name ? "" : sort.isDescending ? " ↓" : " ↑";
  const gui = element("div", "heading", element("b", "", (title ?? column.name) + arrow));
  if (title === undefined) gui.append(element("small", "", column.type));
  gui.title = title ?? `${column.name}: ${column.type}`;
  return class {
    getGui = () => gui;
    refresh = () => false;
  };
}

function columnsOf({
  result,
  columnCount,
  titles,
  sort,
  formerly,
  ...props
}: GridProps): ColDef<Row>[] {
  const sample = [
    ...result.rows(0, SAMPLED_ROWS),
    ...result.rows(Math.max(SAMPLED_ROWS, result.length - SAMPLED_ROWS)),
  ];
  return result.columns.slice(0, columnCount).map((column, i) => {
    const lengthOf = (row: Row) => {
      const before = formerly?.(row, column);
      return (row[i] ?? "NULL").length + (before === undefined ? 0 : (before ?? "NULL").length + 2);
    };
    const heading = Math.max(
      (titles?.[i] ?? column.name).length + 2,
      titles ? 0 : Math.min(column.type.length * 0.85, 22),
    );
    const characters = Math.max(heading, ...sample.map(lengthOf));
    return {
      colId: String(i),
      headerName: titles?.[i] ?? column.name,
      headerComponent: headingOf(column, titles?.[i], sort),
      headerClass: [column.numeric ? "number" : "", props.onSort ? "sortable" : ""],
      cellClass: column.numeric ? "number" : "",
      width: Math.min(26 + 7.6 * characters, 440),
      cellRenderer: ({ data }: ICellRendererParams<Row>) => {
        if (!data) return "";
        const [now, before] = [data[i] ?? null, formerly?.(data, column)];
        if (before === undefined) return cellElement(now);
        return element("span", "", cellElement(before, "del"), " ", cellElement(now, "ins"));
      },
    };
  });
}

/** Arrow keys move, Enter shows a value whole, and Ctrl+C copies it. Tab leaves the grid. */
export default function Grid(props: GridProps): ReactNode {
  const { result, length = result.length } = props;
  const holder = useRef<HTMLDivElement>(null);
  const api = useRef<GridApi<Row>>(null);
  const [opened, setOpened] = useState<{ column: Column; cell: Cell }>();

  const sortBy = useEffectEvent((id: string | undefined) => {
    const column = result.columns[Number(id)];
    if (column) props.onSort?.(column.name);
  });
  const open = useEffectEvent((id: string, row: Row | undefined) => {
    const column = result.columns[Number(id)];
    if (column && row) setOpened({ column, cell: row[Number(id)] ?? null });
  });
  const create = useEffectEvent((parent: HTMLElement) =>
    createGrid<Row>(parent, {
      theme,
      rowModelType: "infinite",
      maxBlocksInCache: 20,
      rowHeight: 28,
      headerHeight: props.titles ? 32 : 44,
      animateRows: false,
      enableCellTextSelection: true,
      ensureDomOrder: true,
      suppressMovableColumns: true,
      tabToNextCell: () => false,
      tabToNextHeader: () => false,
      defaultColDef: {
        sortable: false,
        suppressHeaderKeyboardEvent: ({ event, column }) => {
          if (event.key === "Enter") sortBy(column.getUniqueId());
          return false;
        },
      },
      getRowClass: ({ data }) => data && props.rowClass?.(data),
      onColumnHeaderClicked: ({ column }) => sortBy(column.getId()),
      onCellDoubleClicked: ({ column, data }) => open(column.getColId(), data),
      onCellKeyDown: (happening) => {
        if (!("column" in happening)) return;
        const [key, id] = [happening.event as KeyboardEvent, happening.column.getColId()];
        // After the key has come up, or it would press the dialog's button.
        if (key.key === "Enter") setTimeout(() => open(id, happening.data));
        if (
          key.key === "c" &&
          (key.ctrlKey || key.metaKey) &&
          isSecureContext &&
          getSelection()?.isCollapsed
        )
          void navigator.clipboard.writeText(happening.data?.[Number(id)] ?? "");
      },
    }),
  );
  // A result that grows may bring longer values, and then the columns are laid out again.
  const widths = useRef<number[]>([]);
  const layOut = useEffectEvent((isNew: boolean) => {
    const rowNumbers: ColDef<Row> = {
      colId: "row",
      pinned: "left",
      resizable: false,
      width: 22 + 7 * Math.max(4, String(result.length).length),
      cellClass: "number row-number",
      valueGetter: ({ node }) => (node?.rowIndex ?? 0) + 1,
    };
    const columns = [...(props.titles ? [] : [rowNumbers]), ...columnsOf(props)];
    const before = isNew ? [] : widths.current;
    widths.current = columns.map(({ width = 0 }, i) => Math.max(width, before[i] ?? 0));
    if (widths.current.join() === before.join()) return;
    api.current?.setGridOption(
      "columnDefs",
      columns.map((column, i) => ({ ...column, width: widths.current[i] })),
    );
  });

  useEffect(() => {
    if (!holder.current) return;
    const grid = (api.current = create(holder.current));
    return () => grid.destroy();
  }, []);
  useEffect(() => {
    layOut(true);
    api.current?.setGridOption("datasource", {
      getRows: ({ startRow, endRow, ...answer }) =>
        answer.successCallback(result.rows(startRow, endRow), result.length),
    });
  }, [result]);
  useEffect(() => {
    if (!api.current?.isLastRowIndexKnown()) return;
    layOut(false);
    api.current.setRowCount(length, true);
    api.current.refreshInfiniteCache();
  }, [length]);

  return (
    <>
      <div className="grid" ref={holder} />
      {opened && (
        <Dialog title={opened.column.name} onClose={() => setOpened(undefined)}>
          <p className="quiet">{opened.column.type}</p>
          <pre className={opened.cell === null ? "whole null" : "whole"}>
            {opened.cell?.slice(0, LONGEST_OPENED) ?? "NULL"}
          </pre>
          {(opened.cell?.length ?? 0) > LONGEST_OPENED && (
            <p className="incomplete">This is only its start. Copying takes all of it.</p>
          )}
          <footer>
            <CopyButton text={opened.cell ?? ""} label="Copy the value" />
            <button onClick={() => setOpened(undefined)}>Close</button>
          </footer>
        </Dialog>
      )}
    </>
  );
}
