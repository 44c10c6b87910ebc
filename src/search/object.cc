#include "search/object.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace lochan::search {

ObjectWriter::ObjectWriter(ByteSink sink, Seal seal, size_t group_count, Effort effort)
    : sink_(std::move(sink)),
      seal_(std::move(seal)),
      level_(effort == Effort::kQuick ? 1 : 6),
      written_(std::ssize(kObjectHeader)) {
  Check(group_count <= kMostGroups);
  directory_.group_count = group_count;
  sink_(kObjectHeader);
}

// True if the block is full.
bool ObjectWriter::AddGroups(std::span<const Group> groups) {
  constexpr size_t kMostPostings = 16 * kMostEntries;
  Check(!groups.empty() && groups.back() < directory_.group_count);
  for (const Group group : groups) block_.postings.Add(group);
  block_.postings.EndEntry();
  return block_.postings.size() == kMostEntries || block_.postings.total() >= kMostPostings;
}

void ObjectWriter::AddToken(Bucket bucket, std::string_view token, std::span<const Group> groups) {
  if (runs_.empty() || runs_.back().bucket != bucket) runs_.push_back({bucket});
  runs_.back().bytes += token;
  if (AddGroups(groups)) EndBlock();
}

void ObjectWriter::AddKey(uint32_t hash, std::span<const Group> groups) {
  if (!runs_.empty()) EndBlock();
  block_.hashes.push_back(hash);
  if (AddGroups(groups)) EndBlock();
}

void ObjectWriter::EndBlock() {
  if (!runs_.empty()) {
    auto& block =
        directory_.token_blocks.emplace_back(Write(EncodeTokens(runs_, block_.postings, level_)));
    for (const TokenRun& run : runs_) block.buckets.push_back(run.bucket);
    block.first = runs_.front()[0];
    block.last = runs_.back()[runs_.back().size() - 1];
  } else if (!block_.hashes.empty()) {
    directory_.key_blocks.push_back({Write(EncodeKeys(block_, directory_.group_count)),
                                     block_.hashes.front(), block_.hashes.back()});
  }
  runs_.clear();
  block_ = {};
}

Extent ObjectWriter::Write(std::string contents) {
  const std::string section = seal_.Close(std::move(contents), written_);
  sink_(section);
  return {std::exchange(written_, written_ + std::ssize(section)), std::ssize(section)};
}

Extent ObjectWriter::Finish(std::vector<CoveredFile> files, UnlistedTokens unlisted) {
  EndBlock();
  directory_.files = std::move(files);
  directory_.unlisted = std::move(unlisted);
  return Write(EncodeDirectory(directory_));
}

Object Object::Open(Seal seal, const Extent& directory, std::string_view bytes) {
  auto decoded = std::make_shared<const Directory>(
      DecodeDirectory(seal.Open(bytes, directory.offset), directory.offset));
  return {std::move(seal), std::move(decoded)};
}

std::string BlockReader::Read(size_t block) {
  constexpr int64_t kBytesAhead = int64_t{1} << 20U;
  const Directory& directory = *object_.directory;
  const Extent& extent = directory.ExtentOf(block);
  if (extent.offset < held_.offset || extent.end() > held_.end()) {
    const int64_t left = directory.ExtentOf(directory.block_count() - 1).end() - extent.offset;
    held_ = {extent.offset, std::clamp(kBytesAhead, extent.bytes, left)};
    bytes_ = source_(held_);
  }
  return object_.seal.Open(
      std::string_view(bytes_).substr(extent.offset - held_.offset, extent.bytes), extent.offset);
}

}  // namespace lochan::search
