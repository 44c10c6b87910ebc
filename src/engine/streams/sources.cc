#include "engine/streams/sources.h"

#include <mutex>

#include "engine/streams/http_channel.h"

namespace lochan::engine {
namespace {

struct LocalSources {
  std::mutex mutex;
  std::map<std::string, stream::HotSource*> by_node;
};

LocalSources& TheLocalSources() {
  static LocalSources sources;
  return sources;
}

class HttpSource final : public stream::RemoteSource {
 public:
  HttpSource(const StreamNode& node, StreamPass pass, std::function<bool()> is_cancelled)
      : RemoteSource(node.is_member()),
        url_(node.address + stream::kHotPath),
        pass_(std::move(pass)),
        is_cancelled_(std::move(is_cancelled)) {}

 private:
  std::string Exchange(const std::string& request) override {
    constexpr std::chrono::seconds kLongestSilence{10};
    return HttpChannel(url_, pass_, kLongestSilence).Post(request, is_cancelled_);
  }

  std::string url_;
  StreamPass pass_;
  std::function<bool()> is_cancelled_;
};

}  // namespace

LocalSource::LocalSource(std::string node, stream::HotSource& source) : node_(std::move(node)) {
  const std::scoped_lock lock(TheLocalSources().mutex);
  TheLocalSources().by_node[node_] = &source;
}

LocalSource::~LocalSource() {
  const std::scoped_lock lock(TheLocalSources().mutex);
  TheLocalSources().by_node.erase(node_);
}

stream::HotSource* FindLocalSource(const std::string& node) {
  const std::scoped_lock lock(TheLocalSources().mutex);
  const auto found = TheLocalSources().by_node.find(node);
  return found == TheLocalSources().by_node.end() ? nullptr : found->second;
}

std::unique_ptr<stream::HotSource> MakeHttpSource(const StreamNode& node, StreamPass pass,
                                                  std::function<bool()> is_cancelled) {
  return std::make_unique<HttpSource>(node, std::move(pass), std::move(is_cancelled));
}

}  // namespace lochan::engine
