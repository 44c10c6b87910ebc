// How a LakeTransaction reads tables.

#include "engine/attach/transaction.h"
#include "engine/errors.h"
#include "engine/settings.h"

namespace lochan::engine {

SeenTables::Place LakeTransaction::PlaceOf(const Table& table, const std::optional<Snapshot>& at,
                                           const Patience& patience) const {
  const Snapshot snapshot = at.value_or(pending_.snapshot);
  return {table, snapshot, patience, active_query,
          snapshot.id == pending_.snapshot.id ? ChangesOf(table) : nullptr};
}

TableOutline LakeTransaction::Outline(const Table& table, const std::optional<Snapshot>& at) {
  const auto lock = Begin();
  return Guard(
      [&] { return TableOutline(seen_.Outline(PlaceOf(table, at, PatienceOf(client_)))); });
}

TableState LakeTransaction::WithChanges(std::shared_ptr<const Table> table,
                                        const std::optional<Snapshot>& at,
                                        const TableContents& committed) const {
  const SnapshotId snapshot = at.value_or(pending_.snapshot).id;
  const TableChanges* changes = at ? nullptr : ChangesOf(*table);
  if (changes == nullptr) return {std::move(table), snapshot, committed, {}};
  return {std::move(table), snapshot, Overlay(committed, *changes), changes->deleted_positions};
}

TableState LakeTransaction::ReadChosen(std::shared_ptr<const Table> table,
                                       const std::optional<Snapshot>& at, const Choose& choose) {
  const auto lock = Begin();
  const Patience patience = PatienceOf(client_);
  std::shared_ptr<const TableContents> committed;
  Guard([&] {
    seen_.Read(PlaceOf(*table, at, patience), [&](const TableOutline& outline) {
      if (const auto choice = choose(outline, patience))
        committed = catalog_.lake().tables().Fill(outline, *choice, patience);
      return committed != nullptr;
    });
  });
  return WithChanges(std::move(table), at, *committed);
}

TableState LakeTransaction::Read(std::shared_ptr<const Table> table,
                                 const std::optional<Snapshot>& at, const FileChoice& choice) {
  return ReadChosen(std::move(table), at, [&](const auto&, const auto&) { return choice; });
}

TableState LakeTransaction::ReadMatching(const std::shared_ptr<const Table>& table,
                                         const std::optional<Snapshot>& at,
                                         const Predicate& predicate) {
  return ReadChosen(table, at, [&](const TableOutline& outline, const Patience& patience) {
    return TableCache::Choose(*table, outline, predicate, patience);
  });
}

TableState LakeTransaction::ReadToCount(const std::shared_ptr<const Table>& table,
                                        const std::optional<Snapshot>& at) {
  const auto lock = Begin();
  const TableChanges* changes = at ? nullptr : ChangesOf(*table);
  if (changes != nullptr && changes->Compacts()) return Read(table, at);
  FileTotals unlisted;
  FileId listed_from;
  TableState state = ReadChosen(
      table, at,
      [&](const TableOutline& outline, const Patience& patience) -> std::optional<FileChoice> {
        auto census = catalog_.lake().tables().CensusOfUnlisted(outline, patience);
        if (!census) return std::nullopt;
        unlisted = census->totals;
        listed_from = outline.listed_from();
        return FileChoice{.ids = std::move(census->irregular)};
      });
  for (const auto& file : state.contents.files) {
    if (file->data.id >= listed_from) continue;
    --unlisted.files;
    unlisted.rows -= file->data.record_count;
  }
  state.omitted = unlisted;
  return state;
}

int64_t LakeTransaction::EstimateRows(const std::shared_ptr<const Table>& table,
                                      const std::optional<Snapshot>& at) {
  const auto lock = Begin();
  const TableOutline outline = Outline(*table, at);
  TableState state = WithChanges(table, at, *outline.listed);
  if (outline.unlisted) state.omitted.rows = outline.unlisted->span.rows;
  return state.EstimateRows();
}

int64_t LakeTransaction::EstimateRowsForListing(const std::shared_ptr<const Table>& table,
                                                const std::optional<Snapshot>& at) {
  const auto lock = Begin();
  if (at || catalog_.attached().pinned || ChangesOf(*table) != nullptr)
    return EstimateRows(table, at);
  if (!row_counts_)
    row_counts_ = Guard([&] { return catalog_.lake().ReadRowCounts(PatienceOf(client_)); });
  const auto found = row_counts_->find(table->id);
  return found == row_counts_->end() ? 0 : std::max<int64_t>(found->second, 0);
}

FileEntries LakeTransaction::Prune(const TableState& state, const Predicate& predicate) {
  FileEntries files = state.contents.files;
  if (predicate.Fields().empty()) return files;
  Guard(
      [&] { catalog_.lake().tables().Prune(*state.table, predicate, files, PatienceOf(client_)); });
  return files;
}

std::vector<ValueRange> LakeTransaction::Ranges(const Table& table, FieldId leaf,
                                                const FileEntries& files) {
  return Guard(
      [&] { return catalog_.lake().tables().Ranges(table, leaf, files, PatienceOf(client_)); });
}

void LakeTransaction::NoteSearch(const Table& table, Predicate predicate,
                                 const FileEntries& files) {
  Change(table, [&](TableChanges& changes) {
    changes.searches.push_back(std::move(predicate));
    seen_.NoteSearch(PlaceOf(table, std::nullopt, PatienceOf(client_)), files);
  });
}

}  // namespace lochan::engine
