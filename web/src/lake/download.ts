import { post } from "./client";
import { pause } from "./pause";
import type { Cell, Result, Row } from "./result";

export function save(name: string, content: Blob): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Piece by piece, with a pause for the page between them. */
async function spell(result: Result, line: (row: Row, index: number) => string): Promise<Blob[]> {
  const rowsPerPiece = Math.ceil((result.length * (1 << 19)) / result.byteLength);
  const pieces: Blob[] = [];
  for (let start = 0; start < result.length; start += rowsPerPiece) {
    const rows = result.rows(start, start + rowsPerPiece);
    pieces.push(new Blob([rows.map((row, i) => line(row, start + i)).join("")]));
    await pause();
  }
  return pieces;
}

// Empty text is quoted, which tells it from NULL.
function csvField(cell: Cell, isNumber: boolean): string {
  if (cell === null) return "";
  const text = !isNumber && /^[=+\-@\t\r]/.test(cell) ? `'${cell}` : cell;
  return text === "" || /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** For a spreadsheet, so text that could be a formula gets an apostrophe. */
export async function csvOf(result: Result): Promise<Blob> {
  const { columns } = result;
  const header = columns.map(({ name }) => csvField(name, false)).join(",");
  const rows = await spell(
    result,
    (row) => `${columns.map(({ numeric }, i) => csvField(row[i] ?? null, numeric)).join(",")}\n`,
  );
  return new Blob([`\uFEFF${header}\n`, ...rows], { type: "text/csv" });
}

/** Every value as it is. Numbers keep all their digits. */
export async function jsonOf(result: Result): Promise<Blob> {
  const taken = new Set<string>();
  const members = result.columns.map(({ name, type, numeric }) => {
    let key = name;
    for (let n = 2; taken.has(key); n++) key = `${name}_${n}`;
    taken.add(key);
    const start = `${JSON.stringify(key)}:`;
    return (cell: Cell) => {
      const isBare = cell !== null && (type === "BOOLEAN" || (numeric && /^-?[\d.]/.test(cell)));
      return (
        start +
        (isBare ? cell.replace(/^(-?)\./, (_, sign: string) => `${sign}0.`) : JSON.stringify(cell))
      );
    };
  });
  const rows = await spell(
    result,
    (row, index) =>
      `${index > 0 ? ",\n " : ""}{${members.map((member, i) => member(row[i] ?? null)).join(",")}}`,
  );
  return new Blob(["[", ...rows, "]\n"], { type: "application/json" });
}

/** The server runs the query, and writes the workbook. */
export async function workbookOf(sql: string): Promise<Blob> {
  const type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  return (await post(sql, type)).blob();
}
