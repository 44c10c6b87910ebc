#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/iceberg/outside/iceberg_table.h"

namespace lochan::engine {

// The whole path of a table's folder, with its slash, or of one of its metadata files.
std::string LocateIcebergTable(ClientContext& context, const std::string& path);

// The metadata file with the highest version in a table's folder. Empty if there is none, and
// kInvalid if several have that version, since only a catalog knows which was committed.
std::optional<std::string> FindNewestMetadata(ClientContext& context, const std::string& folder);

// An Iceberg table, as one of its metadata files has it. For one thread.
class MetadataFile {
 public:
  // `path` is as LocateIcebergTable() takes it.
  MetadataFile(ClientContext& context, const std::string& path);

  const formats::iceberg::TableMetadata& metadata() const { return metadata_; }

  // By the arguments `version`, which is a snapshot's id or a ref's name, and `timestamp` or
  // `snapshot_time`. Null for the table as it is now.
  const formats::iceberg::TableSnapshot* Choose(const named_parameter_map_t& arguments) const;
  // With the snapshot's own schema, and else with the present one.
  std::shared_ptr<const IcebergTable> Load(const formats::iceberg::TableSnapshot* snapshot);

 private:
  IcebergTable::Contents ReadContents(const formats::iceberg::TableSnapshot* snapshot,
                                      const IcebergTable* earlier) const;

  ClientContext& context_;
  std::string file_;
  std::string folder_;
  formats::iceberg::TableMetadata metadata_;
  Relocation relocation_;
  int64_t stamp_ = 0;  // A hash of the file.
};

}  // namespace lochan::engine
