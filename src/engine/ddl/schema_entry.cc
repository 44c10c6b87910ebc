#include "engine/ddl/schema_entry.h"

#include "engine/attach/transaction.h"
#include "engine/ddl/edits.h"
#include "engine/errors.h"

namespace lochan::engine {
namespace {

bool IsTableOrView(CatalogType type) {
  return type == CatalogType::TABLE_ENTRY || type == CatalogType::VIEW_ENTRY;
}

std::optional<ObjectId> FindMemberIn(const Definitions& definitions, const std::string& schema_name,
                                     const std::string& name) {
  const auto schema = definitions.FindSchema(schema_name);
  return schema ? definitions.FindMember(schema->id, name) : std::nullopt;
}

ObjectId RequireMember(LakeTransaction& transaction, const std::string& schema,
                       const std::string& name) {
  const auto id = FindMemberIn(*transaction.definitions(), schema, name);
  if (!id) throw CatalogException("Table or view with name %s does not exist!", name);
  return *id;
}

}  // namespace

optional_ptr<CatalogEntry> LakeSchemaEntry::LookupEntry(CatalogTransaction transaction,
                                                        const EntryLookupInfo& lookup) {
  LakeTransaction& ours = LakeTransaction::Of(transaction.GetContext(), catalog);
  if (lookup.GetCatalogType() == CatalogType::TABLE_FUNCTION_ENTRY)
    return ours.entries().Function(*this, lookup.GetEntryName());
  if (!IsTableOrView(lookup.GetCatalogType())) return nullptr;
  const auto at = ours.Resolve(lookup.GetAtClause());
  const auto definitions = ours.DefinitionsAt(at);
  const auto id = FindMemberIn(*definitions, name, lookup.GetEntryName());
  return id ? &ours.entries().Member(*this, *definitions, *id, at) : nullptr;
}

void LakeSchemaEntry::Scan(ClientContext& context, CatalogType type,
                           const std::function<void(CatalogEntry&)>& callback) {
  if (!IsTableOrView(type)) return;
  LakeTransaction& ours = LakeTransaction::Of(context, catalog);
  const auto definitions = ours.definitions();
  const auto schema = definitions->FindSchema(name);
  if (!schema) return;
  for (ObjectId id : definitions->Members(schema->id))
    callback(ours.entries().Member(*this, *definitions, id, std::nullopt));
}

void LakeSchemaEntry::Scan(CatalogType /*type*/,
                           const std::function<void(CatalogEntry&)>& /*callback*/) {
  Fail(ErrorKind::kUnsupported, "A lake's entries can be listed only in a transaction");
}

optional_ptr<CatalogEntry> LakeSchemaEntry::CreateTable(CatalogTransaction transaction,
                                                        BoundCreateTableInfo& info) {
  LakeTransaction& ours = LakeTransaction::Of(transaction.GetContext(), catalog);
  if (!AddTable(ours, DefineTable(ours, name, info.Base()), info.Base().on_conflict))
    return nullptr;
  return GetEntry(transaction, CatalogType::TABLE_ENTRY, info.Base().table);
}

optional_ptr<CatalogEntry> LakeSchemaEntry::CreateView(CatalogTransaction transaction,
                                                       CreateViewInfo& info) {
  if (!AddView(LakeTransaction::Of(transaction.GetContext(), catalog), name, info)) return nullptr;
  return GetEntry(transaction, CatalogType::VIEW_ENTRY, info.view_name);
}

void LakeSchemaEntry::DropEntry(ClientContext& context, DropInfo& info) {
  if (!IsTableOrView(info.type))
    throw CatalogException("Cannot drop internal catalog entry \"%s\"!", info.name);
  LakeTransaction& ours = LakeTransaction::Of(context, catalog);
  RemoveMember(ours, RequireMember(ours, name, info.name), info.type);
}

void LakeSchemaEntry::Alter(CatalogTransaction transaction, AlterInfo& info) {
  LakeTransaction& ours = LakeTransaction::Of(transaction.GetContext(), catalog);
  const ObjectId id = RequireMember(ours, name, info.name);
  if (info.type == AlterType::ALTER_TABLE &&
      info.Cast<AlterTableInfo>().alter_table_type == AlterTableType::RENAME_TABLE) {
    RenameMember(ours, id, CatalogType::TABLE_ENTRY, info.Cast<RenameTableInfo>().new_table_name);
  } else if (info.type == AlterType::ALTER_VIEW &&
             info.Cast<AlterViewInfo>().alter_view_type == AlterViewType::RENAME_VIEW) {
    RenameMember(ours, id, CatalogType::VIEW_ENTRY, info.Cast<RenameViewInfo>().new_view_name);
  } else {
    Fail(ErrorKind::kUnsupported,
         "Lochan can rename a table or view, but not alter it otherwise. Use CREATE OR REPLACE");
  }
}

optional_ptr<CatalogEntry> LakeSchemaEntry::CreateIndex(CatalogTransaction /*transaction*/,
                                                        CreateIndexInfo& /*info*/,
                                                        TableCatalogEntry& /*table*/) {
  FailAsAbsent("indexes");
}

optional_ptr<CatalogEntry> LakeSchemaEntry::CreateFunction(CatalogTransaction /*transaction*/,
                                                           CreateFunctionInfo& /*info*/) {
  Fail(ErrorKind::kUnsupported, "Lochan does not keep macros in a lake. Use CREATE TEMP MACRO");
}

optional_ptr<CatalogEntry> LakeSchemaEntry::CreateSequence(CatalogTransaction /*transaction*/,
                                                           CreateSequenceInfo& /*info*/) {
  FailAsAbsent("sequences");
}

optional_ptr<CatalogEntry> LakeSchemaEntry::CreateTableFunction(CatalogTransaction /*transaction*/,
                                                                CreateTableFunctionInfo& /*info*/) {
  FailAsAbsent("table functions");
}

optional_ptr<CatalogEntry> LakeSchemaEntry::CreateCopyFunction(CatalogTransaction /*transaction*/,
                                                               CreateCopyFunctionInfo& /*info*/) {
  FailAsAbsent("copy functions");
}

optional_ptr<CatalogEntry> LakeSchemaEntry::CreatePragmaFunction(
    CatalogTransaction /*transaction*/, CreatePragmaFunctionInfo& /*info*/) {
  FailAsAbsent("pragma functions");
}

optional_ptr<CatalogEntry> LakeSchemaEntry::CreateCollation(CatalogTransaction /*transaction*/,
                                                            CreateCollationInfo& /*info*/) {
  FailAsAbsent("collations");
}

optional_ptr<CatalogEntry> LakeSchemaEntry::CreateType(CatalogTransaction /*transaction*/,
                                                       CreateTypeInfo& /*info*/) {
  FailAsAbsent("user-defined types");
}

}  // namespace lochan::engine
