#pragma once

#include "catalog/own/folder_indexes.h"
#include "engine/attach/transaction.h"
#include "engine/search/refresh.h"

namespace lochan::engine {

// An index of a table or of a folder. Only the definition of a table's is part of the transaction.
class DefinedIndex {
 public:
  DefinedIndex(LakeTransaction& transaction, std::shared_ptr<const Table> table,
               const IndexDefinition& definition)
      : transaction_(&transaction), table_(std::move(table)), definition_(definition) {}
  DefinedIndex(LakeTransaction& transaction, FolderIndex folder)
      : transaction_(&transaction), definition_(folder.definition()), folder_(std::move(folder)) {}

  // Those that the caller may know of.
  static std::vector<DefinedIndex> All(LakeTransaction& transaction);
  static void RemoveObjectsOfNone(LakeTransaction& transaction);

  // These two are empty for a folder.
  const Table* table() const { return table_.get(); }
  std::optional<std::string> schema() const;
  const std::string& owner() const { return table_ ? table_->name : folder_.folder; }
  std::string column() const;
  const IndexDefinition& definition() const { return definition_; }
  IndexSubject subject() const;

  // In place of one with the same subject.
  void Define() const;
  void Drop() const;
  // Within its own range, and within that one too.
  Refreshed Refresh(const std::optional<TimeRange>& range, const RefreshOptions& options) const;

  struct Coverage {
    int64_t files = 0;
    int64_t bytes = 0;
    int64_t files_indexed = 0;
    int64_t bytes_indexed = 0;
    int64_t objects = 0;
    int64_t object_bytes = 0;
  };
  Coverage Survey() const;

 private:
  Lake& lake() const { return transaction_->catalog().lake(); }
  ClientContext& context() const { return transaction_->client(); }
  Corpus CorpusWithin(std::span<const std::optional<TimeRange>> ranges) const;
  void Redefine(bool is_wanted) const;
  void RemoveObjects() const;

  LakeTransaction* transaction_;
  std::shared_ptr<const Table> table_;
  IndexDefinition definition_;
  FolderIndex folder_;
};

}  // namespace lochan::engine
