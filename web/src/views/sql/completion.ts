import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import {
  PostgreSQL,
  SQLDialect,
  type SQLNamespace,
  schemaCompletionSource,
} from "@codemirror/lang-sql";
import { syntaxTree } from "@codemirror/language";

import { columnsSql, type Member, MEMBERS_SQL, type TableColumn } from "../../lake/catalog";
import { run } from "../../lake/client";
import { queryClient } from "../../lake/queries";
import { identifier } from "../../lake/sql";

const MOST_DESCRIBED = 8;
const WORDS_SQL = `
  SELECT keyword_name AS label, 'keyword' AS type, keyword_category <> 'unreserved' AS is_reserved FROM duckdb_keywords()
  UNION SELECT function_name, 'function', false FROM duckdb_functions()
  WHERE regexp_full_match(function_name, '[a-z]\\w*') AND NOT starts_with(function_name, 'icu_')`;

export const DUCKDB = SQLDialect.define({
  keywords: `select from where group by having order limit offset as on using join left right full inner outer cross
    anti semi asof positional natural lateral union all except intersect distinct with recursive materialized case when
    then else end and or not in is like ilike similar between exists any cast try_cast asc desc nulls over partition
    window qualify filter exclude replace pivot unpivot sample values insert into update set delete merge matched
    returning create alter drop table view schema macro column add rename to if default comment call begin commit
    rollback describe summarize show explain analyze at partitioned sorted truncate use lambda interval`,
  types: `${PostgreSQL.spec.types ?? ""} tinyint hugeint utinyint usmallint uinteger ubigint uhugeint struct map variant`,
  doubleDollarQuotedStrings: true,
  caseInsensitiveIdentifiers: true,
});

// What cannot be read is just not offered.
async function records<T>(sql: string, staleTime = 30_000): Promise<T[]> {
  const asked = queryClient.query({
    queryKey: ["sql", sql],
    queryFn: () => run(sql),
    staleTime,
  });
  return asked.then(
    (result) => result.records<T>(),
    () => [],
  );
}

/** The tables whose names stand anywhere in the text. */
function mentioned(text: string, members: Member[]): Member[] {
  const words = text.toLowerCase().match(/"(?:[^"]|"")*"|[\p{L}\p{N}_]+/gu) ?? [];
  const names = new Set(words.map((word) => word.replace(/^"|"$/g, "").replaceAll('""', '"')));
  return members
    .filter(
      ({ schema, name }) =>
        names.has(name.toLowerCase()) && (schema === "main" || names.has(schema.toLowerCase())),
    )
    .slice(0, MOST_DESCRIBED);
}

export async function complete(context: CompletionContext): Promise<CompletionResult | null> {
  const token = syntaxTree(context.state).resolveInner(context.pos, -1).name;
  if (/Comment|String|Number/.test(token)) return null;
  const [members, words] = await Promise.all([
    records<Member>(MEMBERS_SQL),
    records<{ label: string; type: string; is_reserved: string }>(WORDS_SQL, Infinity),
  ]);
  const reserved = new Set(
    words.filter((word) => word.is_reserved === "true").map(({ label }) => label),
  );
  const named = (label: string, type: string, detail: string, boost: number): Completion => {
    const isPlain = /^[a-z_]\w*$/i.test(label) && !reserved.has(label.toLowerCase());
    return { label, type, detail, boost, ...(!isPlain && { apply: identifier(label) }) };
  };
  const columns = new Map<Member, Completion[]>();
  await Promise.all(
    mentioned(context.state.doc.toString(), members).map(async (member) => {
      const own = await records<TableColumn>(columnsSql(member));
      columns.set(
        member,
        own.map(({ column_name, column_type }) => named(column_name, "property", column_type, 3)),
      );
    }),
  );

  const keyOf = (name: string) => name.replaceAll(".", "\\.");
  const schemas = new Map<string, [string, SQLNamespace][]>();
  for (const member of members) {
    const own = schemas.get(member.schema) ?? [];
    schemas.set(member.schema, own);
    own.push([
      keyOf(member.name),
      { self: named(member.name, "class", member.kind, 2), children: columns.get(member) ?? [] },
    ]);
  }
  const schema = Object.fromEntries(
    [...schemas].map(([name, own]) => [
      keyOf(name),
      { self: named(name, "namespace", "schema", 1), children: Object.fromEntries(own) },
    ]),
  );
  const found = await schemaCompletionSource({ dialect: DUCKDB, schema, defaultSchema: "main" })(
    context,
  );
  if (
    !found ||
    token === "QuotedIdentifier" ||
    context.state.sliceDoc(found.from - 1, found.from) === "."
  )
    return found;
  const others = words.map(({ label, type }) => ({
    label: type === "keyword" ? label.toUpperCase() : label,
    type,
  }));
  return { ...found, options: [...[...columns.values()].flat(), ...found.options, ...others] };
}
