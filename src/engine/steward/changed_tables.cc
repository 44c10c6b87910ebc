#include "engine/steward/changed_tables.h"

#include <ranges>

#include "catalog/read/snapshots.h"
#include "core/text.h"
#include "engine/settings.h"
#include "engine/steward/diff.h"

namespace lochan::engine {
namespace {

struct Writes {
  std::set<ObjectId> tables;
  bool are_all = false;
};

Writes WritesBetween(LakeTransaction& transaction, SnapshotId from, SnapshotId to) {
  using enum ChangeKind;
  constexpr std::array kKinds = {kInsertedIntoTable, kDeletedFromTable, kInlinedInsert,
                                 kInlinedDelete};
  Writes writes;
  int64_t kept = 0;
  ForEachSnapshotBackwards(transaction.catalog().lake().pool(), to,
                           PatienceOf(transaction.client()), [&](const SnapshotRecord& record) {
                             if (record.snapshot.id <= from) return false;
                             ++kept;
                             for (const ChangeSet::Change& change : record.changes.changes()) {
                               if (std::ranges::count(kKinds, change.kind) > 0)
                                 writes.tables.insert(change.id);
                             }
                             return true;
                           });
  writes.are_all = kept == to.value - from.value;
  return writes;
}

}  // namespace

std::vector<ChangedTable> FindChangedTables(LakeTransaction& transaction, const Snapshot& from,
                                            const Snapshot& to) {
  RequireInOrder(from, to);
  const auto earlier = transaction.DefinitionsAt(from);
  const auto later = transaction.DefinitionsAt(to);
  const Writes writes = WritesBetween(transaction, from.id, to.id);
  std::map<std::pair<std::string, std::string>, ChangedTable> found;
  const auto note = [&](const Definitions& home, const Member& member, const char* kind,
                        const char* change) {
    const std::string& schema = home.FindSchema(member.schema_id)->name;
    const auto [entry, is_new] = found.try_emplace({FoldCase(schema), FoldCase(member.name)});
    entry->second = {member.id, schema, member.name, kind, is_new ? change : "replaced"};
  };
  for (const auto& [id, table] : earlier->tables()) {
    if (!later->FindTable(id)) note(*earlier, *table, "table", "dropped");
  }
  for (const auto& [id, view] : earlier->views()) {
    if (!later->FindView(id)) note(*earlier, *view, "view", "dropped");
  }
  for (const auto& [id, table] : later->tables()) {
    const auto old = earlier->FindTable(id);
    const char* unless_altered = writes.tables.contains(id) ? "written" : "unknown";
    if (!old || *old != *table || writes.tables.contains(id) || !writes.are_all)
      note(*later, *table, "table", !old ? "created" : *old != *table ? "altered" : unless_altered);
  }
  for (const auto& [id, view] : later->views()) {
    const auto old = earlier->FindView(id);
    if (!old || *old != *view) note(*later, *view, "view", old ? "altered" : "created");
  }
  const auto all = std::views::values(found);
  return {all.begin(), all.end()};
}

}  // namespace lochan::engine
