#include "engine/metadata/catalog_tables.h"

#include "catalog/layout.h"
#include "catalog/read/definitions.h"
#include "catalog/read/inlined.h"
#include "catalog/row_reader.h"
#include "core/text.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

LogicalType SpecifiedType(const std::string& type) {
  if (type == "BIGINT") return LogicalType::BIGINT;
  if (type == "BOOLEAN") return LogicalType::BOOLEAN;
  if (type == "UUID") return LogicalType::UUID;
  return type == "TIMESTAMPTZ" ? LogicalType::TIMESTAMP_TZ : LogicalType::VARCHAR;
}

CatalogTableShape OfBigints(const std::string& name, const vector<string>& columns) {
  return {name, columns, vector<LogicalType>(columns.size(), LogicalType::BIGINT)};
}

std::optional<CatalogTableShape> FindInlinedDataTable(Session& session, const std::string& name) {
  const Rows owners = session.Run(
      {{"SELECT table_id FROM @ducklake_inlined_data_tables WHERE table_name = ?", {name}}})[0];
  if (owners.empty()) return std::nullopt;
  const auto table = RowReader(owners[0], "ducklake_inlined_data_tables").Get<ObjectId>();
  for (const InlinedTable& inlined :
       ReadInlinedTables(session.Run({SelectInlinedTables(table)})[0])) {
    if (inlined.name != name) continue;
    CatalogTableShape shape = OfBigints(name, {"row_id", "begin_snapshot", "end_snapshot"});
    for (const Column& column :
         ReadColumns(session.Run({SelectColumns(table, inlined.columns_at)})[0])) {
      shape.columns.push_back(column.name);
      shape.types.push_back(ToLogicalType(column));
    }
    return shape;
  }
  return std::nullopt;
}

}  // namespace

std::optional<CatalogTableShape> FindCatalogTable(Lake& lake, const std::string& name,
                                                  const Patience& patience) {
  const std::string folded = FoldCase(name);
  if (const auto found = SpecifiedTables().find(folded); found != SpecifiedTables().end()) {
    CatalogTableShape shape{.name = folded, .is_specified = true};
    for (const SpecifiedColumn& column : found->second) {
      shape.columns.push_back(column.name);
      shape.types.push_back(SpecifiedType(column.type));
    }
    return shape;
  }
  if (!folded.starts_with("ducklake_inlined_")) return std::nullopt;
  Session session(lake.pool(), Session::Mode::kRead, patience);
  if (!folded.starts_with("ducklake_inlined_delete_")) return FindInlinedDataTable(session, folded);
  if (session.Finish({lake.backend().FindTable(folded)})[0].empty()) return std::nullopt;
  return OfBigints(folded, {"file_id", "row_id", "begin_snapshot"});
}

std::vector<std::string> ListCatalogTables(Lake& lake, const Patience& patience) {
  Session session(lake.pool(), Session::Mode::kRead, patience);
  std::vector<std::string> names;
  for (const auto& [name, columns] :
       ReadCatalogShape(session.Finish({lake.backend().ListColumns()})[0])) {
    names.push_back(name);
  }
  return names;
}

}  // namespace lochan::engine
