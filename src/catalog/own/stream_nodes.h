#pragma once

#include <span>
#include <vector>

#include "catalog/row_reader.h"
#include "catalog/session.h"
#include "core/streams.h"

// A node's rows in a catalog: one as a server, and another if it has been a member of a cluster.
namespace lochan {

// The streams' tables have their times as microseconds since 1970.
inline int64_t Micros(Instant time) { return time.time_since_epoch().count(); }
inline Instant TakeMicros(RowReader& row) {
  return Instant(std::chrono::microseconds(row.Integer()));
}

class NodeTables {
 public:
  // Finds out which of the two the catalog has.
  explicit NodeTables(Session& session);

  bool exist() const { return has_nodes_; }
  Statement Select() const;
  std::vector<StreamNode> Read(const Rows& rows) const;

 private:
  bool has_nodes_ = false;
  bool has_members_ = false;
};

// `after` has the nodes of `before` in their places, and perhaps more.
Statements WriteStreamNodes(std::span<const StreamNode> before, std::span<const StreamNode> after);

}  // namespace lochan
