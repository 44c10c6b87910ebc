#include "formats/delta/replay.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "core/text.h"
#include "formats/delta/schema.h"

namespace lochan::formats::delta {
namespace {

void CheckProtocol(const Protocol& protocol, const std::string& location) {
  constexpr int64_t kNewestReader = 3;
  constexpr auto kKnownFeatures = std::to_array<std::string_view>(
      {"columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "typeWidening-preview",
       "v2Checkpoint", "vacuumProtocolCheck", "variantShredding", "variantShredding-preview",
       "variantType", "variantType-preview"});
  if (protocol.reader_version > kNewestReader) {
    throw Error(ErrorKind::kUnsupported,
                "The Delta table \"{}\" needs reader version {}, and Lochan reads up to {}",
                location, protocol.reader_version, kNewestReader);
  }
  std::vector<std::string> unknown = protocol.reader_features;
  std::erase_if(unknown, [&](const std::string& feature) {
    return std::ranges::count(kKnownFeatures, feature) > 0;
  });
  if (unknown.empty()) return;
  throw Error(ErrorKind::kUnsupported,
              "The Delta table \"{}\" needs the reader feature {}, which Lochan does not have",
              location, Join(unknown, ", "));
}

}  // namespace

Replay::Replay(const State& earlier)
    : location_(earlier.location), protocol_(earlier.protocol), metadata_(earlier.metadata) {
  places_.reserve(earlier.files.size());
  for (const auto& file : earlier.files) Add(file);
}

void Replay::Drop(std::string_view path) {
  if (const auto known = places_.extract(path)) files_[known.mapped()].reset();
}

void Replay::Add(std::shared_ptr<const LogicalFile> file) {
  Drop(file->path);
  places_.emplace(file->path, files_.size());
  files_.push_back(std::move(file));
}

void Replay::TakeCheckpoint(Actions actions) {
  if (actions.protocol) protocol_ = std::move(actions.protocol);
  if (actions.metadata) metadata_ = std::move(actions.metadata);
  for (auto& file : actions.added) Add(std::move(file));
}

void Replay::TakeCommit(Actions actions) {
  // First, since a commit may add a path with one vector and remove it with another, in any order.
  for (const LogicalFile& file : actions.removed) {
    const auto known = places_.find(file.path);
    if (known != places_.end() && files_[known->second]->HasSameDeletions(file)) Drop(file.path);
  }
  TakeCheckpoint(std::move(actions));
}

State Replay::Finish(int64_t version) && {
  if (protocol_) CheckProtocol(*protocol_, location_);
  if (!protocol_ || !metadata_) {
    throw Error(ErrorKind::kCorrupt,
                "The log of the Delta table \"{}\" is broken: version {} has no {}", location_,
                version, protocol_ ? "metaData" : "protocol");
  }
  if (FoldCase(metadata_->provider) != "parquet") {
    throw Error(ErrorKind::kUnsupported,
                "The Delta table \"{}\" has files in the format {}, which Lochan cannot read",
                location_, metadata_->provider);
  }
  std::erase(files_, nullptr);
  OutsideSchema schema = ReadSchema(*metadata_, *protocol_, location_);
  return {std::move(location_),  version,           *std::move(protocol_),
          *std::move(metadata_), std::move(schema), std::move(files_)};
}

}  // namespace lochan::formats::delta
