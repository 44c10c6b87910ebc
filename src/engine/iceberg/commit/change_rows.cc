#include "engine/iceberg/commit/change_rows.h"

#include "catalog/upkeep/named_files.h"
#include "core/conflicts.h"
#include "engine/iceberg/commit/client_file.h"
#include "engine/iceberg/commit/file_changes.h"
#include "engine/iceberg/files.h"
#include "engine/parallel.h"
#include "engine/settings.h"
#include "formats/iceberg/locations.h"

namespace lochan::engine {
namespace {

// Finds the live source that a path of the publication stands for.
class SourceFinder {
 public:
  SourceFinder(ClientContext& context, const Publication& base) : context_(context), base_(base) {}

  // Null if there is none.
  const Source* Find(const std::string& path) {
    if (by_key_.empty()) Index();
    if (const auto key = SourceKeyIn(FileNameOf(path));
        key && path.starts_with(base_.folders.served))
      return by_key_.contains(*key) ? by_key_.at(*key) : nullptr;
    for (auto [named, end] = by_name_.equal_range(FileNameOf(path)); named != end; ++named) {
      if (WholePathOf(context_, base_.folders.table, named->second->file.data) == path)
        return named->second;
    }
    return nullptr;
  }

  const Source& Require(const std::string& path) {
    if (const Source* source = Find(path)) return *source;
    ThrowConflict(
        std::format("the commit deletes from \"{}\", which the table no longer has", path));
  }

 private:
  void Index() {
    for (const auto& source : base_.sources) {
      if (source->end <= base_.through) continue;
      by_key_[source->key] = source.get();
      if (!source->inlined) by_name_.emplace(FileNameOf(source->file.data.path.text), source.get());
    }
  }

  ClientContext& context_;
  const Publication& base_;
  std::unordered_map<int64_t, const Source*> by_key_;
  std::unordered_multimap<std::string_view, const Source*> by_name_;
};

class RowChanger {
 public:
  RowChanger(LakeTransaction& transaction, const Table& table, const Publication& base,
             const std::function<void()>& check)
      : transaction_(transaction),
        context_(transaction.client()),
        table_(table),
        base_(base),
        check_(check),
        finder_(context_, base) {}

  void Run(const iceberg::Updated& commit) {
    const FileChanges changes = ReadFileChanges(context_, base_, commit);
    for (const std::string& path : changes.removed_data) ended_.insert(&finder_.Require(path));
    for (const auto& source : commit.keeps_rows ? SourceList() : base_.sources) {
      if (source->end > base_.through) ended_.insert(source.get());
    }
    Inspect(changes.added);
    // Their rows stay deleted only if the commit deletes them again.
    std::set<const Source*> relisted;
    for (const std::string& path : changes.removed_deletes) {
      const Source* source = finder_.Find(path);
      if (source == nullptr) ThrowConflict(std::format("the table no longer has \"{}\"", path));
      relisted.insert(source);
      deleted_[source];
    }
    std::erase_if(deleted_, [&](const auto& entry) { return ended_.contains(entry.first); });
    for (auto& [source, positions] : deleted_)
      KeepNew(*source, relisted.contains(source), positions);
    Apply();
  }

 private:
  void RefuseKnownFiles(const std::vector<iceberg::ManifestEntry>& added) const {
    if (added.empty()) return;
    Lake& lake = transaction_.catalog().lake();
    const auto known = LoadFilesUnder(lake.pool(), kClientFolder, PatienceOf(context_));
    for (const iceberg::ManifestEntry& entry : added) {
      PathWithin(context_, base_.folders.client_data(), entry.path);
      // Expiry would remove it for the one row, and the other would still need it.
      if (known.contains(RelativeTo(base_.folders.table, entry.path).text)) {
        Fail(
            ErrorKind::kInvalid,
            "The lake has had \"{}\" before, and takes no file twice. Call lochan_restore to bring "
            "rows back",
            entry.path);
      }
    }
  }

  void Inspect(const std::vector<iceberg::ManifestEntry>& added) {
    RefuseKnownFiles(added);
    files_.resize(added.size());
    std::vector<PositionsByFile> deletes(added.size());
    ForEachOnOwnThreads(ThreadsForFiles(context_, table_.folder), added.size(), [&](size_t place) {
      check_();
      const iceberg::ManifestEntry& entry = added[place];
      if (entry.content == iceberg::ManifestEntry::Content::kData) {
        files_[place].first =
            InspectClientFile(context_, table_, entry, RelativeTo(base_.folders.table, entry.path));
      } else {
        deletes[place] = ReadPositionDeletes(context_, *OpenClientFile(context_, entry));
      }
    });
    std::map<std::string_view, size_t> places;
    for (size_t place = 0; place < added.size(); ++place) places[added[place].path] = place;
    for (PositionsByFile& of_file : deletes) {
      for (auto& [location, positions] : of_file) {
        const std::string path = iceberg::PathOfLocation(location);
        const auto own = places.find(path);
        const Source* source = own == places.end() ? &finder_.Require(path) : nullptr;
        const auto [first, last] = std::ranges::minmax(positions);
        if (first < 0 || last >= (source != nullptr ? source->rows
                                                    : files_[own->second].first.data.record_count))
          Fail(ErrorKind::kInvalid, "The commit deletes a row that \"{}\" does not have", path);
        (source != nullptr ? deleted_[source] : files_[own->second].second)
            .Add(std::move(positions));
      }
    }
  }

