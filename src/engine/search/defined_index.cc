#include "engine/search/defined_index.h"

#include "engine/search/folders.h"
#include "engine/search/outside_indexes.h"
#include "engine/settings.h"

namespace lochan::engine {

std::vector<DefinedIndex> DefinedIndex::All(LakeTransaction& transaction) {
  std::vector<DefinedIndex> all;
  const auto definitions = transaction.definitions();
  for (const auto& [id, table] : definitions->tables()) {
    for (const IndexDefinition& index : IndexesOf(*table))
      all.emplace_back(transaction, table, index);
  }
  if (!transaction.SeesEverything()) return all;
  for (FolderIndex& index :
       LoadFolderIndexes(transaction.catalog().lake().pool(), PatienceOf(transaction.client())))
    all.emplace_back(transaction, std::move(index));
  return all;
}

void DefinedIndex::RemoveObjectsOfNone(LakeTransaction& transaction) {
  Lake& lake = transaction.catalog().lake();
  std::set<ObjectId> tables;
  {
    const Patience patience = PatienceOf(transaction.client());
    Session session(lake.pool(), Session::Mode::kRead, patience);
    for (const IndexObject& object : LoadIndexObjects(session, std::nullopt))
      tables.insert(object.subject.table);
  }
  if (tables.empty()) return;
  const std::vector<DefinedIndex> all = All(transaction);
  const auto definitions = transaction.definitions();
  const ObjectId first_new = transaction.snapshot().next_object_id;
  // An index is built before its definition is committed.
  const Instant long_ago = lake.environment().Now() - std::chrono::days(1);
  for (const ObjectId table : tables) {
    const bool is_dropped = table.value >= 0 && table < first_new && !definitions->FindTable(table);
    RemoveIndexObjects(transaction.client(), lake, table, [&](const IndexObject& object) {
      return (is_dropped || object.changed_at < long_ago) &&
             std::ranges::count(all, object.subject, &DefinedIndex::subject) == 0;
    });
  }
}

std::optional<std::string> DefinedIndex::schema() const {
  if (!table_) return std::nullopt;
  return transaction_->definitions()->FindSchema(table_->schema_id)->name;
}

std::string DefinedIndex::column() const {
  if (IsOutsideFolder(folder_.folder)) return PresentNameOf(context(), folder_);
  return table_ ? FindField(table_->columns, definition_.column)->name : folder_.column;
}

IndexSubject DefinedIndex::subject() const {
  return table_ ? IndexSubject{table_->id, definition_.column, definition_.kind}
                : folder_.subject();
}

void DefinedIndex::Redefine(bool is_wanted) const {
  if (!table_)
    return (is_wanted ? StoreFolderIndex : DeleteFolderIndex)(lake().pool(), folder_,
                                                              PatienceOf(context()));
  const auto old = transaction_->definitions()->FindTable(table_->id);
  std::vector<IndexDefinition> indexes = IndexesOf(*old);
  const auto order = [](const IndexDefinition& one) { return std::pair(one.column, one.kind); };
  std::erase_if(indexes,
                [&](const IndexDefinition& one) { return order(one) == order(definition_); });
  if (is_wanted) indexes.push_back(definition_);
  std::ranges::sort(indexes, {}, order);
  Table table = *old;
  SetIndexes(table, indexes);
  if (table != *old) transaction_->Edit([&](Definitions& all) { all.Put(table); });
}

void DefinedIndex::RemoveObjects() const {
  const IndexSubject own = subject();
  RemoveIndexObjects(context(), lake(), own.table,
                     [&](const IndexObject& object) { return object.subject == own; });
}

void DefinedIndex::Define() const {
  const bool becomes_exact =
      definition_.is_exact && std::ranges::any_of(All(*transaction_), [&](const DefinedIndex& old) {
        return old.subject() == subject() && !old.definition_.is_exact;
      });
  Redefine(/*is_wanted=*/true);
  if (becomes_exact) RemoveObjects();
}

void DefinedIndex::Drop() const {
  Redefine(/*is_wanted=*/false);
  RemoveObjects();
}

Corpus DefinedIndex::CorpusWithin(std::span<const std::optional<TimeRange>> ranges) const {
  if (IsOutsideFolder(folder_.folder)) return OutsideCorpusOf(context(), lake(), folder_);
  if (!table_) return CorpusOf(context(), lake(), folder_);
  return CorpusOf(context(), table_, definition_, FilesWithin(*transaction_, table_, ranges));
}

Refreshed DefinedIndex::Refresh(const std::optional<TimeRange>& range,
                                const RefreshOptions& options) const {
  if (table_ && table_->id.IsProvisional()) return {};
  const auto known = [&] {
    std::vector<FileId> ids;
    if (!table_) {
      std::ranges::transform(CorpusWithin({}).files, std::back_inserter(ids), &IndexableFile::id);
      return ids;
    }
    const Patience patience = PatienceOf(context());
    Session session(lake().pool(), Session::Mode::kRead, patience);
    return LoadDataFileIds(session, table_->id);
  };
  return RefreshIndex(context(), lake(), CorpusWithin(std::array{definition_.range, range}), known,
                      options);
}

DefinedIndex::Coverage DefinedIndex::Survey() const {
  const IndexObjects objects = LoadLiveObjectsOf(context(), lake(), subject());
  const std::vector<FileId> covered = FilesCoveredBy(objects);
  Coverage found{.objects = std::ssize(objects)};
  for (const IndexObject& object : objects) found.object_bytes += object.size_bytes;
  for (const IndexableFile& file : CorpusWithin({}).files) {
    ++found.files;
    found.bytes += file.size_bytes;
    if (!std::ranges::binary_search(covered, file.id)) continue;
    ++found.files_indexed;
    found.bytes_indexed += file.size_bytes;
  }
  return found;
}

}  // namespace lochan::engine
