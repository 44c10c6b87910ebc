#include "catalog/layout.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "catalog/row_reader.h"
#include "core/text.h"

namespace lochan {
namespace {

struct TableShape {
  std::string_view name;
  std::string_view columns;
};

// The specification fixes these names, types and orders.
constexpr auto kSpecifiedTables = std::to_array<TableShape>({
    {"ducklake_column",
     "column_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT, table_id BIGINT, column_order "
     "BIGINT, column_name VARCHAR, column_type VARCHAR, initial_default VARCHAR, default_value "
     "VARCHAR, nulls_allowed BOOLEAN, parent_column BIGINT, default_value_type VARCHAR, "
     "default_value_dialect VARCHAR"},
    {"ducklake_column_mapping", "mapping_id BIGINT, table_id BIGINT, \"type\" VARCHAR"},
    {"ducklake_column_tag",
     "table_id BIGINT, column_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT, \"key\" "
     "VARCHAR, \"value\" VARCHAR"},
    {"ducklake_data_file",
     "data_file_id BIGINT PRIMARY KEY, table_id BIGINT, begin_snapshot BIGINT, end_snapshot "
     "BIGINT, file_order BIGINT, path VARCHAR, path_is_relative BOOLEAN, file_format VARCHAR, "
     "record_count BIGINT, file_size_bytes BIGINT, footer_size BIGINT, row_id_start BIGINT, "
     "partition_id BIGINT, encryption_key VARCHAR, mapping_id BIGINT, partial_max BIGINT"},
    {"ducklake_delete_file",
     "delete_file_id BIGINT PRIMARY KEY, table_id BIGINT, begin_snapshot BIGINT, end_snapshot "
     "BIGINT, data_file_id BIGINT, path VARCHAR, path_is_relative BOOLEAN, format VARCHAR, "
     "delete_count BIGINT, file_size_bytes BIGINT, footer_size BIGINT, encryption_key VARCHAR, "
     "partial_max BIGINT"},
    {"ducklake_file_column_stats",
     "data_file_id BIGINT, table_id BIGINT, column_id BIGINT, column_size_bytes BIGINT, "
     "value_count BIGINT, null_count BIGINT, min_value VARCHAR, max_value VARCHAR, contains_nan "
     "BOOLEAN, extra_stats VARCHAR"},
    {"ducklake_file_partition_value",
     "data_file_id BIGINT, table_id BIGINT, partition_key_index BIGINT, partition_value VARCHAR"},
    {"ducklake_file_variant_stats",
     "data_file_id BIGINT, table_id BIGINT, column_id BIGINT, variant_path VARCHAR, shredded_type "
     "VARCHAR, column_size_bytes BIGINT, value_count BIGINT, null_count BIGINT, min_value VARCHAR, "
     "max_value VARCHAR, contains_nan BOOLEAN, extra_stats VARCHAR"},
    {"ducklake_files_scheduled_for_deletion",
     "data_file_id BIGINT, path VARCHAR, path_is_relative BOOLEAN, schedule_start TIMESTAMPTZ"},
    {"ducklake_inlined_data_tables", "table_id BIGINT, table_name VARCHAR, schema_version BIGINT"},
    {"ducklake_macro",
     "schema_id BIGINT, macro_id BIGINT, macro_name VARCHAR, begin_snapshot BIGINT, end_snapshot "
     "BIGINT"},
    {"ducklake_macro_impl",
     "macro_id BIGINT, impl_id BIGINT, dialect VARCHAR, \"sql\" VARCHAR, \"type\" VARCHAR"},
    {"ducklake_macro_parameters",
     "macro_id BIGINT, impl_id BIGINT, column_id BIGINT, parameter_name VARCHAR, parameter_type "
     "VARCHAR, default_value VARCHAR, default_value_type VARCHAR"},
    {"ducklake_metadata",
     "\"key\" VARCHAR NOT NULL, \"value\" VARCHAR NOT NULL, \"scope\" VARCHAR, scope_id BIGINT"},
    {"ducklake_name_mapping",
     "mapping_id BIGINT, column_id BIGINT, source_name VARCHAR, target_field_id BIGINT, "
     "parent_column BIGINT, is_partition BOOLEAN"},
    {"ducklake_partition_column",
     "partition_id BIGINT, table_id BIGINT, partition_key_index BIGINT, column_id BIGINT, "
     "\"transform\" VARCHAR"},
    {"ducklake_partition_info",
     "partition_id BIGINT, table_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT"},
    {"ducklake_schema",
     "schema_id BIGINT PRIMARY KEY, schema_uuid UUID, begin_snapshot BIGINT, end_snapshot BIGINT, "
     "schema_name VARCHAR, path VARCHAR, path_is_relative BOOLEAN"},
    {"ducklake_schema_versions", "begin_snapshot BIGINT, schema_version BIGINT, table_id BIGINT"},
    {"ducklake_snapshot",
     "snapshot_id BIGINT PRIMARY KEY, snapshot_time TIMESTAMPTZ, schema_version BIGINT, "
     "next_catalog_id BIGINT, next_file_id BIGINT"},
    {"ducklake_snapshot_changes",
     "snapshot_id BIGINT PRIMARY KEY, changes_made VARCHAR, author VARCHAR, commit_message "
     "VARCHAR, commit_extra_info VARCHAR"},
    {"ducklake_sort_expression",
     "sort_id BIGINT, table_id BIGINT, sort_key_index BIGINT, expression VARCHAR, dialect VARCHAR, "
     "sort_direction VARCHAR, null_order VARCHAR"},
    {"ducklake_sort_info",
     "sort_id BIGINT, table_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT"},
    {"ducklake_table",
     "table_id BIGINT, table_uuid UUID, begin_snapshot BIGINT, end_snapshot BIGINT, schema_id "
     "BIGINT, table_name VARCHAR, path VARCHAR, path_is_relative BOOLEAN"},
    {"ducklake_table_column_stats",
     "table_id BIGINT, column_id BIGINT, contains_null BOOLEAN, contains_nan BOOLEAN, min_value "
     "VARCHAR, max_value VARCHAR, extra_stats VARCHAR"},
    {"ducklake_table_stats",
     "table_id BIGINT, record_count BIGINT, next_row_id BIGINT, file_size_bytes BIGINT"},
    {"ducklake_tag",
     "object_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT, \"key\" VARCHAR, \"value\" "
     "VARCHAR"},
    {"ducklake_view",
     "view_id BIGINT, view_uuid UUID, begin_snapshot BIGINT, end_snapshot BIGINT, schema_id "
     "BIGINT, view_name VARCHAR, dialect VARCHAR, \"sql\" VARCHAR, column_aliases VARCHAR"},
});

// No query needs these to be right, only to be quick. Their names carry their version.
constexpr auto kIndexes = std::to_array<TableShape>({
    {"ducklake_column", "table_id"},
    {"ducklake_data_file", "table_id, data_file_id"},
    {"ducklake_delete_file", "table_id, data_file_id"},
    {"ducklake_file_column_stats", "table_id, column_id, data_file_id"},
    {"ducklake_file_partition_value", "table_id, data_file_id"},
    {"ducklake_inlined_data_tables", "table_id"},
    {"ducklake_schema_versions", "table_id"},
    {"ducklake_table_column_stats", "table_id, column_id"},
    {"ducklake_table_stats", "table_id"},
});

Statement CreateIndex(std::string_view name, std::string_view table, std::string_view columns) {
  return {std::format("CREATE INDEX IF NOT EXISTS lochan_v1_{} ON @{}({})", name, table, columns)};
}

// From "name TYPE [constraint]".
SpecifiedColumn ParseSpecifiedColumn(std::string_view text) {
  std::vector<std::string> words;
  for (std::string_view word : SplitOutsideQuotes(text, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return {Unquote(words[0]), words[1], Join(std::span(words).subspan(2), " ")};
}

}  // namespace

const std::map<std::string, std::vector<SpecifiedColumn>>& SpecifiedTables() {
  static const auto kTables = [] {
    std::map<std::string, std::vector<SpecifiedColumn>> tables;
    for (const TableShape& table : kSpecifiedTables) {
      for (std::string_view column : SplitOutsideQuotes(table.columns, ','))
        tables[std::string(table.name)].push_back(ParseSpecifiedColumn(column));
    }
    return tables;
  }();
  return kTables;
}

std::string DefineColumn(const Backend& backend, const SpecifiedColumn& column) {
  return std::format("{} {}{}{}", Quote(column.name), backend.CatalogType(column.type),
                     column.constraint.empty() ? "" : " ", column.constraint);
}

Statement CreateCatalogTable(const Backend& backend, const std::string& name,
                             std::string_view prefix) {
  std::vector<std::string> columns;
  for (const SpecifiedColumn& column : SpecifiedTables().at(name))
    columns.push_back(DefineColumn(backend, column));
  return {std::format("CREATE TABLE @{}{}({})", prefix, name, Join(columns, ", "))};
}

Statements CreateCatalogIndexes(const Backend& backend, std::string_view prefix) {
  Statements statements;
  if (!backend.WantsIndexes()) return statements;
  for (const TableShape& index : kIndexes) {
    statements.push_back(
        CreateIndex(index.name, std::format("{}{}", prefix, index.name), index.columns));
  }
  // Being partial, it costs an insert nothing, and misleads no plan for the live files.
  if (backend.HasPartialIndexes()) {
    statements.push_back(
        CreateIndex("ended_files", std::format("{}ducklake_data_file", prefix), "end_snapshot"));
    statements.back().sql += " WHERE end_snapshot IS NOT NULL";
  }
  return statements;
}

Statements CreateCatalogTables(const Backend& backend, std::string_view prefix) {
  Statements statements;
  for (const auto& [name, columns] : SpecifiedTables())
    statements.push_back(CreateCatalogTable(backend, name, prefix));
  std::ranges::move(CreateCatalogIndexes(backend, prefix), std::back_inserter(statements));
  return statements;
}

CatalogShape ReadCatalogShape(const Rows& rows) {
  CatalogShape shape;
  for (const Cells& cells : rows) {
    RowReader row(cells, "the list of its tables");
    std::set<std::string>& columns = shape[row.Text()];
    columns.insert(row.Text());
  }
  return shape;
}

bool CanInline(const Backend& backend, const Columns& columns) {
  bool fits = std::ranges::none_of(columns, [](const Column& column) {
    const std::string name = FoldCase(column.name);
    return name == "row_id" || name == "begin_snapshot" || name == "end_snapshot" ||
           name.find('\0') != std::string::npos;
  });
  ForEachField(columns, [&](const Column& field, const Column*) {
    const bool has_text_form =
        field.type.id != TypeId::kVariant && field.type.id != TypeId::kGeometry;
    fits &= has_text_form || backend.TakesNativeValues();
  });
  return fits && backend.CanHold(columns);
}

std::string InlinedDataTableName(ObjectId table, SchemaVersion version) {
  return std::format("ducklake_inlined_data_{}_{}", table.value, version.value);
}

std::string InlinedDeleteTableName(ObjectId table) {
  return std::format("ducklake_inlined_delete_{}", table.value);
}

Statements CreateInlinedDataTable(const Backend& backend, std::string_view name,
                                  const Columns& columns) {
  std::string sql =
      std::format("CREATE TABLE {}(row_id BIGINT, begin_snapshot BIGINT, end_snapshot BIGINT",
                  CatalogTable(name));
  for (const Column& column : columns) {
    sql += std::format(", {} {}", Quote(column.name), backend.InlinedType(column));
  }
  Statements statements = {{sql + ")"}};
  // By this a reader finds the rows that are new to it.
  if (backend.WantsIndexes()) statements.push_back(CreateIndex(name, name, "begin_snapshot"));
  return statements;
}

Statements DropInlinedDataTable(ObjectId table, const std::string& name) {
  return {{"DROP TABLE IF EXISTS " + CatalogTable(name)},
          {"DELETE FROM @ducklake_inlined_data_tables WHERE table_id = ? AND table_name = ?",
           {table, name}}};
}

Statement CreateInlinedDeleteTable(ObjectId table) {
  return {std::format("CREATE TABLE {}(file_id BIGINT, row_id BIGINT, begin_snapshot BIGINT)",
                      CatalogTable(InlinedDeleteTableName(table)))};
}

Statements CreateSummariesTable(const Backend& backend) {
  Statements statements = {{std::format(
      "CREATE TABLE @{0}(table_id BIGINT, column_id BIGINT, first_file_id BIGINT, end_file_id "
      "BIGINT, kind VARCHAR, file_count BIGINT, record_count BIGINT, overall {1}, ranges {1})",
      kSummariesTable, backend.InlinedType({.type = {TypeId::kBlob}}))}};
  if (backend.WantsIndexes()) {
    statements.push_back(
        CreateIndex("file_summaries_key", kSummariesTable, "table_id, column_id, first_file_id"));
  }
  return statements;
}

std::string CatalogTable(std::string_view name) { return "@" + Quote(name); }

}  // namespace lochan
