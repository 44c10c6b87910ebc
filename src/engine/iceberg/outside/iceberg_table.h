#pragma once

#include <map>
#include <mutex>

#include "engine/iceberg/files.h"
#include "engine/outside/outside_table.h"
#include "formats/iceberg/live_files.h"

namespace lochan::engine {

// Turns the locations in a table's metadata into paths, also if the table has been moved.
struct Relocation {
  std::string PathOf(const std::string& location) const;

  std::string from;  // Both are empty if it has not.
  std::string to;
};

class IcebergTable final : public OutsideTable {
 public:
  struct Contents {
    Relocation relocation;
    std::vector<formats::iceberg::PartitionSpec> specs;
    std::vector<std::shared_ptr<const formats::iceberg::Manifest>> manifests;
    std::vector<std::string> keys;                  // Each tells its manifest from any other.
    std::vector<formats::iceberg::LiveFile> files;  // In those.
  };
  IcebergTable(Facts facts, Contents contents);

  const Contents& contents() const { return contents_; }

  std::optional<Value> ConstantOf(ClientContext& context, const FileEntry& file,
                                  const Column& column) const override;
  // Iceberg keeps no times, and never gives a path to another file.
  Instant ModifiedAt(const FileEntry& /*file*/) const override { return {}; }
  std::vector<int64_t> DeletedRows(ClientContext& context, const FileEntry& file,
                                   int64_t rows) const override;
  std::string DeletionsKey(const FileEntry& file) const override;

 private:
  const formats::iceberg::LiveFile& Listed(const FileEntry& file) const {
    return contents_.files[file.data.id.value];
  }
  // Null unless the file's spec has the column itself.
  const std::optional<std::string>* IdentityOf(const formats::iceberg::ManifestEntry& entry,
                                               FieldId column) const;
  std::shared_ptr<const PositionsByFile> PositionsIn(
      ClientContext& context, const formats::iceberg::ManifestEntry& deletes) const;
  std::vector<ValueRange> ReadRanges(ClientContext& context, const Column& leaf) const override;

  Contents contents_;
};

}  // namespace lochan::engine
