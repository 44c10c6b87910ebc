#pragma once

#include <functional>
#include <memory>
#include <string>

#include "stream/hot_source.h"

// Ways to a node's hot rows.
namespace lochan::engine {

// While this lasts, queries in this process read the node's rows without HTTP. It must outlive
// them.
class LocalSource {
 public:
  LocalSource(std::string node, stream::HotSource& source);
  LocalSource(const LocalSource&) = delete;
  LocalSource& operator=(const LocalSource&) = delete;
  ~LocalSource();

 private:
  std::string node_;
};

// Null unless the node runs in this process.
stream::HotSource* FindLocalSource(const std::string& node);

// `is_cancelled` ends a wait with kCancelled.
std::unique_ptr<stream::HotSource> MakeHttpSource(const StreamNode& node, StreamPass pass,
                                                  std::function<bool()> is_cancelled);

}  // namespace lochan::engine
