/** Every value is the text that the server spelled, so none is ever rounded. */
export type Cell = string | null;
export type Row = Cell[];

export interface Column {
  name: string;
  type: string;
  numeric: boolean;
}

interface Block {
  first: number;
  bytes: Uint8Array;
}

const NEWLINE = 10;
const BLOCK_BYTES = 1 << 16;
const KEPT_BLOCKS = 32;
const decoder = new TextDecoder();

/** Rows stay bytes until they are looked at, so that millions cost the page next to nothing. */
export class Result {
  length = 0;
  byteLength = 0;
  /** What a server that did not answer may hold. */
  gaps: string[] = [];
  /** Why there are fewer rows than the query has, if there are. */
  cutShort: string | undefined;

  private readonly blocks: Block[] = [];
  private readonly parsed = new Map<Block, Row[]>();

  /** With `isCount`, the statement gave no rows, and the one value is how many it changed. */
  constructor(
    readonly columns: Column[],
    readonly isCount: boolean,
  ) {}

  /** Of whole lines, each a row. */
  append(lines: Uint8Array): void {
    for (let start = 0; start < lines.length;) {
      const first = this.length;
      let end = start;
      for (; end < lines.length && end - start < BLOCK_BYTES; this.length++)
        end = lines.indexOf(NEWLINE, end) + 1;
      this.blocks.push({ first, bytes: lines.subarray(start, end) });
      start = end;
    }
    this.byteLength += lines.length;
  }

  rows(start = 0, end = this.length): Row[] {
    const rows: Row[] = [];
    for (let place = this.blockOf(start); ; place++) {
      const block = this.blocks[place];
      if (!block || block.first >= end) return rows;
      const from = Math.max(start - block.first, 0);
      for (const row of this.parse(block).slice(from, end - block.first)) rows.push(row);
    }
  }

  /** For a query of the page's own, whose columns it knows. */
  records<T>(): T[] {
    const names = this.columns.map(({ name }) => name);
    return this.rows().map(
      (row) => Object.fromEntries(names.map((name, i) => [name, row[i]])) as T,
    );
  }

  private blockOf(row: number): number {
    let [low, high] = [0, this.blocks.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.blocks[middle]?.first ?? 0) <= row) low = middle;
      else high = middle;
    }
    return low;
  }

  private parse(block: Block): Row[] {
    const rows =
      this.parsed.get(block) ??
      (JSON.parse(`[${decoder.decode(block.bytes).trimEnd().replaceAll("\n", ",")}]`) as Row[]);
    this.parsed.delete(block);
    this.parsed.set(block, rows);
    const [oldest] = this.parsed.keys();
    if (oldest && this.parsed.size > KEPT_BLOCKS) this.parsed.delete(oldest);
    return rows;
  }
}

/** A list that the query has given as JSON. */
export const listOf = (json: Cell): string[] => (json ? (JSON.parse(json) as string[]) : []);
