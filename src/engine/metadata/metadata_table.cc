#include "engine/metadata/metadata_table.h"

#include "catalog/layout.h"
#include "core/text.h"
#include "engine/errors.h"
#include "engine/metadata/metadata_catalog.h"
#include "engine/settings.h"
#include "engine/types/inline_codec.h"

namespace lochan::engine {
namespace {

class MetadataTable final : public TableCatalogEntry {
 public:
  MetadataTable(SchemaCatalogEntry& parent, CreateTableInfo& info, CatalogTableShape shape)
      : TableCatalogEntry(parent.catalog, parent, info), shape_(std::move(shape)) {}

  const CatalogTableShape& shape() const { return shape_; }

  using TableCatalogEntry::GetScanFunction;
  TableFunction GetScanFunction(ClientContext& context,
                                unique_ptr<FunctionData>& bind_data) override;
  unique_ptr<BaseStatistics> GetStatistics(ClientContext& /*context*/,
                                           column_t /*column*/) override {
    return nullptr;
  }
  TableStorageInfo GetStorageInfo(ClientContext& /*context*/) override { return {}; }

 private:
  CatalogTableShape shape_;
};

struct MetadataBinding final : TableFunctionData {
  explicit MetadataBinding(MetadataTable& entry) : table(&entry) {}

  MetadataTable* table;
  std::set<std::pair<std::string, int64_t>> conditions;  // Each has one parameter.
};

struct MetadataRows final : GlobalTableFunctionState {
  std::vector<InlinedRow> rows;
  size_t next = 0;
  // For each column of the output, its place in a row. Empty for the row's number.
  std::vector<std::optional<size_t>> places;
};

// The filters stay in the plan, so those that are passed over here still apply.
void NoteComparisons(ClientContext& /*context*/, LogicalGet& get, FunctionData* data,
                     vector<unique_ptr<Expression>>& filters) {
  auto& binding = data->Cast<MetadataBinding>();
  const CatalogTableShape& shape = binding.table->shape();
  if (!shape.is_specified) return;
  for (const auto& filter : filters) {
    const ExpressionType kind = filter->GetExpressionType();
    if (filter->GetExpressionClass() != ExpressionClass::BOUND_COMPARISON ||
        kind > ExpressionType::COMPARE_GREATERTHANOREQUALTO) {
      continue;
    }
    const auto& comparison = filter->Cast<BoundComparisonExpression>();
    if (comparison.left->GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF ||
        comparison.right->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) {
      continue;
    }
    const ColumnBinding place = comparison.left->Cast<BoundColumnRefExpression>().binding;
    const Value& constant = comparison.right->Cast<BoundConstantExpression>().value;
    if (place.table_index != get.table_index || constant.IsNull() ||
        constant.type() != LogicalType::BIGINT) {
      continue;
    }
    const idx_t column = get.GetColumnIds()[place.column_index].GetPrimaryIndex();
    if (column >= shape.columns.size()) continue;
    binding.conditions.emplace(
        std::format("{} {} ?", Quote(shape.columns[column]), ExpressionTypeToOperator(kind)),
        constant.GetValue<int64_t>());
  }
}

unique_ptr<GlobalTableFunctionState> ReadMetadataRows(ClientContext& context,
                                                      TableFunctionInitInput& input) {
  const auto& binding = input.bind_data->Cast<MetadataBinding>();
  const CatalogTableShape& shape = binding.table->shape();
  auto state = make_uniq<MetadataRows>();
  // Inlined columns are read by position, since a catalog may have cut long names short.
  std::vector<std::string> selected = {shape.is_specified ? "1" : "*"};
  for (const column_t column : input.column_ids) {
    std::optional<size_t>& place = state->places.emplace_back();
    if (column >= shape.columns.size()) continue;
    place = shape.is_specified ? selected.size() : column;
    if (shape.is_specified) selected.push_back(Quote(shape.columns[column]));
  }
  Statement select{
      std::format("SELECT {} FROM {}", Join(selected, ", "), CatalogTable(shape.name))};
  for (const auto& [condition, value] : binding.conditions) {
    select.sql.append(select.parameters.empty() ? " WHERE " : " AND ").append(condition);
    select.parameters.emplace_back(value);
  }

  const auto lake = binding.table->catalog.Cast<MetadataCatalog>().lake();
  const Patience patience = PatienceOf(context);
  std::vector<Rows> results =
      Guard([&] { return Session(lake->pool(), Session::Mode::kRead, patience).Finish({select}); });
  for (Cells& cells : results[0]) {
    if (!shape.is_specified && cells.size() != shape.columns.size()) {
      Fail(ErrorKind::kCorrupt,
           "The catalog is damaged: the columns of {} are not those of its table. Restore the "
           "catalog from a backup",
           shape.name);
    }
    state->rows.push_back({.row_id = std::ssize(state->rows), .values = std::move(cells)});
  }
  return state;
}

void EmitMetadataRows(ClientContext& /*context*/, TableFunctionInput& input, DataChunk& output) {
  auto& state = input.global_state->Cast<MetadataRows>();
  const size_t count = std::min<size_t>(state.rows.size() - state.next, STANDARD_VECTOR_SIZE);
  if (count == 0) return;
  const auto rows = std::span(state.rows).subspan(state.next, count);
  for (size_t i = 0; i < state.places.size(); ++i) {
    if (const auto place = state.places[i]) {
      DecodeColumn(rows, *place, output.data[i]);
    } else {
      output.data[i].Sequence(rows[0].row_id, 1, count);
    }
  }
  state.next += count;
  output.SetCardinality(count);
}

TableFunction MetadataTable::GetScanFunction(ClientContext& /*context*/,
                                             unique_ptr<FunctionData>& bind_data) {
  bind_data = make_uniq<MetadataBinding>(*this);
  TableFunction function("lochan_metadata_scan", {}, EmitMetadataRows, nullptr, ReadMetadataRows);
  function.projection_pushdown = true;
  function.pushdown_complex_filter = NoteComparisons;
  function.get_bind_info = [](const optional_ptr<FunctionData> data) {
    return BindInfo(*data->Cast<MetadataBinding>().table);
  };
  // Without these, DuckDB would take the scans of two tables of one shape for the same.
  function.verify_serialization = false;
  function.serialize = [](Serializer&, const optional_ptr<FunctionData>, const TableFunction&) {
    throw NotImplementedException("A scan of a lake's catalog cannot be serialized");
  };
  function.deserialize = [](Deserializer&, TableFunction&) -> unique_ptr<FunctionData> {
    throw NotImplementedException("A scan of a lake's catalog cannot be deserialized");
  };
  return function;
}

}  // namespace

std::unique_ptr<CatalogEntry> MakeMetadataTable(SchemaCatalogEntry& schema,
                                                CatalogTableShape shape) {
  CreateTableInfo info(schema, shape.name);
  for (size_t i = 0; i < shape.columns.size(); ++i)
    info.columns.AddColumn(ColumnDefinition(shape.columns[i], shape.types[i]));
  return std::make_unique<MetadataTable>(schema, info, std::move(shape));
}

}  // namespace lochan::engine
