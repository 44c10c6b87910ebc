#include "engine/outside/follow_files.h"

#include "engine/errors.h"
#include "engine/files/delete_files.h"
#include "engine/files/whole_files.h"
#include "engine/parallel.h"
#include "engine/progress.h"
#include "engine/settings.h"

namespace lochan::engine {
namespace {

class FileFollower {
 public:
  FileFollower(ClientContext& context, const FileAdopter& adopter, const OutsideTable& source,
               const OutsideTable* earlier, const TableState& held)
      : context_(context), adopter_(adopter), source_(source), earlier_(earlier), held_(held) {
    for (const auto& file : held.contents.files) {
      const StoredPath& path = file->data.path;
      const size_t ending = std::min(path.text.rfind('-'), path.text.size());
      by_mark_.emplace(path.is_relative ? path.text.substr(ending) : path.text, file.get());
    }
    if (earlier == nullptr) return;
    for (const auto& file : earlier->files())
      before_.emplace(LinkEnding(*earlier, *file), file.get());
  }

  FollowedFiles Run() {
    std::unordered_set<std::string_view> paths;
    for (const auto& file : source_.files()) {
      if (paths.insert(file->data.path.text).second) continue;
      Fail(ErrorKind::kUnsupported, "The {} table has \"{}\" twice. Copy it with CREATE TABLE AS",
           source_.facts().format, file->data.path.text);
    }
    std::vector<Plan> plans(source_.files().size());
    ForEachFile(plans.size(),
                [&](size_t place) { plans[place] = PlanFor(*source_.files()[place]); });
    const bool keeps_merged = CanKeepMerged(plans);
    FollowedFiles followed;
    for (const auto& file : held_.contents.files) followed.ended.insert(file->data.id);
    if (keeps_merged) {
      // What no file of the source was taken for is what upkeep made.
      followed.ended.clear();
      for (const auto& [ending, file] : before_) {
        if (const FileEntry* own = FindHeld(ending, *file)) followed.ended.insert(own->data.id);
      }
    }
    followed.ended_inlined.inlined = held_.contents.inlined;
    std::vector<const FileEntry*> wanted;
    for (size_t place = 0; Plan& plan : plans) {
      const FileEntry& file = *source_.files()[place++];
      if (plan.is_merged ? !keeps_merged : plan.kept == nullptr) wanted.push_back(&file);
      if (plan.kept == nullptr) continue;
      followed.ended.erase(plan.kept->data.id);
      followed.kept_rows -= std::ssize(plan.deleted);
      if (!plan.deleted.empty()) followed.deleted[plan.kept->data.id] = std::move(plan.deleted);
    }
    for (const auto& file : held_.contents.files) {
      if (!followed.ended.contains(file->data.id)) followed.kept_rows += CountLiveRows(*file);
    }
    followed.added = AdoptAll(wanted);
    return followed;
  }

 private:
  // For one file of the source.
  struct Plan {
    const FileEntry* kept = nullptr;  // The table's file that goes on standing for it.
    std::vector<int64_t> deleted;     // From that.
    bool is_merged = false;           // Its rows are as they were, but in no file of their own.
  };

  void ForEachFile(size_t count, const std::function<void(size_t)>& work) const {
    ForEachOnOwnThreads(ThreadsForFiles(context_, source_.facts().location), count,
                        [&](size_t place) {
                          if (context_.interrupted) throw InterruptException();
                          work(place);
                        });
  }

  const FileEntry* FindHeld(const std::string& ending, const FileEntry& file) const {
    auto found = by_mark_.find(ending);
    if (found == by_mark_.end() && adopter_.borrows()) found = by_mark_.find(file.data.path.text);
    return found == by_mark_.end() ? nullptr : found->second;
  }

  std::vector<int64_t> DeletedInLake(const FileEntry& file) const {
    FileHistory history{file.data, {}, file.inlined_deletions};
    if (file.delete_file) history.delete_files = {*file.delete_file};
    std::vector<int64_t> positions;
    for (const Deletion& row : ReadAllDeletions(context_, *held_.table, history)) {
      if (row.snapshot <= held_.snapshot) positions.push_back(row.position);
    }
    return positions;
  }

