#pragma once

#include "catalog/own/index_objects.h"

// The indexes that a lake keeps of Parquet files which are not its own.
namespace lochan {

struct FolderIndex {
  std::string folder;  // Whole, and with its slash.
  std::string column;
  Type type;
  IndexKind kind = IndexKind::kText;
  bool is_exact = false;

  // No table has a negative id, and columns go by their names, whatever the case.
  static FieldId IdOfColumn(std::string_view name);
  IndexSubject subject() const;
  IndexDefinition definition() const { return {IdOfColumn(column), kind, is_exact}; }
};

// A number that is not negative, and that no other text is likely to have.
int64_t IdOfText(std::string_view text);

std::vector<FolderIndex> LoadFolderIndexes(ConnectionPool& pool, const Patience& patience);
// In place of one with the same subject.
void StoreFolderIndex(ConnectionPool& pool, const FolderIndex& index, const Patience& patience);
void DeleteFolderIndex(ConnectionPool& pool, const FolderIndex& index, const Patience& patience);

}  // namespace lochan
