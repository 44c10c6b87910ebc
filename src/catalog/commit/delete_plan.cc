#include "catalog/commit/delete_plan.h"

#include "core/conflicts.h"
#include "core/deletes.h"

namespace lochan {
namespace {

void PlanFileDeletes(const DeleteRequest& request, const FileEntry& entry, const RowSet& positions,
                     bool may_inline, DeleteFileStore& store, DeletePlan& plan) {
  std::vector<Deletion> in_file;
  if (entry.delete_file) in_file = store.Read(request.table, *entry.delete_file);
  std::vector<Deletion> all = in_file;
  all.insert(all.end(), entry.inlined_deletions.begin(), entry.inlined_deletions.end());
  Normalize(all);
  CheckFileDeletes(request.table, positions, &entry, all);

  const FileId id = entry.data.id;
  const bool may_date = request.id_is_known && !store.PrefersUndated(request.table);
  const DeleteMethod method =
      ChooseDeleteMethod(entry, {std::ssize(all), positions.size(), may_inline, may_date});
  if (method == DeleteMethod::kInline) {
    plan.inlined[id] = positions;
    return;
  }
  const bool dated = method == DeleteMethod::kDatedFile;
  if (method == DeleteMethod::kEndDataFile) {
    plan.ended_data_files.insert(id);
  } else {
    for (int64_t position : positions.sorted())
      in_file.push_back({position, request.next_snapshot});
    Normalize(in_file);
    plan.new_delete_files.emplace(id, store.Write(request.table, entry.data, in_file, dated));
  }
  if (!entry.delete_file) return;
  if (dated) {
    plan.replaced_delete_files.push_back(*entry.delete_file);
  } else {
    plan.ended_delete_files.push_back(entry.delete_file->id);
  }
}

}  // namespace

void PlanDeletes(const DeleteRequest& request, DeleteFileStore& store, DeletePlan& plan) {
  std::map<FileId, const FileEntry*> entries;
  for (const auto& entry : request.contents.files) {
    if (request.changes.deleted_positions.contains(entry->data.id))
      entries[entry->data.id] = entry.get();
  }
  int64_t total = 0;
  for (const auto& [file, positions] : request.changes.deleted_positions) {
    CheckFileDeletes(request.table, positions, entries[file], {});
    total += positions.size();
  }
  const bool may_inline = request.changes.largest_delete.value_or(total) <= request.inline_limit;
  for (const auto& [file, positions] : request.changes.deleted_positions) {
    PlanFileDeletes(request, *entries[file], positions, may_inline, store, plan);
  }
}

}  // namespace lochan
