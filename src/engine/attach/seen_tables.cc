#include "engine/attach/seen_tables.h"

#include <utility>

#include "core/conflicts.h"

namespace lochan::engine {

SeenTables::Seen& SeenTables::Provide(const Place& place) {
  const std::pair key(place.table.id, place.snapshot.id);
  if (const auto found = seen_.find(key); found != seen_.end()) return found->second;
  TableOutline outline = place.table.id.IsProvisional()
                             ? TableOutline{.listed = std::make_shared<const TableContents>()}
                             : cache_.Outline(place.table, place.snapshot, place.patience);
  return seen_[key] = {.outline = std::move(outline)};
}

void SeenTables::Read(const Place& place, const std::function<bool(const TableOutline&)>& read) {
  Seen& seen = Provide(place);
  const Wait wait(place.patience, "a pause in the upkeep of a table");
  while (!read(seen.outline)) {
    while (!TryToRefresh(place, seen)) wait.Check();
    wait.Check();
  }
}

bool SeenTables::TryToRefresh(const Place& place, Seen& seen) {
  TableOutline fresh = cache_.Outline(place.table, place.snapshot, place.patience);
  const TableChanges none;
  const TableChanges& changes = place.changes != nullptr ? *place.changes : none;
  // Rows that are deleted, or that the running statement may yet delete, must be where they were.
  const bool is_searching = seen.searched_by == place.statement;
  std::set<FileId> needed = is_searching ? seen.searched : std::set<FileId>();
  for (const auto& [file, positions] : changes.deleted_positions) {
    if (!file.IsProvisional()) needed.insert(file);
  }
  const auto left =
      cache_.Fill(fresh, {.ids = std::vector(needed.begin(), needed.end())}, place.patience);
  if (!left) return false;
  for (const auto& file : left->files) needed.erase(file->data.id);
  const bool needs_inlined = is_searching || !changes.deleted_committed_rows.empty();
  if (changes.Compacts() || changes.flushed_tables || !needed.empty() ||
      (needs_inlined && left->CountInlined() != seen.outline.listed->CountInlined())) {
    ThrowConflict(
        std::format("attempting to change table \"{}\", but another transaction has compacted it",
                    place.table.name));
  }
  seen.outline = std::move(fresh);
  return true;
}

void SeenTables::NoteSearch(const Place& place, const FileEntries& files) {
  Seen& seen = Provide(place);
  if (!seen.outline.unlisted) return;
  if (std::exchange(seen.searched_by, place.statement) != place.statement) seen.searched.clear();
  for (const auto& file : files) {
    if (!file->data.id.IsProvisional()) seen.searched.insert(file->data.id);
  }
}

}  // namespace lochan::engine
