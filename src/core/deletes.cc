#include "core/deletes.h"

namespace lochan {

DeleteMethod ChooseDeleteMethod(const FileEntry& entry, const DeleteFacts& facts) {
  if (facts.may_inline && !entry.data.id.IsProvisional()) return DeleteMethod::kInline;
  // The reference's change feed misses the end of a file that has inlined deletions.
  if (entry.inlined_deletions.empty() &&
      facts.already_deleted + facts.newly_deleted >= entry.data.record_count) {
    return DeleteMethod::kEndDataFile;
  }
  return entry.delete_file && facts.id_is_known ? DeleteMethod::kDatedFile : DeleteMethod::kNewFile;
}

}  // namespace lochan
