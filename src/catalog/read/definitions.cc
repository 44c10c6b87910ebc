#include "catalog/read/definitions.h"

#include <map>

#include "catalog/read/arrangements.h"
#include "catalog/read/macros.h"
#include "catalog/read/visibility.h"
#include "catalog/row_reader.h"
#include "core/text.h"

namespace lochan {
namespace {

constexpr std::string_view kColumnColumns =
    "table_id, parent_column, column_id, column_name, column_type, nulls_allowed, initial_default, "
    "default_value, default_value_type";

// Of one table: each parent's children, in order. Those at the top have no parent.
using FieldsByParent = std::map<std::optional<FieldId>, Columns>;
using ColumnTags = std::map<std::pair<ObjectId, FieldId>, Tags>;

std::optional<DefaultValue> TakeDefault(RowReader& row) {
  auto text = row.MaybeText();
  const bool is_expression = row.MaybeText() == "expression";
  if (!text || *text == "NULL") return std::nullopt;
  return DefaultValue{*std::move(text), is_expression};
}

std::map<ObjectId, FieldsByParent> GroupFields(const Rows& rows, const ColumnTags& tags) {
  std::map<ObjectId, FieldsByParent> tables;
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_column");
    const auto table = row.Get<ObjectId>();
    Column& column = tables[table][row.Maybe<FieldId>()].emplace_back();
    column.id = row.Get<FieldId>();
    column.name = row.Text();
    column.type = ParseType(row.Text());
    column.nullable = row.MaybeBool().value_or(true);
    column.initial_default = row.MaybeText();
    column.default_value = TakeDefault(row);
    if (const auto found = tags.find({table, column.id}); found != tags.end())
      column.tags = found->second;
  }
  return tables;
}

bool HasFittingChildren(const Column& column) {
  switch (column.type.id) {
    case TypeId::kList:
      return column.children.size() == 1;
    case TypeId::kMap:
      return column.children.size() == 2;
    case TypeId::kStruct:
      return !column.children.empty();
    default:
      return column.children.empty();
  }
}

Columns TakeChildren(FieldsByParent& fields, std::optional<FieldId> parent) {
  auto node = fields.extract(parent);
  if (!node) return {};
  for (Column& column : node.mapped()) {
    column.children = TakeChildren(fields, column.id);
    if (!HasFittingChildren(column)) {
      throw Error(
          ErrorKind::kCorrupt,
          "The catalog is damaged: the fields of column \"{}\" do not fit its type. Restore "
          "the catalog from a backup",
          column.name);
    }
  }
  return std::move(node.mapped());
}

std::map<ObjectId, Tags> ReadObjectTags(const Rows& rows) {
  std::map<ObjectId, Tags> tags;
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_tag");
    const auto id = row.Get<ObjectId>();
    const std::string key = row.Text();
    if (auto value = row.MaybeText()) tags[id][key] = *std::move(value);
  }
  return tags;
}

ColumnTags ReadColumnTags(const Rows& rows) {
  ColumnTags tags;
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_column_tag");
    const std::pair column{row.Get<ObjectId>(), row.Get<FieldId>()};
    const std::string key = row.Text();
    if (auto value = row.MaybeText()) tags[column][key] = *std::move(value);
  }
  return tags;
}

Member TakeMember(RowReader& row, std::map<ObjectId, Tags>& tags) {
  const auto id = row.Get<ObjectId>();
  return {id, row.Text(), row.Get<ObjectId>(), row.Text(), std::move(tags[id])};
}

}  // namespace

Definitions LoadDefinitions(Session& session, SnapshotId snapshot, std::string_view data_path) {
  Statements statements = {
      SelectVisible("schema_id, schema_uuid, schema_name, path, path_is_relative",
                    "@ducklake_schema", snapshot),
      SelectVisible("table_id, table_uuid, schema_id, table_name, path, path_is_relative",
                    "@ducklake_table", snapshot),
      SelectVisible(R"(view_id, view_uuid, schema_id, view_name, dialect, "sql", column_aliases)",
                    "@ducklake_view", snapshot),
      SelectVisible(kColumnColumns, "@ducklake_column", snapshot,
                    "ORDER BY table_id, column_order"),
      SelectVisible(R"(object_id, "key", "value")", "@ducklake_tag", snapshot),
      SelectVisible(R"(table_id, column_id, "key", "value")", "@ducklake_column_tag", snapshot),
      {"SELECT table_id, max(column_id) FROM @ducklake_column WHERE begin_snapshot <= ? AND "
       "end_snapshot <= ? GROUP BY table_id",
       {snapshot, snapshot}},
  };
  const auto add = [&](const Statements& more) {
    statements.insert(statements.end(), more.begin(), more.end());
    return statements.size() - more.size();
  };
  const size_t arrangements_at = add(SelectArrangements(snapshot));
  const size_t macros_at = add(SelectMacros(snapshot));
  const auto results = session.Finish(std::move(statements));
  auto arrangements = ReadArrangements(std::span(results).subspan(arrangements_at));
  std::map<ObjectId, FieldId> last_ended_fields;
  for (const Cells& cells : results[6]) {
    RowReader row(cells, "ducklake_column");
    FieldId& last = last_ended_fields[row.Get<ObjectId>()];
    last = row.Get<FieldId>();
  }
  auto fields = GroupFields(results[3], ReadColumnTags(results[5]));
  auto tags = ReadObjectTags(results[4]);

  Definitions definitions;
  for (const Cells& cells : results[0]) {
    RowReader row(cells, "ducklake_schema");
    const auto id = row.Get<ObjectId>();
    definitions.Put(Schema{id, row.Text(), row.Text(), row.Path(), std::move(tags[id])});
  }
  for (const Cells& cells : results[1]) {
    RowReader row(cells, "ducklake_table");
    Table table{TakeMember(row, tags), row.Path(), {}, {}};
    const auto schema = definitions.FindSchema(table.schema_id);
    table.columns = TakeChildren(fields[table.id], std::nullopt);
    if (!schema || table.columns.empty()) {
      throw Error(
          ErrorKind::kCorrupt,
          "The catalog is damaged: table \"{}\" has no {}. Restore the catalog from a backup",
          table.name, schema ? "columns" : "schema");
    }
    table.folder = AsFolder(table.path.Under(AsFolder(schema->path.Under(data_path))));
    table.ReserveFieldsBelow(last_ended_fields[table.id].Next());
    if (auto found = arrangements.extract(table.id)) {
      table.partitioning = std::move(found.mapped().partitioning);
      table.sorting = std::move(found.mapped().sorting);
    }
    definitions.Put(std::move(table));
  }
  for (const Cells& cells : results[2]) {
    RowReader row(cells, "ducklake_view");
    View view{TakeMember(row, tags), row.Text(), row.Text(), {}};
    const std::string aliases = row.MaybeText().value_or("");
    for (std::string_view alias : SplitOutsideQuotes(aliases, ','))
      view.column_aliases.push_back(Unquote(alias));
    definitions.Put(std::move(view));
  }
  for (Macro& macro : ReadMacros(std::span(results).subspan(macros_at)))
    definitions.Put(std::move(macro));
  return definitions;
}

Statement SelectColumns(ObjectId table, SnapshotId snapshot) {
  return SelectVisible(kColumnColumns, "@ducklake_column", snapshot,
                       "AND table_id = ? ORDER BY column_order", {table});
}

Columns ReadColumns(const Rows& rows) {
  auto tables = GroupFields(rows, {});
  return tables.empty() ? Columns() : TakeChildren(tables.begin()->second, std::nullopt);
}

}  // namespace lochan