  void KeepNew(const Source& source, bool must_have_old, RowSet& positions) const {
    std::vector<int64_t> old;
    for (const Deletion& row : DeletionsOf(context_, table_, source, base_.through)) {
      if (row.snapshot <= base_.through) old.push_back(row.position);
    }
    if (must_have_old && !std::ranges::includes(positions.sorted(), old)) {
      Fail(ErrorKind::kUnsupported,
           "The commit would bring back deleted rows, which the lake does only by lochan_restore");
    }
    std::vector<int64_t> fresh;
    std::ranges::set_difference(positions.sorted(), old, std::back_inserter(fresh));
    positions = {};
    positions.Add(std::move(fresh));
  }

  void DeleteInlined(const Source& source, const RowSet* positions, TableChanges& changes) const {
    std::vector<int64_t> ids;
    for (int64_t position = 0; const InlinedRow& row : source.inlined->rows) {
      const bool is_live = row.end_snapshot.value_or(iceberg::kNever) > base_.through;
      if (is_live && (positions == nullptr || positions->Contains(position)))
        ids.push_back(row.row_id);
      ++position;
    }
    if (!ids.empty())
      changes.deleted_committed_rows[source.inlined->catalog_table].Add(std::move(ids));
  }

  // The lake would pass over a file that has already ended, and keep the client's copy of its rows.
  void RequireEndedToBeLive() const {
    std::set<FileId> files;
    for (const Source* source : ended_) {
      if (!source->inlined) files.insert(source->file.data.id);
    }
    if (files.empty()) return;
    const FileChoice choice{.ids = std::vector(files.begin(), files.end())};
    for (const auto& live :
         transaction_.Read(base_.table, transaction_.snapshot(), choice).contents.files)
      files.erase(live->data.id);
    if (!files.empty()) ThrowConflict("the commit removes a file that the table no longer has");
  }

  void Apply() {
    RequireEndedToBeLive();
    Lake& lake = transaction_.catalog().lake();
    const int64_t next_row_id = lake.ReadNextRowId(table_.id, PatienceOf(context_));
    transaction_.Change(table_, [&](TableChanges& changes) {
      changes.restored_below_row_id = next_row_id;
      for (const Source* source : ended_) {
        if (source->inlined) DeleteInlined(*source, nullptr, changes);
        if (!source->inlined) changes.ended_files.insert(source->file.data.id);
      }
      for (auto& [source, positions] : deleted_) {
        if (source->inlined) DeleteInlined(*source, &positions, changes);
        if (!source->inlined && !positions.empty())
          changes.deleted_positions[source->file.data.id] = std::move(positions);
      }
      for (auto& [file, positions] : files_) {
        if (file.data.record_count == positions.size()) continue;
        const FileId id = transaction_.NewFileId();
        changes.AddFile(std::move(file), id);
        if (!positions.empty()) changes.deleted_positions[id] = std::move(positions);
      }
    });
  }

  LakeTransaction& transaction_;
  ClientContext& context_;
  const Table& table_;
  const Publication& base_;
  const std::function<void()>& check_;
  SourceFinder finder_;
  std::set<const Source*> ended_;
  std::map<const Source*, RowSet> deleted_;
  // With the rows that the commit deletes again. A delete file's place has no rows.
  std::vector<std::pair<NewFile, RowSet>> files_;
};

}  // namespace

void ChangeRowsAsClient(LakeTransaction& transaction, const Table& table, const Publication& base,
                        const iceberg::Updated& commit, const std::function<void()>& check) {
  if (commit.added.empty() && commit.keeps_rows) return;
  for (const iceberg::TableSnapshot& snapshot : commit.added) {
    const auto by_partition = snapshot.summary.find("replace-partitions");
    if (by_partition == snapshot.summary.end() || by_partition->second != "true" ||
        base.is_wholly_partitioned)
      continue;
    Fail(ErrorKind::kUnsupported,
         "A dynamic overwrite of \"{}\" would remove the wrong rows, since Iceberg cannot see its "
         "partitioning, or some of its files are in no partition. Overwrite by a filter, or first "
         "call lochan_rewrite_table",
         table.name);
  }
  RowChanger(transaction, table, base, check).Run(commit);
}

}  // namespace lochan::engine
