#include "engine/steward/diff.h"

#include "core/text.h"
#include "engine/errors.h"
#include "engine/functions/call.h"
#include "engine/scan/scan_function.h"
#include "engine/steward/table_text.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

unique_ptr<FunctionData> BindRowsAt(ClientContext& context, TableFunctionBindInput& input,
                                    vector<LogicalType>& types, vector<string>& names) {
  if (std::ranges::any_of(input.inputs, &Value::IsNull))
    Fail(ErrorKind::kInvalid, "No argument of lochan_rows_at can be NULL");
  input.binder->SetAlwaysRequireRebind();
  LakeCatalog& catalog = LakeCatalog::Named(context, input.inputs[0].ToString());
  LakeTransaction& transaction = LakeTransaction::Of(context, catalog);
  const auto number = [&](size_t place) { return input.inputs[place].GetValue<int64_t>(); };
  const auto definitions = transaction.DefinitionsAt(transaction.Resolve(SnapshotId{number(3)}));
  const auto table = definitions->FindTable({number(1)});
  if (!table || number(2) > number(3))
    Fail(ErrorKind::kInvalid, "lochan_rows_at needs a table of the later snapshot");
  auto& entry = dynamic_cast<LakeTableEntry&>(transaction.entries().Member(
      catalog.SchemaEntry(definitions->FindSchema(table->schema_id)->name), *definitions, table->id,
      transaction.Resolve(SnapshotId{number(2)})));
  types = entry.GetTypes();
  // By place, so that no column hides the row id.
  for (size_t i = 0; i < types.size(); ++i) names.push_back(std::format("c{}", i));
  return make_uniq<ScanBinding>(entry);
}

// Each column of `shown`, as c0, c1 and so on.
class DiffQuery {
 public:
  DiffQuery(LakeTransaction& transaction, const TableVersions& versions)
      : lake_(Quote(transaction.catalog().GetName(), '\'')),
        versions_(versions),
        shown_(versions.after ? *versions.after : *versions.before) {}

  // Rows that only moved cancel out, and the rest are paired by their ids.
  std::string ByRowId() const {
    return std::format(
        "WITH pairs AS MATERIALIZED (SELECT old.id IS NOT NULL AS was, new.id IS NOT NULL AS "
        "stays, {0}, {1} "
        "FROM (SELECT rowid AS id, {2} FROM {3}) old "
        "FULL JOIN (SELECT rowid AS id, {2} FROM {4}) new "
        "ON old.id = new.id WHERE old.id IS NULL OR new.id IS NULL OR {5}), "
        "gone AS (SELECT {6} FROM pairs WHERE NOT stays), come AS (SELECT {7} FROM pairs WHERE NOT "
        "was), "
        "differences AS (FROM pairs WHERE was AND stays "
        "UNION ALL BY NAME SELECT true AS was, false AS stays, * FROM (FROM gone EXCEPT ALL FROM "
        "come) "
        "UNION ALL BY NAME SELECT false AS was, true AS stays, * FROM (FROM come EXCEPT ALL FROM "
        "gone)) {8}",
        Each("old.c{0} AS o{0}"), Each("new.c{0} AS n{0}"), ComparableColumns(),
        Scan(shown_, versions_.from, versions_.to), Scan(shown_, versions_.to, versions_.to),
        Each("old.c{0} IS DISTINCT FROM new.c{0}", " OR "), Each("o{0}"), Each("n{0}"),
        Presentation());
  }

  std::string ByKey(const std::vector<std::string>& key) const {
    std::vector<std::string> columns;
    std::string same = key.empty() ? "false" : "old.turn = new.turn";
    for (const std::string& name : key) {
      columns.push_back(std::format("c{}", &RequireColumn(shown_, name) - shown_.columns.data()));
      same += std::format(" AND old.{0} IS NOT DISTINCT FROM new.{0}", columns.back());
    }
    // Rows that share a key are paired in order.
    const std::string turn = key.empty()
                                 ? "1"
                                 : std::format("row_number() OVER (PARTITION BY {} ORDER BY {})",
                                               Join(columns, ", "), Each("c{0}"));
    const std::string before = Side(versions_.before.get(), versions_.from);
    const std::string after = Side(versions_.after.get(), versions_.to);
    return std::format(
        "WITH differences AS (SELECT old.turn IS NOT NULL AS was, new.turn IS NOT NULL AS stays, "
        "{0}, {1} "
        "FROM (SELECT {2} AS turn, * FROM ({3} EXCEPT ALL {4})) old "
        "FULL JOIN (SELECT {2} AS turn, * FROM ({4} EXCEPT ALL {3})) new ON {5}) {6}",
        Each("old.c{0} AS o{0}"), Each("new.c{0} AS n{0}"), turn, before, after, same,
        Presentation());
  }

