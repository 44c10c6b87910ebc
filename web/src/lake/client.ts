// The page's one way to the lake: SQL, posted to /v1/sql.
import { pause } from "./pause";
import { type Column, Result } from "./result";
import { currentToken } from "./token";

const MOST_MEBIBYTES = 512;
const NEWLINE = 10;
const ROW_START = 91;

interface Refusal {
  code: string;
  message: string;
  position?: number;
}

export class LakeError extends Error {
  readonly code: string;
  /** How many code points of the SQL come before the fault. */
  readonly position: number | undefined;

  constructor({ code, message, position }: Refusal) {
    super(message);
    this.code = code;
    this.position = position;
  }
}

/** Without DuckDB's quotation of the SQL, whose caret is off in any statement but the first. */
export const reasonOf = (error: Error): string => error.message.split(/\n+LINE \d+: /)[0] ?? "";

export const hasCode = (error: unknown, ...codes: string[]): boolean =>
  error instanceof LakeError && codes.includes(error.code);

export interface RunOptions {
  signal?: AbortSignal;
  /** Give what there is, and its gaps, if a server with hot rows does not answer. */
  available?: boolean;
  onRows?: (result: Result) => void;
}

const lostContact = (message: string) => new LakeError({ code: "no_answer", message });

export async function post(
  sql: string,
  accept: string,
  options: RunOptions = {},
): Promise<Response> {
  const token = currentToken();
  const response = await fetch(`/v1/sql${options.available ? "?reads=available" : ""}`, {
    method: "POST",
    body: sql,
    headers: { Accept: accept, ...(token !== null && { Authorization: `Bearer ${token}` }) },
    signal: options.signal ?? null,
  }).catch(() => {
    options.signal?.throwIfAborted();
    throw lostContact("The server did not answer. A change that was under way may have been made.");
  });
  if (response.ok) return response;
  const refusal = (await response.json().catch(() => undefined)) as Refusal | undefined;
  throw refusal?.message
    ? new LakeError(refusal)
    : lostContact(`The answer was ${response.status} ${response.statusText}`);
}

function joined(pieces: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let end = 0;
  for (const piece of pieces) {
    whole.set(piece, end);
    end += piece.length;
  }
  return whole;
}

/** Some whole lines at a time. */
async function* linesOf(response: Response, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  const reader = response.body?.getReader();
  if (!reader) return;
  try {
    for (let unfinished: Uint8Array[] = []; ;) {
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      signal?.throwIfAborted();
      if (!value) return;
      const end = value.lastIndexOf(NEWLINE) + 1;
      if (end > 0) yield joined([...unfinished.splice(0), value.subarray(0, end)]);
      unfinished.push(value.subarray(end));
      // A read of bytes that have already come does not give the page a turn.
      await pause();
    }
  } finally {
    reader.cancel().catch(() => undefined);
  }
}

const parse = (line: Uint8Array): unknown => JSON.parse(new TextDecoder().decode(line));

/** A result that lacks rows either says so or is not returned. */
export async function run(sql: string, options: RunOptions = {}): Promise<Result> {
  const response = await post(sql, "application/vnd.lochan.cells", options);
  let result: Result | undefined;
  for await (let lines of linesOf(response, options.signal)) {
    if (!result) {
      const end = lines.indexOf(NEWLINE) + 1;
      const heading = parse(lines.subarray(0, end)) as { columns: Column[]; is_count: boolean };
      result = new Result(heading.columns, heading.is_count);
      lines = lines.subarray(end);
      if (lines.length === 0) continue;
    }
    const last = lines.lastIndexOf(NEWLINE, -2) + 1;
    const hasEnded = lines[last] !== ROW_START;
    result.append(hasEnded ? lines.subarray(0, last) : lines);
    options.onRows?.(result);
    if (hasEnded) {
      const ending = parse(lines.subarray(last)) as { gaps: string[] } | Refusal;
      if ("code" in ending) throw new LakeError(ending);
      result.gaps = ending.gaps;
      return result;
    }
    if (result.byteLength > MOST_MEBIBYTES << 20) {
      result.cutShort = `The page holds ${MOST_MEBIBYTES} MiB of a result, and this one has more.`;
      return result;
    }
  }
  throw lostContact("The connection broke before the last row.");
}
