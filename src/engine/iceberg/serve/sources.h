#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "catalog/lake.h"
#include "catalog/read/mappings.h"
#include "engine/scan/table_state.h"
#include "formats/iceberg/manifest.h"
#include "formats/iceberg/timeline.h"

namespace duckdb {
class ClientContext;
}

namespace lochan::engine {

namespace iceberg = formats::iceberg;

// What one of Iceberg's data files stands for. A row has the same position in both.
struct Source : iceberg::Part {
  FileHistory file;
  std::shared_ptr<const InlinedRows> inlined;        // In place of that.
  std::optional<iceberg::PartitionTuple> partition;  // Of inlined rows.
  int64_t backing = 0;                               // A hash of all that the catalog says of it.
  std::optional<SnapshotId> deleted_from;            // `deleted` is right from this snapshot on.
};
using SourceList = std::vector<std::shared_ptr<Source>>;

// Every row that it ever had, in order.
TableState AllRowsOf(const Source& source, std::shared_ptr<const Table> table);
// By position. The snapshots are right from `from` on.
std::vector<Deletion> DeletionsOf(duckdb::ClientContext& context, const Table& table,
                                  const Source& source, SnapshotId from);
// With the snapshot that inserted each row, for those from `after` on, and by position.
std::vector<Deletion> BirthsOf(duckdb::ClientContext& context,
                               const std::shared_ptr<const Table>& table, const Source& source,
                               SnapshotId after);

// What the snapshots after one have done. Empty if that is unknown, or too much to read.
std::optional<ChangeSet> ChangesSince(Lake& lake, SnapshotId snapshot, const Patience& patience);

// All that a table has ever held, as far as the catalog knows. For one thread.
class Sources {
 public:
  struct Request {
    duckdb::ClientContext& context;
    Lake& lake;
    std::shared_ptr<const Table> table;
    Snapshot through;
    int64_t newest = 0;  // How many snapshots are served.
    const std::set<SnapshotId>& tagged;
    const iceberg::Shapes& shapes;
    const iceberg::PartitionSpec& spec;
  };

  // It reads only what is new, unless upkeep has rewritten the past.
  void Update(const Request& request);

  const SourceList& all() const { return all_; }
  const iceberg::Parts& parts() const { return parts_; }
  const NameMappings& mappings() const { return mappings_; }

 private:
  void Load(const Request& request);
  // At that place, or at the end.
  void Put(size_t place, std::shared_ptr<Source> source);
  void KeepFirst(size_t count);
  void ReadDeletions(const Request& request, SnapshotId floor);
  void ReadBirths(const Request& request, std::set<SnapshotId> newest);

  std::optional<Snapshot> through_;
  SourceList all_;  // Files by their ids, and then inlined rows.
  size_t file_count_ = 0;
  std::vector<iceberg::Item> items_;
  iceberg::Parts parts_;
  NameMappings mappings_;
};

}  // namespace lochan::engine
