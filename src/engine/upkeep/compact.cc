#include "engine/upkeep/compact.h"

#include "catalog/read/history.h"
#include "engine/errors.h"
#include "engine/settings.h"
#include "engine/upkeep/copy_rows.h"
#include "engine/write/arranged_series.h"

namespace lochan::engine {
namespace {

using SharedColumns = std::shared_ptr<const Columns>;

// False for a file that this transaction has inserted, and for one that has ended or has rows from
// commits that it cannot see.
bool IsSettled(const DataFile& file, SnapshotId snapshot) {
  return file.begin_snapshot && !file.end_snapshot &&
         file.partial_max.value_or(snapshot) <= snapshot;
}

struct FileSet {
  SharedColumns shape;
  FileEntries files;
  int64_t bytes = 0;
};

// Files go in sets by shape and partition. A set takes no more once it has `target_bytes`.
class FileSets {
 public:
  explicit FileSets(int64_t target_bytes) : target_bytes_(target_bytes) {}

  void Add(const std::shared_ptr<const FileEntry>& file, const SharedColumns& shape) {
    const auto [open, is_new] = open_.try_emplace(
        {shape, file->data.partition_id, file->data.partition_values}, sets_.size());
    if (is_new || sets_[open->second].bytes >= target_bytes_) {
      open->second = sets_.size();
      sets_.push_back({.shape = shape});
    }
    sets_[open->second].files.push_back(file);
    sets_[open->second].bytes += file->data.size_bytes;
  }

  std::vector<FileSet> Take() { return std::move(sets_); }

 private:
  int64_t target_bytes_;
  std::vector<FileSet> sets_;
  std::map<std::tuple<SharedColumns, std::optional<ObjectId>, PartitionValues>, size_t> open_;
};

std::vector<FileSet> PlanMerges(LakeTransaction& transaction, const CompactionScope& scope,
                                const MergeLimits& limits, int64_t target_bytes) {
  const TableState state = transaction.Read(scope.table);
  FileEntries candidates;
  std::set<SnapshotId> snapshots;
  for (const auto& file : state.contents.files) {
    const DataFile& data = file->data;
    const bool has_deletes = file->delete_file || !file->inlined_deletions.empty() ||
                             state.deleted_positions.contains(data.id);
    const bool is_small = data.size_bytes >= limits.least_file_bytes &&
                          data.size_bytes < limits.file_bytes_below.value_or(target_bytes);

    if (has_deletes || !is_small || !scope.includes(data) || data.id.IsProvisional() ||
        !IsSettled(data, state.snapshot))
      continue;
    candidates.push_back(file);
    snapshots.insert({*data.begin_snapshot, data.partial_max.value_or(*data.begin_snapshot)});
  }
  if (candidates.size() < 2) return {};
  const auto shapes = Guard([&] {
    return LoadShapes(transaction.catalog().lake().pool(), scope.table->id, snapshots,
                      PatienceOf(transaction.client()));
  });
  FileSets sets(target_bytes);
  for (const auto& file : candidates) {
    const SharedColumns& shape = shapes.at(*file->data.begin_snapshot);
    if (!shape->empty() &&
        shape == shapes.at(file->data.partial_max.value_or(*file->data.begin_snapshot)))
      sets.Add(file, shape);
  }
  std::vector<FileSet> merges = sets.Take();
  std::erase_if(merges, [](const FileSet& set) { return set.files.size() < 2; });
  if (limits.most_merges && *limits.most_merges < std::ssize(merges))
    merges.resize(*limits.most_merges);
  return merges;
}

Placement PlacementOfMerged(const std::shared_ptr<const Table>& table, const DataFile& first,
                            const WriteOptions& options) {
  Placement placement{
      table, false, table->sorting.has_value(), {first.partition_id, first.partition_values, ""}};
  const auto& present = table->partitioning;
  if (present && present->id == first.partition_id &&
      present->keys.size() == first.partition_values.size()) {
    placement.partition = PartitionWith(*table, first.partition_values, options);
  }
  return placement;
}

double DeletedShare(const FileEntry& file) {
  const int64_t deleted =
      std::ssize(file.inlined_deletions) + (file.delete_file ? file.delete_file->record_count : 0);
  return static_cast<double>(deleted) /
         static_cast<double>(std::max<int64_t>(file.data.record_count, 1));
}

// Copies each set with `copy`, and then has the new files replace the sets' own.
std::vector<Compacted> ReplaceSets(
    LakeTransaction& transaction, const CompactionScope& scope, const std::vector<FileSet>& sets,
    std::map<FileId, DataFile> TableChanges::* retired,
    const std::function<std::vector<NewFile>(const FileSet&)>& copy) {
  std::vector<Compacted> results;
  std::vector<NewFile> written;
  for (const FileSet& set : sets) {
    const size_t before = written.size();
    if (!scope.dry_run) std::ranges::move(copy(set), std::back_inserter(written));
    results.push_back(
        {std::ssize(set.files), scope.dry_run ? 1 : static_cast<int64_t>(written.size() - before)});
  }
  if (scope.dry_run || sets.empty()) return results;
  transaction.Change(*scope.table, [&](TableChanges& changes) {
    std::ranges::move(written, std::back_inserter(changes.new_files));
    for (const FileSet& set : sets) {
      for (const auto& file : set.files) (changes.*retired).emplace(file->data.id, file->data);
    }
  });
  return results;
}

}  // namespace

std::vector<Compacted> MergeFiles(LakeTransaction& transaction, const CompactionScope& scope,
                                  const MergeLimits& limits) {
  Destination destination = transaction.DestinationOf(*scope.table, transaction.client());
  // The sets are of the target size already.
  const auto target_bytes =
      static_cast<int64_t>(std::exchange(destination.options.file_bytes, INT64_MAX));
  return ReplaceSets(
      transaction, scope, PlanMerges(transaction, scope, limits, target_bytes),
      &TableChanges::merged, [&](const FileSet& set) {
        auto shape = std::make_shared<Table>(*scope.table);
        shape->columns = *set.shape;
        return CopyRows(
            transaction,
            {.table = shape, .snapshot = transaction.snapshot().id, .contents = {set.files, {}}},
            destination, PlacementOfMerged(scope.table, set.files[0]->data, destination.options),
            Dating::kKeepDates);
      });
}

std::vector<Compacted> RewriteFiles(LakeTransaction& transaction, const CompactionScope& scope,
                                    std::optional<double> threshold) {
  const TableState state = transaction.Read(scope.table);
  FileSets by_partition(INT64_MAX);
  FileSet all;
  for (const auto& file : state.contents.files) {
    if (!IsSettled(file->data, state.snapshot) || !scope.includes(file->data)) continue;
    if (!threshold) all.files.push_back(file);
    if (const double share = DeletedShare(*file); threshold && share > 0 && share >= *threshold)
      by_partition.Add(file, nullptr);
  }
  const std::vector<FileSet> sets = all.files.empty() ? by_partition.Take() : std::vector{all};
  if (!sets.empty() && !scope.dry_run) transaction.CheckRewritable(*scope.table);
  const Destination destination = transaction.DestinationOf(*scope.table, transaction.client());
  return ReplaceSets(transaction, scope, sets, &TableChanges::rewritten, [&](const FileSet& set) {
    return CopyRows(transaction,
                    {.table = scope.table, .snapshot = state.snapshot, .contents = {set.files, {}}},
                    destination, PlacementOf(scope.table), Dating::kStartAnew);
  });
}

}  // namespace lochan::engine
