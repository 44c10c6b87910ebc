#pragma once

#include "engine/duckdb.h"

namespace lochan::engine {

// A schema of a lake. It holds only a name, and asks the caller's transaction for the rest.
class LakeSchemaEntry final : public SchemaCatalogEntry {
 public:
  using SchemaCatalogEntry::SchemaCatalogEntry;

  optional_ptr<CatalogEntry> LookupEntry(CatalogTransaction transaction,
                                         const EntryLookupInfo& lookup) override;
  void Scan(ClientContext& context, CatalogType type,
            const std::function<void(CatalogEntry&)>& callback) override;
  void Scan(CatalogType type, const std::function<void(CatalogEntry&)>& callback) override;

  optional_ptr<CatalogEntry> CreateTable(CatalogTransaction transaction,
                                         BoundCreateTableInfo& info) override;
  optional_ptr<CatalogEntry> CreateView(CatalogTransaction transaction,
                                        CreateViewInfo& info) override;
  optional_ptr<CatalogEntry> CreateFunction(CatalogTransaction transaction,
                                            CreateFunctionInfo& info) override;
  void DropEntry(ClientContext& context, DropInfo& info) override;
  void Alter(CatalogTransaction transaction, AlterInfo& info) override;

  // Each of these is kUnsupported.
  optional_ptr<CatalogEntry> CreateIndex(CatalogTransaction transaction, CreateIndexInfo& info,
                                         TableCatalogEntry& table) override;

  optional_ptr<CatalogEntry> CreateSequence(CatalogTransaction transaction,
                                            CreateSequenceInfo& info) override;
  optional_ptr<CatalogEntry> CreateTableFunction(CatalogTransaction transaction,
                                                 CreateTableFunctionInfo& info) override;
  optional_ptr<CatalogEntry> CreateCopyFunction(CatalogTransaction transaction,
                                                CreateCopyFunctionInfo& info) override;
  optional_ptr<CatalogEntry> CreatePragmaFunction(CatalogTransaction transaction,
                                                  CreatePragmaFunctionInfo& info) override;
  optional_ptr<CatalogEntry> CreateCollation(CatalogTransaction transaction,
                                             CreateCollationInfo& info) override;
  optional_ptr<CatalogEntry> CreateType(CatalogTransaction transaction,
                                        CreateTypeInfo& info) override;
};

}  // namespace lochan::engine
