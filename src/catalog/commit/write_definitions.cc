#include "catalog/commit/write_definitions.h"

#include <algorithm>
#include <map>

#include "catalog/commit/write_extras.h"
#include "core/text.h"

namespace lochan {
namespace {

// Whose tags: the table that holds them, and the key of their owner within it.
struct TagOwner {
  std::string_view table;
  std::string_view condition;
  Cells key;
};

void WriteTags(const TagOwner& owner, const Tags& before, const Tags& after, Draft& draft) {
  const auto has = [](const Tags& tags, const Tags::value_type& tag) {
    const auto found = tags.find(tag.first);
    return found != tags.end() && found->second == tag.second;
  };
  for (const auto& tag : before) {
    if (has(after, tag)) continue;
    Cells key = owner.key;
    key.emplace_back(tag.first);
    draft.End(owner.table, std::format(R"({} AND "key" = ?)", owner.condition), key);
  }
  for (const auto& tag : after) {
    if (has(before, tag)) continue;
    Cells row = owner.key;
    row.insert(row.end(), {draft.id(), {}, tag.first, tag.second});
    draft.Insert(owner.table, {row});
  }
}

// Says whether any tag changed.
template <typename T>
bool WriteObjectTags(ObjectId id, const Edit<T>& edit, Draft& draft) {
  const Tags before = edit.before ? edit.before->tags : Tags();
  const Tags after = edit.after ? edit.after->tags : Tags();
  WriteTags({"@ducklake_tag", "object_id = ?", {id}}, before, after, draft);
  return before != after;
}

template <typename T>
ObjectId RealId(const Edit<T>& edit, Draft& draft) {
  return draft.Real(edit.after ? edit.after->id : edit.before->id);
}

template <typename T>
bool IsNewlyNamed(const Edit<T>& edit) {
  return edit.after && (!edit.before || edit.before->name != edit.after->name ||
                        edit.before->schema_id != edit.after->schema_id);
}

// A field's row of `ducklake_column` from its order on, and its tags.
struct FieldRow {
  Cells cells;
  Tags tags;
};

std::map<FieldId, FieldRow> FieldRows(const Table* table) {
  std::map<FieldId, FieldRow> rows;
  if (table == nullptr) return rows;
  // Ids give the order, as with other writers, unless the fields have been rearranged.
  std::map<FieldId, FieldId> orders;
  const auto arrange = [&](const Columns& siblings) {
    std::vector<FieldId> ids;
    std::ranges::transform(siblings, std::back_inserter(ids), &Column::id);
    std::ranges::sort(ids);
    for (size_t place = 0; const Column& field : siblings) orders[field.id] = ids[place++];
  };
  arrange(table->columns);
  ForEachField(table->columns, [&](const Column& field, const Column* parent) {
    arrange(field.children);
    const DefaultValue value = field.default_value.value_or(DefaultValue{"NULL", false});
    const char* kind = value.is_expression ? "expression" : "literal";
    rows[field.id] = {{orders[field.id], field.name, ToString(field.type), field.initial_default,
                       value.text, field.nullable, parent != nullptr ? Cell(parent->id) : Cell(),
                       field.type.IsNested() && !field.default_value ? "" : kind, "duckdb"},
                      field.tags};
  });
  return rows;
}

void WriteColumns(ObjectId table, const Edit<Table>& edit, Draft& draft) {
  auto before = FieldRows(edit.before.get());
  auto after = FieldRows(edit.after.get());
  for (const auto& [field, row] : before) after.try_emplace(field);
  Rows inserts;
  for (const auto& [field, row] : after) {
    const FieldRow& old = before[field];
    WriteTags({"@ducklake_column_tag", "table_id = ? AND column_id = ?", {table, field}}, old.tags,
              row.tags, draft);
    if (old.cells == row.cells) continue;
    if (!old.cells.empty())
      draft.End("@ducklake_column", "table_id = ? AND column_id = ?", {table, field});
    if (row.cells.empty()) continue;
    Cells& cells = inserts.emplace_back(Cells{field, draft.id(), {}, table});
    cells.insert(cells.end(), row.cells.begin(), row.cells.end());
  }
  // A field that came and went within the transaction leaves a row that no snapshot sees.
  if (const auto dropped = edit.after->last_dropped_field;
      dropped && (!edit.before || *dropped >= edit.before->NextFieldId())) {
    inserts.push_back({dropped,
                       draft.id(),
                       draft.id(),
                       table,
                       dropped,
                       "dropped",
                       "boolean",
                       {},
                       "NULL",
                       true,
                       {},
                       "literal",
                       "duckdb"});
  }
  draft.Insert("@ducklake_column", std::move(inserts));
}

void WriteSchema(const Edit<Schema>& edit, Draft& draft) {
  const ObjectId id = RealId(edit, draft);
  WriteObjectTags(id, edit, draft);
  if (!edit.after) {
    draft.End("@ducklake_schema", "schema_id = ?", {id});
    draft.changes().Add(ChangeKind::kDroppedSchema, id);
  } else if (!edit.before) {
    const Schema& schema = *edit.after;
    draft.Insert("@ducklake_schema", {{id,
                                       schema.uuid,
                                       draft.id(),
                                       {},
                                       schema.name,
                                       schema.path.text,
                                       schema.path.is_relative}});
    draft.changes().Add(ChangeKind::kCreatedSchema, {schema.name});
  }
}

void WriteTable(const Edit<Table>& edit, const Definitions& after, Draft& draft) {
  const ObjectId id = RealId(edit, draft);
  const bool retagged = WriteObjectTags(id, edit, draft);
  if (!edit.after) {
    for (const char* table :
         {"@ducklake_table", "@ducklake_column", "@ducklake_column_tag", "@ducklake_partition_info",
          "@ducklake_sort_info", "@ducklake_data_file", "@ducklake_delete_file"}) {
      draft.End(table, "table_id = ?", {id});
    }
    draft.changes().Add(ChangeKind::kDroppedTable, id);
    return;
  }
  const Table& table = *edit.after;
  if (IsNewlyNamed(edit)) {
    if (edit.before) draft.End("@ducklake_table", "table_id = ?", {id});
    draft.Insert("@ducklake_table", {{id,
                                      table.uuid,
                                      draft.id(),
                                      {},
                                      draft.Real(table.schema_id),
                                      table.name,
                                      table.path.text,
                                      table.path.is_relative}});
    draft.changes().Add(ChangeKind::kCreatedTable,
                        {after.FindSchema(table.schema_id)->name, table.name});
  }
  WriteColumns(id, edit, draft);
  const bool rearranged = WriteArrangement(id, edit, draft);
  if (rearranged || (edit.before && (retagged || edit.before->columns != table.columns))) {
    draft.changes().Add(ChangeKind::kAlteredTable, id);
  }
  if (StartsTableVersion(edit)) {
    draft.Insert("@ducklake_schema_versions", {{draft.id(), draft.snapshot().schema_version, id}});
  }
}

void WriteView(const Edit<View>& edit, const Definitions& after, Draft& draft) {
  const ObjectId id = RealId(edit, draft);
  const bool retagged = WriteObjectTags(id, edit, draft);
  if (edit.before && (!edit.after || IsNewlyNamed(edit)))
    draft.End("@ducklake_view", "view_id = ?", {id});
  if (!edit.after) {
    draft.changes().Add(ChangeKind::kDroppedView, id);
    return;
  }
  if (edit.before && retagged) draft.changes().Add(ChangeKind::kAlteredView, id);
  if (!IsNewlyNamed(edit)) return;
  const View& view = *edit.after;
  std::vector<std::string> aliases;
  aliases.reserve(view.column_aliases.size());
  for (const std::string& alias : view.column_aliases) aliases.push_back(Quote(alias));
  draft.Insert("@ducklake_view", {{id,
                                   view.uuid,
                                   draft.id(),
                                   {},
                                   draft.Real(view.schema_id),
                                   view.name,
                                   view.dialect,
                                   view.sql,
                                   Join(aliases, ",")}});
  draft.changes().Add(ChangeKind::kCreatedView,
                      {after.FindSchema(view.schema_id)->name, view.name});
}

}  // namespace

bool StartsTableVersion(const Edit<Table>& edit) {
  return IsNewlyNamed(edit) ||
         (edit.after &&
          (!SameLayout(edit.before->columns, edit.after->columns) || IsRepartitioned(edit)));
}

void WriteDefinitions(const DefinitionEdits& edits, const Definitions& after, Draft& draft) {
  if (edits.empty()) return;
  draft.ChangeSchemaVersion();
  for (const auto& edit : edits.schemas) WriteSchema(edit, draft);
  for (const auto& edit : edits.tables) WriteTable(edit, after, draft);
  for (const auto& edit : edits.views) WriteView(edit, after, draft);
  for (const auto& edit : edits.macros) WriteMacro(edit, after, draft);
}

Statements WriteOptions(std::span<const Option> options) {
  Statements statements;
  for (const Option& option : options) {
    Cell scope;
    if (option.scope == OptionScope::kLake) {
      statements.push_back(
          {R"(DELETE FROM @ducklake_metadata WHERE "key" = ? AND "scope" IS NULL)", {option.key}});
    } else {
      scope = option.scope == OptionScope::kSchema ? "schema" : "table";
      statements.push_back(
          {R"(DELETE FROM @ducklake_metadata WHERE "key" = ? AND "scope" = ? AND scope_id = ?)",
           {option.key, scope, option.scope_id}});
    }
    statements.push_back({"INSERT INTO @ducklake_metadata VALUES (?, ?, ?, ?)",
                          {option.key, option.value, scope, option.scope_id}});
  }
  return statements;
}

}  // namespace lochan