 private:
  // `pattern` takes the column's place, its name, its name as text, and what to show of its old and
  // its new value.
  std::string Each(std::string_view pattern, std::string_view separator = ", ") const {
    std::vector<std::string> parts;
    for (size_t i = 0; i < shown_.columns.size(); ++i) {
      const std::string name = Quote(shown_.columns[i].name);
      const std::string text = Quote(shown_.columns[i].name, '\'');
      const auto shown = [&](char side) {
        const std::string value = std::format("differences.{}{}", side, i);
        return IsRetyped(shown_.columns[i]) ? value : Shown(value, shown_.columns[i]);
      };
      const std::string was = shown('o');
      const std::string is = shown('n');
      parts.push_back(std::vformat(pattern, std::make_format_args(i, name, text, was, is)));
    }
    return Join(parts, separator);
  }

  std::string ComparableColumns() const {
    std::vector<std::string> values;
    for (const Column& column : shown_.columns) {
      const std::string name = std::format("c{}", values.size());
      values.push_back(std::format("{} AS {}", Comparable(name, column), name));
    }
    return Join(values, ", ");
  }

  // It is then compared as text: a cast from one type to the other could fail, or hide a change.
  bool IsRetyped(const Column& column) const {
    if (!versions_.before || versions_.IsOneTable()) return false;
    const Column* old = FindColumnNamed(*versions_.before, column.name);
    return old != nullptr && ToLogicalType(*old) != ToLogicalType(column);
  }

  std::string Scan(const Table& table, const Snapshot& at, const Snapshot& columns_at) const {
    return std::format("system.main.lochan_rows_at({}, {}, {}, {})", lake_, table.id.value,
                       at.id.value, columns_at.id.value);
  }

  std::string Side(const Table* table, const Snapshot& at) const {
    if (table == nullptr) return std::format("(SELECT {} WHERE false)", Each("NULL AS c{0}"));
    if (versions_.IsOneTable())
      return std::format("(SELECT {} FROM {})", ComparableColumns(),
                         Scan(shown_, at, versions_.to));
    std::vector<std::string> values;
    for (const Column& column : shown_.columns) {
      const Column* own = FindColumnNamed(*table, column.name);
      std::string value = "NULL";
      if (own != nullptr) {
        value = std::format("rows.c{}", own - table->columns.data());
        value = IsRetyped(column) ? value + "::VARCHAR" : Comparable(value, column);
      }
      values.push_back(std::format("{} AS c{}", value, values.size()));
    }
    return std::format("(SELECT {} FROM {} rows)", Join(values, ", "), Scan(*table, at, at));
  }

  std::string Presentation() const {
    return std::format(
        "SELECT CASE WHEN NOT was THEN 'added' WHEN stays THEN 'changed' ELSE 'removed' END AS "
        "change, {}, "
        "CASE WHEN was AND stays THEN map_from_entries(list_filter([{}], lambda entry: entry IS "
        "NOT NULL)) END AS previous "
        "FROM differences ORDER BY 1, 2",
        Each("CASE WHEN differences.stays THEN {4} ELSE {3} END AS {1}"),
        Each("CASE WHEN differences.o{0} IS DISTINCT FROM differences.n{0} THEN ({2}, "
             "{3}::VARCHAR) END"));
  }

  std::string lake_;
  const TableVersions& versions_;
  const Table& shown_;
};

