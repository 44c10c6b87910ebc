#pragma once

#include <optional>
#include <string>

#include "core/calendar.h"
#include "core/ids.h"

namespace lochan {

struct Snapshot {
  SnapshotId id;
  Instant time;
  SchemaVersion schema_version;
  ObjectId next_object_id;
  FileId next_file_id;

  bool operator==(const Snapshot&) const = default;
};

// What a writer says about its commit.
struct CommitNote {
  std::optional<std::string> author;
  std::optional<std::string> message;
  std::optional<std::string> extra_info;
};

}  // namespace lochan
