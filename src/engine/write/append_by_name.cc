#include "engine/write/append_by_name.h"

#include "engine/types/logical_type.h"
#include "engine/write/table_writer.h"

namespace lochan::engine {

bool AppendByName(ClientContext& context, const std::string& lake, const std::string& schema,
                  const std::string& table, const vector<std::string>& names, DataChunk& rows) {
  const auto database = DatabaseManager::Get(context).GetDatabase(context, lake).get_mutable();
  auto* catalog =
      database != nullptr ? dynamic_cast<LakeCatalog*>(&database->GetCatalog()) : nullptr;
  if (catalog == nullptr || database->IsReadOnly()) return false;
  const auto definitions = LakeTransaction::Of(context, *catalog).definitions();
  const auto home = definitions->FindSchema(schema);
  const auto id = home ? definitions->FindMember(home->id, table) : std::nullopt;
  const WritePlan plan{.catalog = catalog, .table = id ? definitions->FindTable(*id) : nullptr};
  if (!plan.table) return false;

  std::vector<Vector*> sources;
  for (const Column& column : plan.table->columns) {
    const auto name = std::ranges::find_if(
        names, [&](const std::string& given) { return StringUtil::CIEquals(given, column.name); });
    if (name == names.end() && column.default_value) return false;
    sources.push_back(name == names.end() ? nullptr : &rows.data[name - names.begin()]);
  }
  if (sources.size() - std::ranges::count(sources, nullptr) != names.size()) return false;

  DataChunk placed;
  placed.InitializeEmpty(ToLogicalTypes(plan.table->columns));
  placed.SetCardinality(rows);
  for (size_t i = 0; Vector& column : placed.data) {
    Vector* source = sources[i++];
    if (source == nullptr) {
      column.Reference(Value(column.GetType()));
    } else if (source->GetType() == column.GetType()) {
      column.Reference(*source);
    } else {
      column.Initialize(false, rows.size());
      VectorOperations::Cast(context, *source, column, rows.size());
    }
  }
  MetaTransaction::Get(context).ModifyDatabase(*database, DatabaseModificationType::INSERT_DATA);
  TableWriter writer(context, plan, {LogicalType::BIGINT});
  writer.InsertAll(placed);
  writer.Finish();
  return true;
}

}  // namespace lochan::engine
