#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/delta/actions.h"
#include "formats/outside_schema.h"

namespace lochan::formats::delta {

// A table at one version.
struct State {
  std::string location;
  int64_t version = 0;
  Protocol protocol;
  Metadata metadata;
  OutsideSchema schema;
  std::vector<std::shared_ptr<const LogicalFile>> files;  // In the order in which they were added.
};

// Takes the parts of a checkpoint, and then commits in their order.
class Replay {
 public:
  explicit Replay(std::string location) : location_(std::move(location)) {}
  explicit Replay(const State& earlier);

  void TakeCheckpoint(Actions actions);
  void TakeCommit(Actions actions);
  // A version of the protocol or a feature that we do not know is kUnsupported.
  State Finish(int64_t version) &&;

 private:
  void Add(std::shared_ptr<const LogicalFile> file);
  void Drop(std::string_view path);

  std::string location_;
  std::optional<Protocol> protocol_;
  std::optional<Metadata> metadata_;
  std::vector<std::shared_ptr<const LogicalFile>> files_;  // Null where one was removed.
  std::unordered_map<std::string_view, size_t> places_;    // By the paths that those hold.
};

}  // namespace lochan::formats::delta
