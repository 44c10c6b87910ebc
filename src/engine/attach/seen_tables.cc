#include "engine/attach/seen_tables.h"

#include <algorithm>

#include "core/conflicts.h"

namespace lochan::engine {

SeenTables::Seen& SeenTables::Provide(const Place& place) {
  const std::pair key(place.table.id, place.snapshot.id);
  if (const auto found = seen_.find(key); found != seen_.end()) return found->second;
  TableOutline outline = place.table.id.IsProvisional()
                             ? TableOutline{.listed = std::make_shared<const TableContents>()}
                             : cache_.Outline(place.table, place.snapshot, place.patience);
  return seen_[key] = {std::move(outline), std::nullopt};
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
  bool has_moved = place.changes != nullptr &&
                   (place.changes->Compacts() || place.changes->flushed_tables.has_value());
  if (seen.searched) {
    const auto left = cache_.Fill(
        fresh, {.ids = std::vector(seen.searched->begin(), seen.searched->end())}, place.patience);
    if (!left) return false;
    const auto was_searched = [&](const auto& file) {
      return seen.searched->contains(file->data.id);
    };
    has_moved |= std::ranges::count_if(left->files, was_searched) != std::ssize(*seen.searched) ||
                 left->CountInlined() != seen.outline.listed->CountInlined();
  }
  if (has_moved) {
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
  std::set<FileId>& searched = seen.searched ? *seen.searched : seen.searched.emplace();
  for (const auto& file : files) {
    if (!file->data.id.IsProvisional()) searched.insert(file->data.id);
  }
}

}  // namespace lochan::engine
