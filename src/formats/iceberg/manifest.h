#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/avro/container.h"
#include "formats/iceberg/metadata.h"
#include "formats/iceberg/metrics.h"

// Manifests, and lists of them.
namespace lochan::formats::iceberg {

// By partition field id. Each value is in the form of a bound, and empty for NULL.
using PartitionTuple = std::vector<std::pair<int64_t, std::optional<std::string>>>;

struct ManifestEntry {
  enum class Status : uint8_t { kExisting, kAdded, kDeleted };
  enum class Content : uint8_t { kData, kPositionDeletes, kEqualityDeletes };

  Status status = Status::kExisting;
  int64_t snapshot_id = 0;
  int64_t sequence = 0;
  Content content = Content::kData;
  std::string path;
  std::string format = "PARQUET";
  int64_t spec_id = 0;
  PartitionTuple partition;
  int64_t rows = 0;
  int64_t size_bytes = 0;
  Metrics metrics;
  std::string only_data_file;  // Of position deletes, if they are known to be of just one.
};

// A manifest's record in a list.
struct ManifestFile {
  struct Count {
    int64_t files = 0;
    int64_t rows = 0;
  };
  struct PartitionSummary {
    bool has_null = false;
    std::optional<std::string> lower;
    std::optional<std::string> upper;
  };

  std::string path;
  std::optional<int64_t> size_bytes;
  int64_t spec_id = 0;
  bool has_deletes = false;
  int64_t sequence = 0;
  int64_t min_sequence = 0;
  int64_t snapshot_id = 0;
  Count added;
  Count existing;
  Count deleted;
  std::vector<PartitionSummary> partitions;  // They are not read.

  int64_t live_files() const { return added.files + existing.files; }
};

// What is malformed is kInvalid, with a message that goes on from the file's name.
std::vector<ManifestFile> ReadManifestList(std::string_view bytes, const avro::Limits& limits = {});

struct Manifest {
  avro::Header header;
  std::vector<ManifestEntry> entries;
};
// The entries inherit from `listed`. If that has no size, it is from no list, and only has a path.
Manifest ReadManifest(std::string_view bytes, const ManifestFile& listed,
                      const avro::Limits& limits = {});

// What the entries of one manifest share.
struct ManifestLayout {
  const TableSchema& schema;
  const PartitionSpec& spec;
  bool has_deletes = false;
};
std::string WriteManifest(const ManifestLayout& layout, const Manifest& manifest);
// All but its path, its size, and the snapshot and sequence number that add it.
ManifestFile SummarizeManifest(const ManifestLayout& layout, const Manifest& manifest);
std::string WriteManifestList(const TableSnapshot& snapshot,
                              const std::vector<const ManifestFile*>& manifests);

}  // namespace lochan::formats::iceberg
