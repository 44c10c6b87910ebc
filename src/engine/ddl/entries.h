#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/definitions.h"
#include "core/snapshot.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// The catalog entries that one transaction has handed to DuckDB, which holds them by reference.
class Entries {
 public:
  // A table or view of `schema`, as `definitions` has it at the snapshot.
  CatalogEntry& Member(SchemaCatalogEntry& schema, const Definitions& definitions, ObjectId id,
                       const std::optional<Snapshot>& at);
  CatalogEntry& MacroEntry(SchemaCatalogEntry& schema, const std::shared_ptr<const Macro>& macro);
  // A function such as `lake.snapshots()`. Null if there is none of that name.
  optional_ptr<CatalogEntry> Function(SchemaCatalogEntry& schema, const std::string& name);

 private:
  // An edit makes a new object, so its address tells the versions of a definition apart.
  using MemberKey = std::pair<std::shared_ptr<const lochan::Member>, std::optional<SnapshotId>>;

  std::mutex mutex_;
  std::map<MemberKey, std::unique_ptr<CatalogEntry>> members_;
  std::map<std::pair<std::string, std::string>, std::unique_ptr<CatalogEntry>> functions_;
};

// Gives DuckDB's description of an object the comment and other tags that the lake has for it.
template <typename Info>
void CopyTags(const Tags& tags, Info& info) {
  for (const auto& [key, value] : tags) {
    if (key == kCommentTag) {
      info.comment = Value(value);
    } else {
      info.tags[key] = value;
    }
  }
}

}  // namespace lochan::engine
