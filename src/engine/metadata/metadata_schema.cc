#include "engine/metadata/metadata_schema.h"

#include <map>
#include <mutex>

#include "engine/errors.h"
#include "engine/metadata/metadata_catalog.h"
#include "engine/metadata/metadata_table.h"
#include "engine/settings.h"

namespace lochan::engine {
namespace {

class MetadataSchema final : public SchemaCatalogEntry {
 public:
  using SchemaCatalogEntry::SchemaCatalogEntry;
  using Entry = optional_ptr<CatalogEntry>;

  Entry LookupEntry(CatalogTransaction transaction, const EntryLookupInfo& lookup) override {
    if (lookup.GetCatalogType() != CatalogType::TABLE_ENTRY) return nullptr;
    return Find(transaction.GetContext(), lookup.GetEntryName());
  }

  void Scan(ClientContext& context, CatalogType wanted,
            const std::function<void(CatalogEntry&)>& callback) override {
    if (wanted != CatalogType::TABLE_ENTRY) return;
    for (const std::string& table :
         Guard([&] { return ListCatalogTables(*lake(), PatienceOf(context)); })) {
      Entry entry = Remembered(table);
      if (!entry) entry = Find(context, table);
      if (entry) callback(*entry);
    }
  }

  // DuckDB scans without a context only to store a database, and this one is not stored.
  void Scan(CatalogType /*type*/, const std::function<void(CatalogEntry&)>& /*callback*/) override {
  }

  Entry CreateTable(CatalogTransaction, BoundCreateTableInfo&) override { RefuseMetadataChange(); }
  Entry CreateView(CatalogTransaction, CreateViewInfo&) override { RefuseMetadataChange(); }
  Entry CreateFunction(CatalogTransaction, CreateFunctionInfo&) override { RefuseMetadataChange(); }
  Entry CreateSequence(CatalogTransaction, CreateSequenceInfo&) override { RefuseMetadataChange(); }
  Entry CreateTableFunction(CatalogTransaction, CreateTableFunctionInfo&) override {
    RefuseMetadataChange();
  }
  Entry CreateCopyFunction(CatalogTransaction, CreateCopyFunctionInfo&) override {
    RefuseMetadataChange();
  }
  Entry CreatePragmaFunction(CatalogTransaction, CreatePragmaFunctionInfo&) override {
    RefuseMetadataChange();
  }
  Entry CreateCollation(CatalogTransaction, CreateCollationInfo&) override {
    RefuseMetadataChange();
  }
  Entry CreateType(CatalogTransaction, CreateTypeInfo&) override { RefuseMetadataChange(); }
  Entry CreateIndex(CatalogTransaction, CreateIndexInfo&, TableCatalogEntry&) override {
    RefuseMetadataChange();
  }
  void DropEntry(ClientContext&, DropInfo&) override { RefuseMetadataChange(); }
  void Alter(CatalogTransaction, AlterInfo&) override { RefuseMetadataChange(); }

 private:
  std::shared_ptr<Lake> lake() { return catalog.Cast<MetadataCatalog>().lake(); }

  Entry Remembered(const std::string& table) {
    const std::scoped_lock lock(mutex_);
    const auto found = tables_.find(table);
    return found == tables_.end() ? nullptr : found->second.get();
  }

  Entry Find(ClientContext& context, const std::string& table) {
    auto shape = Guard([&] { return FindCatalogTable(*lake(), table, PatienceOf(context)); });
    if (!shape) return nullptr;
    const std::scoped_lock lock(mutex_);
    auto& entry = tables_[shape->name];
    if (!entry) entry = MakeMetadataTable(*this, *std::move(shape));
    return entry.get();
  }

  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<CatalogEntry>> tables_;
};

}  // namespace

std::unique_ptr<SchemaCatalogEntry> MakeMetadataSchema(Catalog& catalog, const std::string& name) {
  CreateSchemaInfo info;
  info.schema = name;
  return std::make_unique<MetadataSchema>(catalog, info);
}

void RefuseMetadataChange() {
  Fail(ErrorKind::kUnsupported,
       "This view of a lake's catalog is read-only. Change the lake itself, or use the catalog "
       "database's own client");
}

}  // namespace lochan::engine
