#include "catalog/commit/commit.h"

#include <array>

#include "catalog/commit/committer.h"
#include "catalog/commit/write_definitions.h"

namespace lochan {

std::optional<Snapshot> Commit(Lake& lake, const PendingCommit& pending, DeleteFileStore& store,
                               const CommitPolicy& policy) {
  if (!pending.Writes()) {
    if (pending.options.empty()) return std::nullopt;
    Session session(lake.pool(), Session::Mode::kWrite, policy.patience);
    session.Run(WriteOptions(pending.options));
    session.Finish();
    return std::nullopt;
  }
  CommitRequest request{pending, store, policy};
  if (pending.OnlyAppends())
    lake.appends().Join(request, [&](auto group) { CommitTogether(lake, group); });
  if (!request.snapshot && !request.error) CommitTogether(lake, std::array{&request});
  if (request.error) std::rethrow_exception(request.error);
  for (const auto& [id, changes] : pending.tables) {
    if (changes.new_files.empty() || id.IsProvisional()) continue;
    lake.tables().NoteNewFiles(*pending.definitions->FindTable(id), std::ssize(changes.new_files),
                               request.snapshot.value_or(Snapshot()), policy.patience);
  }
  return request.snapshot;
}

}  // namespace lochan
