#pragma once

#include <memory>
#include <optional>

#include "engine/ddl/table_entry.h"
#include "engine/scan/running_scan.h"

namespace lochan::engine {

// The table that a scan reads. A prepared statement keeps it from one transaction to the next, so
// which files that means is found anew at each execution.
struct ScanBinding final : public FunctionData {
  explicit ScanBinding(LakeTableEntry& bound)
      : entry(&bound),
        catalog(&bound.catalog),
        schema(bound.schema.name),
        table(bound.table()),
        at(bound.at()) {}

  unique_ptr<FunctionData> Copy() const override;
  bool Equals(const FunctionData& other) const override;

  LakeTableEntry* entry;  // Only for the transaction that makes the plan.
  Catalog* catalog;
  std::string schema;
  std::shared_ptr<const Table> table;
  std::optional<Snapshot> at;
  NotedFilters filters;
  // Its statement changes the rows that it finds, so a concurrent insert of such a row conflicts.
  bool is_search = false;
};

TableFunction ScanFunction();

// Marks each scan of the table's present rows in `plan`.
void MarkSearches(const PhysicalOperator& plan, const Catalog& catalog, ObjectId table);

}  // namespace lochan::engine
