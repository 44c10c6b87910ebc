#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// What a reader needs of the actions in a Delta log.
namespace lochan::formats::delta {

struct DeletionVector {
  std::string path;          // Whole, or empty if the log has the bytes.
  std::string inline_bytes;  // Decoded.
  int64_t offset = 0;
  int64_t size_bytes = 0;
  int64_t cardinality = 0;

  bool IsSame(const DeletionVector& other) const {
    return path == other.path && inline_bytes == other.inline_bytes && offset == other.offset;
  }
};

// A data file, less the rows in its vector.
struct LogicalFile {
  std::string path;  // Whole, and decoded.
  std::optional<DeletionVector> deletions;

  // A removal has none of the rest.
  int64_t size_bytes = 0;
  int64_t modified_millis = 0;
  std::vector<std::pair<std::string, std::string>> partition_values;  // Empty text is NULL.
  std::string stats;                                                  // JSON, or empty.
  std::optional<int64_t> record_count;                                // With the deleted rows.
  std::string origin;  // The tag that our export gives a file.

  bool HasSameDeletions(const LogicalFile& other) const {
    return deletions && other.deletions ? deletions->IsSame(*other.deletions)
                                        : !deletions && !other.deletions;
  }
};

inline constexpr const char* kOriginTag = "lochan.origin";

struct Protocol {
  int64_t reader_version = 1;
  int64_t writer_version = 2;
  std::vector<std::string> reader_features;
  std::vector<std::string> writer_features;

  bool operator==(const Protocol&) const = default;
};

struct Metadata {
  std::string id;
  std::string description;
  std::string provider = "parquet";
  std::string schema;  // JSON.
  std::vector<std::string> partition_columns;
  std::map<std::string, std::string> configuration;

  std::string Setting(const std::string& key) const;
  bool operator==(const Metadata&) const = default;
};

struct Actions {
  std::optional<Protocol> protocol;
  std::optional<Metadata> metadata;
  std::vector<std::shared_ptr<const LogicalFile>> added;
  std::vector<LogicalFile> removed;
  std::vector<std::string> sidecars;  // Whole paths.
  std::string operation;
  std::optional<int64_t> in_commit_millis;
};

// `lines` has one on each, and is from the log's file `name`. `location` is the table's folder.
// What does not follow the protocol is kCorrupt.
Actions ParseActions(std::string lines, const std::string& location, std::string_view name);

}  // namespace lochan::formats::delta