std::shared_ptr<const Table> TableNamed(const Definitions& definitions,
                                        const std::string& schema_name, const std::string& name) {
  const auto schema = definitions.FindSchema(schema_name);
  const auto id = schema ? definitions.FindMember(schema->id, name) : std::nullopt;
  return id ? definitions.FindTable(*id) : nullptr;
}

}  // namespace

void RequireInOrder(const Snapshot& from, const Snapshot& to) {
  if (from.id <= to.id) return;
  Fail(ErrorKind::kInvalid, "Snapshot {} is later than {}. Give the earlier one first",
       from.id.value, to.id.value);
}

TableVersions FindVersions(LakeTransaction& transaction, const std::optional<std::string>& schema,
                           const std::string& name, const Snapshot& from, const Snapshot& to) {
  RequireInOrder(from, to);
  const auto earlier = transaction.DefinitionsAt(from);
  const auto later = transaction.DefinitionsAt(to);
  TableVersions versions{from, to, TableNamed(*earlier, schema.value_or(DEFAULT_SCHEMA), name),
                         TableNamed(*later, schema.value_or(DEFAULT_SCHEMA), name)};
  if (!versions.before && !versions.after) RequireTable(transaction, schema, name, to);
  if (!versions.after) versions.after = later->FindTable(versions.before->id);
  if (auto same = versions.after ? earlier->FindTable(versions.after->id) : nullptr)
    versions.before = std::move(same);
  return versions;
}

std::string RowDiffSql(LakeTransaction& transaction, const TableVersions& versions,
                       const std::vector<std::string>& key) {
  const DiffQuery query(transaction, versions);
  return key.empty() && versions.IsOneTable() ? query.ByRowId() : query.ByKey(key);
}

TableFunction RowsAtFunction() {
  TableFunction function = ScanFunction();
  function.name = "lochan_rows_at";
  function.arguments = {LogicalType::VARCHAR, LogicalType::BIGINT, LogicalType::BIGINT,
                        LogicalType::BIGINT};
  function.bind = BindRowsAt;
  // A copy of the plan would find the table by its name, and so with other columns.
  function.serialize = [](Serializer&, const optional_ptr<FunctionData>, const TableFunction&) {
    throw NotImplementedException("lochan_rows_at cannot be serialized");
  };
  function.verify_serialization = false;
  return function;
}

std::vector<SchemaChange> DiffSchemas(const TableVersions& versions) {
  const Table none;
  const Table& before = versions.before ? *versions.before : none;
  const Table& after = versions.after ? *versions.after : none;
  std::vector<SchemaChange> changes;
  const auto compare = [&](const char* change, const std::optional<std::string>& column,
                           std::optional<std::string> was, std::optional<std::string> is) {
    if (was != is) changes.push_back({change, column, std::move(was), std::move(is)});
  };
  const auto counterpart = [&](const Table& in, const Column& of) {
    return versions.IsOneTable() ? FindField(in.columns, of.id) : FindColumnNamed(in, of.name);
  };
  if (!versions.before || !versions.after) {
    changes.push_back({versions.after ? "table created" : "table dropped"});
  } else if (!versions.IsOneTable()) {
    changes.push_back({"table replaced"});
  } else {
    compare("table renamed", {}, before.name, after.name);
  }
  for (const Column& column : before.columns) {
    if (counterpart(after, column) == nullptr)
      compare("column dropped", column.name, TypeText(column), {});
  }
  for (const Column& column : after.columns) {
    const Column* old = counterpart(before, column);
    if (old == nullptr) {
      compare("column added", column.name, {}, TypeText(column));
      continue;
    }
    const auto nulls = [](const Column& of) { return of.nullable ? "NULL" : "NOT NULL"; };
    compare("column renamed", column.name, old->name, column.name);
    compare("type", column.name, TypeText(*old), TypeText(column));
    compare("nulls", column.name, nulls(*old), nulls(column));
    compare("default", column.name, DefaultText(*old), DefaultText(column));
    compare("comment", column.name, CommentOf(old->tags), CommentOf(column.tags));
  }
  compare("partitioning", {}, PartitioningText(before), PartitioningText(after));
  compare("order", {}, SortingText(before), SortingText(after));
  compare("comment", {}, CommentOf(before.tags), CommentOf(after.tags));
  return changes;
}

}  // namespace lochan::engine
