#include "catalog/commit/write_extras.h"

#include "core/partitioning.h"

namespace lochan {
namespace {

// A new partitioning or sorting always has a new id.
template <typename T>
bool IsReplaced(const Edit<Table>& edit, std::optional<T> Table::* part) {
  const auto id = [&](const std::shared_ptr<const Table>& table) {
    return table && (*table).*part ? std::optional(((*table).*part)->id) : std::nullopt;
  };
  return id(edit.before) != id(edit.after);
}

void WritePartitioning(ObjectId table, const Partitioning& partitioning, Draft& draft) {
  const ObjectId id = draft.Real(partitioning.id);
  draft.Insert("@ducklake_partition_info", {{id, table, draft.id(), {}}});
  Rows rows;
  for (const PartitionKey& key : partitioning.keys)
    rows.push_back({id, table, rows.size(), key.field, TransformText(key)});
  draft.Insert("@ducklake_partition_column", std::move(rows));
}

void WriteSorting(ObjectId table, const Sorting& sorting, Draft& draft) {
  const ObjectId id = draft.Real(sorting.id);
  draft.Insert("@ducklake_sort_info", {{id, table, draft.id(), {}}});
  Rows rows;
  for (const SortKey& key : sorting.keys) {
    rows.push_back({id, table, rows.size(), key.expression, key.dialect,
                    key.descending ? "DESC" : "ASC",
                    key.nulls_first ? "NULLS_FIRST" : "NULLS_LAST"});
  }
  draft.Insert("@ducklake_sort_expression", std::move(rows));
}

}  // namespace

bool IsRepartitioned(const Edit<Table>& edit) { return IsReplaced(edit, &Table::partitioning); }

bool WriteArrangement(ObjectId table, const Edit<Table>& edit, Draft& draft) {
  const bool is_resorted = IsReplaced(edit, &Table::sorting);
  if (IsRepartitioned(edit)) {
    if (edit.before) draft.End("@ducklake_partition_info", "table_id = ?", {table});
    // Other writers record a reset as a partitioning with no keys.
    const auto& present = edit.after->partitioning;
    WritePartitioning(table, present ? *present : Partitioning{draft.TakeObjectId(), {}}, draft);
  }
  if (is_resorted) {
    if (edit.before) draft.End("@ducklake_sort_info", "table_id = ?", {table});
    if (edit.after->sorting) WriteSorting(table, *edit.after->sorting, draft);
  }
  return is_resorted || IsRepartitioned(edit);
}

void WriteMacro(const Edit<Macro>& edit, const Definitions& after, Draft& draft) {
  if (!edit.after) {
    draft.End("@ducklake_macro", "macro_id = ?", {edit.before->id});
    draft.changes().Add(
        edit.before->gives_table ? ChangeKind::kDroppedTableMacro : ChangeKind::kDroppedScalarMacro,
        edit.before->id);
    return;
  }
  Check(!edit.before);
  const Macro& macro = *edit.after;
  const ObjectId id = draft.Real(macro.id);
  draft.Insert("@ducklake_macro", {{draft.Real(macro.schema_id), id, macro.name, draft.id(), {}}});
  Rows overloads;
  Rows parameters;
  for (const MacroOverload& overload : macro.overloads) {
    for (int64_t place = 0; const MacroParameter& parameter : overload.parameters) {
      parameters.push_back({id, overloads.size(), place++, parameter.name, parameter.type,
                            parameter.default_text, parameter.default_type});
    }
    overloads.push_back({id, overloads.size(), overload.dialect, overload.sql,
                         macro.gives_table ? "table" : "scalar"});
  }
  draft.Insert("@ducklake_macro_impl", std::move(overloads));
  draft.Insert("@ducklake_macro_parameters", std::move(parameters));
  draft.changes().Add(
      macro.gives_table ? ChangeKind::kCreatedTableMacro : ChangeKind::kCreatedScalarMacro,
      {after.FindSchema(macro.schema_id)->name, macro.name});
}

}  // namespace lochan
