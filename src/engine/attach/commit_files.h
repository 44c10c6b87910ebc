#pragma once

#include <memory>

#include "catalog/commit/delete_plan.h"
#include "engine/attach/transaction.h"

namespace lochan::engine {

// Reads and writes delete files during a commit, which answers for those that it asks for.
class CommitFiles final : public DeleteFileStore {
 public:
  explicit CommitFiles(LakeTransaction& transaction) : transaction_(transaction) {}

  std::vector<Deletion> Read(const Table& table, const DeleteFile& file) override;
  DeleteFile Write(const Table& table, const DataFile& from, std::span<const Deletion> deletions,
                   bool dated) override;
  bool PrefersUndated(const Table& table) override;
  void Discard(const Table& table, const StoredFile& file) noexcept override;

 private:
  // DuckDB has closed the user's transaction by now, and a store's secrets can be read only in one.
  ClientContext& context();

  LakeTransaction& transaction_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace lochan::engine
