// Users' text reaches SQL only through these.

export interface TableName {
  schema: string;
  name: string;
}

export const identifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;
export const literal = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** A snapshot's id, or a tag. */
export const versionSql = (version: string): string =>
  /^\d+$/.test(version) ? version : literal(version);

export function tableSql({ schema, name }: TableName, version?: string): string {
  const at = version === undefined ? "" : ` AT (VERSION => ${versionSql(version)})`;
  return `lake.${identifier(schema)}.${identifier(name)}${at}`;
}

type Argument = string | number | boolean | null | string[] | { sql: string };

function argumentSql(value: Argument): string {
  if (value === null) return "NULL";
  if (typeof value === "string") return literal(value);
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]::VARCHAR[]`;
  return typeof value === "object" ? value.sql : String(value);
}

/** A call of one of the lake's functions. Named arguments that are undefined are left out. */
export function call(
  name: string,
  positional: Argument[] = [],
  named: Record<string, Argument | undefined> = {},
): string {
  const given = Object.entries(named).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key} => ${argumentSql(value)}`],
  );
  return `${name}(${["'lake'", ...positional.map(argumentSql), ...given].join(", ")})`;
}

/** The same, for a table or else the whole lake. */
export function callOn(
  name: string,
  table: TableName | undefined,
  named: Record<string, Argument | undefined> = {},
): string {
  return call(name, table ? [table.name] : [], { schema: table?.schema, ...named });
}

export const isOfTimes = (type: string): boolean =>
  /^(DATE|TIMESTAMP(_[A-Z]+| WITH TIME ZONE|TZ)?)$/.test(type);

export const isOfNumbers = (type: string): boolean =>
  /^(U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\))$/.test(type);
