import { Check, Copy, Download, Search } from "lucide-react";
import { type ComponentProps, type ReactNode, useEffect, useState } from "react";
import { Link } from "wouter";

import { save } from "../lake/download";
import { Failed } from "./states";

export function SearchBox(props: ComponentProps<"input"> & { label: string }): ReactNode {
  const { label, ...input } = props;
  return (
    <span className="search">
      <Search size={14} />
      <input type="search" aria-label={label} placeholder={label} spellCheck={false} {...input} />
    </span>
  );
}

/** The value, once typing has paused. */
export function useSettled<T>(value: T): T {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), 150);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

export function Choice<T extends string>(props: {
  label: string;
  value: T;
  /** Each is a value and its text. */
  options: readonly (readonly [T, string])[];
  onChange: (value: T) => void;
}): ReactNode {
  return (
    <select
      aria-label={props.label}
      title={props.label}
      value={props.value}
      onChange={(event) => props.onChange(event.target.value as T)}
    >
      {props.options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Toggle(props: {
  on: boolean;
  onChange: (on: boolean) => void;
  children: ReactNode;
}): ReactNode {
  return (
    <button type="button" aria-pressed={props.on} onClick={() => props.onChange(!props.on)}>
      {props.children}
    </button>
  );
}

export function Tab(props: { href: string; isCurrent: boolean; children: ReactNode }): ReactNode {
  return (
    <Link href={props.href} aria-current={props.isCurrent ? "page" : undefined}>
      {props.children}
    </Link>
  );
}

/** Browsers have no clipboard for a page that comes over plain HTTP from another machine. */
export function CopyButton({ text, label }: { text: string; label: string }): ReactNode {
  const [copied, setCopied] = useState<string>();
  if (!isSecureContext) return null;
  return (
    <button
      type="button"
      className="icon"
      aria-label={label}
      title={label}
      onClick={() => void navigator.clipboard.writeText(text).then(() => setCopied(text))}
      onBlur={() => setCopied(undefined)}
    >
      {copied === text ? <Check size={14} /> : <Copy size={14} />}
    </button>
  );
}

export function DownloadButton(props: {
  file: string;
  make: (() => Promise<Blob>) | undefined;
  children: ReactNode;
}): ReactNode {
  const [state, setState] = useState<"busy" | Error>();
  async function download(make: () => Promise<Blob>) {
    setState("busy");
    try {
      save(props.file, await make());
      setState(undefined);
    } catch (error) {
      setState(error as Error);
    }
  }
  return (
    <>
      <button
        disabled={!props.make || state === "busy"}
        aria-busy={state === "busy"}
        title={`Download as ${props.file}`}
        onClick={() => props.make && void download(props.make)}
      >
        <Download size={14} />
        {props.children}
      </button>
      {state instanceof Error && <Failed error={state} />}
    </>
  );
}
