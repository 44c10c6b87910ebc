#include "engine/iceberg/commit/change_definition.h"

#include "core/text.h"
#include "engine/ddl/edits.h"
#include "engine/ddl/stored_sql.h"
#include "engine/errors.h"
#include "engine/functions/call.h"
#include "engine/settings.h"
#include "formats/iceberg/lake_columns.h"
#include "formats/iceberg/partitioning.h"
#include "formats/iceberg/served_table.h"

namespace lochan::engine {
namespace {

std::vector<SortKey> SortKeysOf(const formats::iceberg::SortOrder& order, const Columns& columns) {
  std::vector<SortKey> keys;
  for (const formats::iceberg::SortField& field : order.fields) {
    const auto column = std::ranges::find(columns, field.source, &Column::id);
    if (column == columns.end() || field.transform != "identity")
      Fail(ErrorKind::kUnsupported,
           "Here a table is sorted only by its top-level columns, as they are");
    keys.push_back({Quote(column->name), kDialect, field.descending, field.nulls_first});
  }
  return keys;
}

}  // namespace

Table BlankTable(LakeTransaction& transaction, const std::string& schema, const std::string& name,
                 const std::optional<std::string>& uuid) {
  if (!Value::StringIsValid(name) || name.find('\0') != std::string::npos)
    Fail(ErrorKind::kInvalid, "A table's name must be UTF-8, and have no NUL");
  Table table = DefineTable(transaction, schema, CreateTableInfo("", schema, name));
  if (!uuid) return table;
  Lake& lake = transaction.catalog().lake();
  // Those that the caller cannot see count too.
  const auto all = lake.GetDefinitions(transaction.snapshot(), PatienceOf(transaction.client()));
  const auto has_it = [&](const auto& entry) { return entry.second->uuid == *uuid; };
  hugeint_t parsed;
  if (!UUID::FromString(*uuid, parsed) || UUID::ToString(parsed) != *uuid ||
      std::ranges::any_of(all->tables(), has_it) ||
      std::ranges::any_of(transaction.definitions()->tables(), has_it))
    Fail(ErrorKind::kInvalid, "The UUID \"{}\" is malformed or taken", Excerpt(*uuid, 40));
  table.uuid = *uuid;
  table.path = FolderFor(table.name, table.uuid);
  table.folder = table.path.Under(RequireSchema(transaction, schema)->path.Under(lake.data_path()));
  return table;
}

Table DefinedAsClient(LakeTransaction& transaction, Table table,
                      const formats::iceberg::TableMetadata& served,
                      const formats::iceberg::TableMetadata& wanted, bool keeps_rows) {
  namespace ice = formats::iceberg;
  const Columns& columns = wanted.SchemaWith(wanted.schema_id).columns;
  if (columns.empty()) Fail(ErrorKind::kInvalid, "A new table needs a schema");
  if (const Columns& shown = served.SchemaWith(served.schema_id).columns; columns != shown) {
    const FieldId next = table.NextFieldId();
    table.columns = ice::LakeColumnsFor(columns, shown, table, keeps_rows);
    table.ReserveFieldsBelow(next);
    for (const Column& column : table.columns) CheckColumnName(column.name);
  }
  const auto& fields = wanted.SpecWith(wanted.spec_id).fields;
  if (fields != served.SpecWith(served.spec_id).fields || !keeps_rows) {
    auto keys = ice::KeysOf(wanted.SpecWith(wanted.spec_id), table.columns);
    const bool is_as_served = keys == ice::KeysOf(ice::SpecOf(table), table.columns);
    if (!is_as_served) table.partitioning = {transaction.NewObjectId(), std::move(keys)};
    if (table.partitioning && table.partitioning->keys.empty()) table.partitioning.reset();
  }
  const ice::SortOrder& order = wanted.SortOrderWith(wanted.sort_order_id);
  if (order.fields != served.SortOrderWith(served.sort_order_id).fields) {
    table.sorting = {transaction.NewObjectId(), SortKeysOf(order, table.columns)};
    if (order.fields.empty()) table.sorting.reset();
  }
  ice::TakeProperties(wanted, served, table);
  return table;
}

}  // namespace lochan::engine
