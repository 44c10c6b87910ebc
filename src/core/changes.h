#pragma once

#include <compare>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.h"

namespace lochan {

// The tokens of `changes_made`, in the order in which they are written. Other DuckLake readers fail
// on a token that they do not know, so this list never grows on our account.
enum class ChangeKind : uint8_t {
  kDroppedSchema,
  kDroppedTable,
  kDroppedView,
  kDroppedScalarMacro,
  kDroppedTableMacro,
  kCreatedSchema,
  kCreatedTable,
  kCreatedView,
  kCreatedScalarMacro,
  kCreatedTableMacro,
  kInsertedIntoTable,
  kDeletedFromTable,
  kAlteredTable,
  kAlteredView,
  kInlinedInsert,
  kInlinedDelete,
  kInlineFlush,
  kCompactedTable,
  kMergeAdjacent,
  kRewriteDelete,
};

// What one or more snapshots did.
class ChangeSet {
 public:
  struct Change {
    ChangeKind kind = ChangeKind::kDroppedSchema;
    ObjectId id;                    // Unless it creates something.
    std::vector<std::string> name;  // If it does: the schema, then the name within it.

    auto operator<=>(const Change&) const = default;
  };

  // Adds what a `changes_made` text says.
  void AddText(std::string_view text);
  void Add(ChangeKind kind, ObjectId id) { changes_.insert({kind, id, {}}); }
  void Add(ChangeKind kind, std::vector<std::string> name) {
    changes_.insert({kind, {}, std::move(name)});
  }

  std::string ToText() const;
  const std::set<Change>& changes() const { return changes_; }

  // These err towards true: a token that we cannot read may stand for anything.
  bool MayHaveAddedRows(ObjectId table) const;
  // Deleted rows, or moved them to other files.
  bool MayHaveRemovedRows(ObjectId table) const;
  // Replaced files by others with the same rows.
  bool MayHaveCompacted(ObjectId table) const;

 private:
  bool MayHaveAny(std::initializer_list<ChangeKind> kinds, ObjectId table) const;

  std::set<Change> changes_;
  bool has_unknown_ = false;
};

}  // namespace lochan
