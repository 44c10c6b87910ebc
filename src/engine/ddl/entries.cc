#include "engine/ddl/entries.h"

#include "core/documentation.h"
#include "core/text.h"
#include "engine/access/caller.h"
#include "engine/ddl/macros.h"
#include "engine/ddl/stored_sql.h"
#include "engine/ddl/table_entry.h"
#include "engine/functions/shorthand.h"

namespace lochan::engine {
namespace {

// The format stores no columns for a view, so DuckDB finds them by binding its query.
class LakeViewEntry final : public ViewCatalogEntry {
 public:
  using ViewCatalogEntry::ViewCatalogEntry;

  // A view whose table is gone has no columns, and must not spoil the list of everyone else's.
  void BindView(ClientContext& context, BindViewAction action) override {
    try {
      ViewCatalogEntry::BindView(context, action);
      RefuseRawCatalog(context);
    } catch (const std::exception& error) {
      const ExceptionType type = ErrorData(error).Type();
      if (type == ExceptionType::INTERRUPT || type == ExceptionType::INTERNAL) throw;
      UpdateBinding({}, {});
    }
  }
};

std::unique_ptr<CatalogEntry> MakeViewEntry(SchemaCatalogEntry& schema, const View& view) {
  CreateViewInfo info(schema, view.name);
  info.aliases.assign(view.column_aliases.begin(), view.column_aliases.end());
  info.query = LoadQuery(view.sql, schema.catalog.GetName(),
                         std::format("the {} view \"{}\"", view.dialect, view.name));
  CopyTags(view.tags, info);
  for (const auto& [column, text] : ViewColumnComments(view))
    info.column_comments_map[column] = text;
  info.sql = info.ToString();
  return std::make_unique<LakeViewEntry>(schema.catalog, schema, info);
}

}  // namespace

CatalogEntry& Entries::Member(SchemaCatalogEntry& schema, const Definitions& definitions,
                              ObjectId id, const std::optional<Snapshot>& at) {
  const auto table = definitions.FindTable(id);
  const auto view = definitions.FindView(id);
  MemberKey key(table, at ? std::optional(at->id) : std::nullopt);
  if (view) key.first = view;
  const std::scoped_lock lock(mutex_);
  auto& entry = members_[key];
  if (!entry) entry = view ? MakeViewEntry(schema, *view) : LakeTableEntry::Make(schema, table, at);
  return *entry;
}

CatalogEntry& Entries::MacroEntry(SchemaCatalogEntry& schema,
                                  const std::shared_ptr<const Macro>& macro) {
  const std::scoped_lock lock(mutex_);
  auto& entry = members_[{macro, std::nullopt}];
  if (!entry) entry = MakeMacroEntry(schema, *macro);
  return *entry;
}

optional_ptr<CatalogEntry> Entries::Function(SchemaCatalogEntry& schema, const std::string& name) {
  const std::scoped_lock lock(mutex_);
  auto& entry = functions_[{schema.name, FoldCase(name)}];
  if (entry) return entry.get();
  auto shorthand = FindShorthand(schema.catalog.GetName(), schema.name, FoldCase(name));
  if (!shorthand) return nullptr;
  CreateTableFunctionInfo info(*std::move(shorthand));
  entry = std::make_unique<TableFunctionCatalogEntry>(schema.catalog, schema, info);
  return entry.get();
}

}  // namespace lochan::engine