  int64_t CountLiveRows(const FileEntry& file) const {
    const bool is_plain = file.inlined_deletions.empty() && IsCountable(file, held_.snapshot);
    if (!is_plain) return file.data.record_count - std::ssize(DeletedInLake(file));
    return file.data.record_count - (file.delete_file ? file.delete_file->record_count : 0);
  }

  Plan PlanFor(const FileEntry& file) const {
    const std::string ending = LinkEnding(source_, file);
    const auto old = before_.find(ending);
    const bool is_as_before =
        old != before_.end() && earlier_->DeletionsKey(*old->second) == source_.DeletionsKey(file);
    const FileEntry* own = FindHeld(ending, file);
    if ((own == nullptr && !is_as_before) || adopter_.FillsNewField(file)) return {};
    if (is_as_before) return {.kept = own, .is_merged = own == nullptr};
    const std::vector<int64_t> wanted = source_.DeletedRows(context_, file, own->data.record_count);
    const std::vector<int64_t> deleted = DeletedInLake(*own);
    if (!std::ranges::includes(wanted, deleted) || std::ssize(wanted) == own->data.record_count)
      return {};
    Plan plan{own};
    std::ranges::set_difference(wanted, deleted, std::back_inserter(plan.deleted));
    return plan;
  }

  // Only if all that went into them is still wanted as it is.
  bool CanKeepMerged(const std::vector<Plan>& plans) const {
    if (earlier_ == nullptr || !held_.contents.inlined.empty()) return false;
    const auto is_merged = [&](const auto& old) {
      return FindHeld(old.first, *old.second) == nullptr;
    };
    return std::ranges::count_if(before_, is_merged) ==
           std::ranges::count(plans, true, &Plan::is_merged);
  }

  std::vector<FileAdopter::Adopted> AdoptAll(const std::vector<const FileEntry*>& files) const {
    std::vector<std::optional<FileAdopter::Adopted>> results(files.size());
    ForEachFile(files.size(), [&](size_t place) {
      ReportProgress(context_, "Adopting files", place, files.size());
      results[place] = adopter_.Adopt(*files[place]);
    });
    std::vector<FileAdopter::Adopted> adopted;
    for (auto& result : results) {
      if (!result) continue;
      auto& mapping = result->file.data.mapping;
      if (!adopted.empty() && *adopted.back().file.data.mapping == *mapping)
        mapping = adopted.back().file.data.mapping;
      adopted.push_back(*std::move(result));
    }
    return adopted;
  }

  ClientContext& context_;
  const FileAdopter& adopter_;
  const OutsideTable& source_;
  const OutsideTable* earlier_;
  const TableState& held_;
  // The table's files, by the ending of a link or by a whole path.
  std::unordered_map<std::string, const FileEntry*> by_mark_;
  std::unordered_map<std::string, const FileEntry*> before_;  // Those of `earlier_`, by ending.
};

}  // namespace

FollowedFiles FollowFiles(ClientContext& context, const FileAdopter& adopter,
                          const OutsideTable& source, const OutsideTable* earlier,
                          const TableState& held) {
  return FileFollower(context, adopter, source, earlier, held).Run();
}

void FollowedFiles::ApplyTo(LakeTransaction& transaction, const Table& table) {
  Lake& lake = transaction.catalog().lake();
  const int64_t next_row_id = lake.ReadNextRowId(table.id, PatienceOf(transaction.client()));
  std::vector<int64_t> ids;
  for (const auto& batch : ended_inlined.inlined)
    std::ranges::transform(batch->rows, std::back_inserter(ids), &InlinedRow::row_id);
  RowSet inlined;
  inlined.Add(std::move(ids));
  transaction.Change(table, [&](TableChanges& changes) {
    changes.restored_below_row_id = next_row_id;
    changes.ended_files = std::move(ended);
    changes.DeleteInlined(inlined, ended_inlined);
    for (auto& [file, positions] : deleted)
      changes.deleted_positions[file].Add(std::move(positions));
    for (auto& [file, positions] : added) {
      const FileId id = transaction.NewFileId();
      changes.AddFile(std::move(file), id);
      if (!positions.empty()) changes.deleted_positions[id].Add(std::move(positions));
    }
  });
}

}  // namespace lochan::engine
