#include "engine/attach/commit_files.h"

#include "engine/files/delete_files.h"

namespace lochan::engine {

ClientContext& CommitFiles::context() {
  if (!connection_) {
    connection_ = std::make_unique<Connection>(*transaction_.client().db);
    connection_->BeginTransaction();
    connection_->context->config.user_settings = transaction_.client().config.user_settings;
  }
  return *connection_->context;
}

std::vector<Deletion> CommitFiles::Read(const Table& table, const DeleteFile& file) {
  return ReadDeleteFile(context(), table, file);
}

DeleteFile CommitFiles::Write(const Table& table, const DataFile& from,
                              std::span<const Deletion> deletions, bool dated) {
  DeleteFile file =
      WriteDeleteFile(transaction_.DestinationOf(table, context()), from, deletions, dated);
  transaction_.new_files().Keep(file.path.Under(table.folder));
  return file;
}

bool CommitFiles::PrefersUndated(const Table& table) {
  return transaction_.DestinationOf(table, transaction_.client()).options.deletion_vectors;
}

void CommitFiles::Discard(const Table& table, const StoredFile& file) noexcept {
  transaction_.new_files().Discard(file.path.Under(table.folder));
}

}  // namespace lochan::engine
