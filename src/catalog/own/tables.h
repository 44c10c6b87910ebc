#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

#include "catalog/session.h"

// The tables that Lochan adds to a catalog. Each is made when it is first
// needed. docs/catalog-additions.md has their formats.
namespace lochan {

enum class OwnTable : uint8_t {
  kFiles,
  kHome,
  kCommitKeys,
  kTags,
  kBackup,
  kLineage,
  kStreamNodes,
  kStreamRanges,
  kStreamKeys,
  kStreamLosses,
  kStreamPasses,
  kClusterMembers,
  kClusterKeys,
  kTokens,
  kIndexObjects,
  kFolderIndexes,
  kBorrowedFolders
};

std::string NameOf(OwnTable table);
bool HasOwnTable(Session& session, OwnTable table);
// Makes it, unless it is there.
void ProvideOwnTable(ConnectionPool& pool, OwnTable table, const Patience& patience);
// For a new lake, in a place where another may have been.
Statements EmptyOwnTables(Session& session);

// A table that commits write to if they may, and else do without. Safe to use from any thread.
class OptionalTable {
 public:
  // `prepare` runs once the table is there.
  OptionalTable(ConnectionPool& pool, OwnTable table,
                std::function<void(const Patience&)> prepare = {})
      : pool_(pool), table_(table), prepare_(std::move(prepare)) {}

  // Makes it if need be. False if the user lacks the right.
  bool Provide(const Patience& patience);
  // After a commit that wrote to it has failed so: whether another try may do better.
  bool Reconsider(Fault fault, const Patience& patience);

 private:
  enum class State : uint8_t { kUnknown, kThere, kDenied };

  ConnectionPool& pool_;
  OwnTable table_;
  std::function<void(const Patience&)> prepare_;
  std::atomic<State> state_ = State::kUnknown;
};

}  // namespace lochan
