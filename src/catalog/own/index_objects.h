#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "catalog/session.h"
#include "core/indexes.h"

// The list of index objects. It changes without a snapshot, and says only where to look: what an
// object covers is settled by its own directory.
namespace lochan {

// An object serves any index of that kind on that column, whenever it was made.
struct IndexSubject {
  ObjectId table;
  FieldId column;
  IndexKind kind = IndexKind::kText;

  auto operator<=>(const IndexSubject&) const = default;
};

struct IndexObject {
  // The numbers are stored.
  enum class State : uint8_t {
    kClaimed = 0,  // A worker is writing it, or was.
    kLive = 1,
    kDead = 2,  // Its file is to be removed.
  };

  std::string name;
  IndexSubject subject;
  StoredPath path;  // From the lake's data path.
  State state = State::kClaimed;
  Instant changed_at;
  std::vector<FileId> files;  // In order.
  int64_t size_bytes = 0;
  int64_t directory_bytes = 0;  // At its end.
  std::string key;              // Empty unless it is encrypted.
};
using IndexObjects = std::vector<IndexObject>;

// In one round trip. Empty if they cannot be read for want of a right, or of the table.
IndexObjects LoadLiveIndexObjects(ConnectionPool& pool, ObjectId table, const Patience& patience);
// In any state, of one table or else of all.
IndexObjects LoadIndexObjects(Session& session, std::optional<ObjectId> table);
// Those that the catalog has a row for, in any snapshot, in order.
std::vector<FileId> LoadDataFileIds(Session& session, ObjectId table);

// Gives `amend` the table's objects under the lake's lock, and stores what it makes of them. It may
// be called again, with or without the effect of the call before.
void AmendIndexObjects(ConnectionPool& pool, ObjectId table, const Patience& patience,
                       const std::function<void(IndexObjects&)>& amend);

}  // namespace lochan
