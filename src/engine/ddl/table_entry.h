#pragma once

#include <memory>
#include <optional>

#include "core/definitions.h"
#include "core/snapshot.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// A table of a lake, at present or at an earlier snapshot.
class LakeTableEntry final : public TableCatalogEntry {
 public:
  static std::unique_ptr<CatalogEntry> Make(SchemaCatalogEntry& schema,
                                            std::shared_ptr<const Table> table,
                                            const std::optional<Snapshot>& at);

  LakeTableEntry(SchemaCatalogEntry& parent, CreateTableInfo& info,
                 std::shared_ptr<const Table> table, const std::optional<Snapshot>& at)
      : TableCatalogEntry(parent.catalog, parent, info), table_(std::move(table)), at_(at) {}

  const std::shared_ptr<const Table>& table() const { return table_; }
  const std::optional<Snapshot>& at() const { return at_; }

  // Whether an UPDATE, DELETE or MERGE of this transaction has been bound to it.
  bool is_target() const { return is_target_; }

  using TableCatalogEntry::GetScanFunction;
  TableFunction GetScanFunction(ClientContext& context,
                                unique_ptr<FunctionData>& bind_data) override;
  unique_ptr<BaseStatistics> GetStatistics(ClientContext& /*context*/,
                                           column_t /*column*/) override {
    return nullptr;
  }
  TableStorageInfo GetStorageInfo(ClientContext& context) override;
  virtual_column_map_t GetVirtualColumns() const override;
  vector<column_t> GetRowIdColumns() const override;
  void BindUpdateConstraints(Binder& binder, LogicalGet& get, LogicalProjection& projection,
                             LogicalUpdate& update, ClientContext& context) override;

 private:
  std::shared_ptr<const Table> table_;
  std::optional<Snapshot> at_;
  mutable bool is_target_ = false;
};

}  // namespace lochan::engine
