#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/pending.h"
#include "engine/types/row_facts.h"

namespace lochan::engine {

// The partition that some rows are in. The default one is none.
struct Partition {
  std::optional<ObjectId> id;
  PartitionValues values;
  std::string folder;  // Under the table's.

  bool operator==(const Partition&) const = default;
};

// How rows are laid out in files.
struct Placement {
  // Whose keys count. The rows may be of an earlier shape.
  std::shared_ptr<const Table> table;
  bool by_partition = false;
  bool by_sort_keys = false;
  Partition partition;  // Of all the rows, unless they go by partition.

  bool Rearranges() const { return by_partition || by_sort_keys; }
};

// Rows in memory that DuckDB may spill, with what is known of them.
struct RowBuffer {
  unique_ptr<ColumnDataCollection> rows;
  RowFacts facts;
  Partition partition;

  idx_t count() const { return rows ? rows->Count() : 0; }
};

// Turns groups of rows into data files. Safe to use from any thread.
class GroupWriter {
 public:
  virtual ~GroupWriter() = default;

  // Quick: it only notes the group's turn.
  virtual void Add(RowBuffer group) = 0;
  // Returns when no group is waiting, though others may still be at work on some.
  virtual void Work() = 0;
  // Call it once no other thread is at work. The files are durable.
  virtual std::vector<NewFile> Finish() = 0;
};

}  // namespace lochan::engine
