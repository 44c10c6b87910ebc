#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace lochan::formats::delta {

inline constexpr const char* kLogFolder = "_delta_log/";

std::string CommitName(int64_t version);

// The files of the log that add up to one version.
struct Segment {
  std::vector<std::string> checkpoint;  // Its parts, if there is one.
  int64_t first_commit = 0;
  int64_t version = 0;
};

// What the names in a table's log folder say.
class LogListing {
 public:
  // `location` is for messages. Names that a reader has no use for are passed over.
  LogListing(std::string location, std::span<const std::string> names);

  bool empty() const { return commits_.empty() && checkpoints_.empty(); }
  // An empty one is kNotFound.
  int64_t latest() const;
  const std::set<int64_t>& commits() const { return commits_; }
  bool HasCommits(int64_t first, int64_t last) const;
  // The first version from which on all can be read.
  int64_t Oldest() const;
  // A version that is yet to come or was cleaned up is kNotFound, and a gap is kCorrupt.
  Segment SegmentOf(int64_t version) const;

 private:
  std::string location_;
  std::set<int64_t> commits_;
  std::map<int64_t, std::vector<std::string>> checkpoints_;  // Only whole ones.
};

}  // namespace lochan::formats::delta
