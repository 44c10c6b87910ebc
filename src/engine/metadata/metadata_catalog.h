#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "catalog/lake.h"
#include "engine/duckdb.h"

namespace lochan::engine {

inline constexpr const char* kMetadataCatalogType = "lochan_metadata";

// Shows the tables of a lake's catalog as a read-only DuckDB database, through the lake's own
// connections. Its path is the name of its one schema, which also answers to `main`.
class MetadataCatalog final : public Catalog {
 public:
  MetadataCatalog(AttachedDatabase& database, const std::string& schema);

  // It does not keep the lake open.
  void Show(const std::shared_ptr<Lake>& lake);
  // kUnavailable once the lake is gone.
  std::shared_ptr<Lake> lake();

  void Initialize(bool /*load_builtin*/) override {}
  string GetCatalogType() override { return kMetadataCatalogType; }
  string GetDefaultSchema() const override { return schema_->name; }
  bool InMemory() override { return false; }
  string GetDBPath() override;
  DatabaseSize GetDatabaseSize(ClientContext& /*context*/) override { return {}; }

  optional_ptr<SchemaCatalogEntry> LookupSchema(CatalogTransaction transaction,
                                                const EntryLookupInfo& lookup,
                                                OnEntryNotFound if_not_found) override;
  void ScanSchemas(ClientContext& context,
                   std::function<void(SchemaCatalogEntry&)> callback) override;

  // Each of these is kUnsupported.
  using Catalog::PlanDelete;
  using Catalog::PlanUpdate;
  optional_ptr<CatalogEntry> CreateSchema(CatalogTransaction transaction,
                                          CreateSchemaInfo& info) override;
  void DropSchema(ClientContext& context, DropInfo& info) override;
  PhysicalOperator& PlanCreateTableAs(ClientContext& context, PhysicalPlanGenerator& planner,
                                      LogicalCreateTable& op, PhysicalOperator& plan) override;
  PhysicalOperator& PlanInsert(ClientContext& context, PhysicalPlanGenerator& planner,
                               LogicalInsert& op, optional_ptr<PhysicalOperator> plan) override;
  PhysicalOperator& PlanDelete(ClientContext& context, PhysicalPlanGenerator& planner,
                               LogicalDelete& op, PhysicalOperator& plan) override;
  PhysicalOperator& PlanUpdate(ClientContext& context, PhysicalPlanGenerator& planner,
                               LogicalUpdate& op, PhysicalOperator& plan) override;

 private:
  std::unique_ptr<SchemaCatalogEntry> schema_;
  std::mutex mutex_;
  std::weak_ptr<Lake> lake_;
};

void RegisterMetadataCatalogType(DBConfig& config);

}  // namespace lochan::engine
