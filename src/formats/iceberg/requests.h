#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/iceberg/metadata.h"

// The bodies of the REST catalog's requests. One that is malformed is kInvalid, and one that asks
// for what a lake does not have is kUnsupported.
namespace lochan::formats::iceberg {

struct TableName {
  std::string schema;
  std::string table;

  auto operator<=>(const TableName&) const = default;
};

struct NewNamespace {
  std::string name;
  Properties properties;
};
NewNamespace ParseNewNamespace(std::string_view body);

struct PropertyChanges {
  Properties updates;
  std::vector<std::string> removals;
};
PropertyChanges ParsePropertyChanges(std::string_view body);

std::pair<TableName, TableName> ParseRename(std::string_view body);

struct NewTable {
  std::string name;
  bool is_staged = false;
  TableMetadata wanted;  // With fresh field ids. Its location may be empty.
};
NewTable ParseNewTable(std::string_view body);

// One table's part of a commit.
struct TableCommit {
  TableName name;
  std::string body;
  bool creates = false;
  std::optional<std::string> uuid;       // That it assigns.
  std::optional<int64_t> last_snapshot;  // That it adds.
};
TableCommit ParseCommit(TableName name, std::string_view body);
std::vector<TableCommit> ParseTransaction(std::string_view body);

struct Updated {
  TableMetadata table;               // Its snapshots are as they were.
  std::vector<TableSnapshot> added;  // Each is the parent of the next.
  bool keeps_rows = true;            // Whether they start from the current snapshot.
};
// A requirement that fails is kConflict.
Updated ApplyCommit(const TableMetadata& base, const TableCommit& commit);

}  // namespace lochan::formats::iceberg
