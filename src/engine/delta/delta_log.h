#pragma once

#include <map>
#include <memory>
#include <string>

#include "engine/delta/delta_table.h"
#include "formats/delta/log_files.h"

namespace lochan::engine {

// The log of a Delta table, as far as it went when this was made. For one thread.
class DeltaLog {
 public:
  // A time zone that DuckDB does not know is kInvalid.
  DeltaLog(ClientContext& context, const std::string& path, const std::string& time_zone = kUtc);

  const std::string& location() const { return location_; }
  bool exists() const { return !listing_.empty(); }
  // Where there is no table, these are kNotFound.
  int64_t latest() const;
  int64_t oldest() const;
  // By the arguments `version`, and `timestamp` or `snapshot_time`, and else the latest.
  int64_t Choose(const named_parameter_map_t& arguments);

  // The last that was loaded is kept in DuckDB's object cache, and a later one builds on it.
  std::shared_ptr<const DeltaTable> Load(int64_t version);

  struct Commit {
    Instant time;
    std::string operation;
  };
  // Empty if only a checkpoint is left of it.
  std::optional<Commit> Describe(int64_t version);

 private:
  // The last that was committed by then.
  int64_t VersionAt(Instant time);
  formats::delta::Actions ReadJson(const OpenFileInfo& file) const;
  formats::delta::Actions ReadCommit(int64_t version) const;
  void ReadCheckpoint(const std::vector<std::string>& parts, formats::delta::Replay& replay) const;
  void ReadCommits(int64_t first, int64_t last, formats::delta::Replay& replay) const;
  Instant WrittenAt(int64_t version) const;
  // It tells the version from one of another table that was in this place.
  std::string StampOf(int64_t version) const;

  ClientContext& context_;
  std::string location_;
  std::string time_zone_;
  std::map<std::string, OpenFileInfo> files_;  // By name.
  formats::delta::LogListing listing_;
};

}  // namespace lochan::engine
