import type { Cell } from "../lake/result";

export const DASH = "–";

export const formatCount = (count: Cell | number): string =>
  count === null ? DASH : BigInt(count).toLocaleString("en-US");

export const counted = (count: string | number, noun: string, plural = `${noun}s`): string =>
  `${formatCount(count)} ${String(count) === "1" ? noun : plural}`;

export function formatBytes(bytes: Cell | number): string {
  if (bytes === null) return DASH;
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const power = Math.floor(Math.log2(Math.max(Number(bytes), 1)) / 10);
  const size = Number(bytes) / 1024 ** power;
  return `${size.toFixed(power > 0 && size < 100 ? 1 : 0)} ${units[power] ?? ""}`;
}

/** It says 0% and 100% only if they are so. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(share * 100)}%`;
}

/** Of a date or a timestamp in UTC, as the server spells it. NaN if it is out of range. */
export function millisOf(time: string): number {
  const parts = /^(\d{4}-\d\d-\d\d)(?: ([\d:.]+)(?:\+00)?)?$/.exec(time);
  return parts ? Date.parse(`${parts[1] ?? ""}T${parts[2] ?? "00:00"}Z`) : NaN;
}

/** To the second. For the lake's own times, and never for users' data. */
export const formatTime = (time: Cell): string =>
  time === null ? DASH : time.replace(/(\.\d+)?\+00$/, " UTC");

export function formatAge(time: string): string {
  const seconds = (millisOf(time) - Date.now()) / 1000;
  const units = { year: 31_557_600, month: 2_629_800, day: 86_400, hour: 3_600, minute: 60 };
  const unit = Object.entries(units).find(([, length]) => Math.abs(seconds) >= length);
  if (!unit) return "just now";
  return new Intl.RelativeTimeFormat("en").format(
    Math.trunc(seconds / unit[1]),
    unit[0] as keyof typeof units,
  );
}
