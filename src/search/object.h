#pragma once

#include <functional>
#include <memory>

#include "search/blocks.h"
#include "search/seal.h"

// An index object, which is written once and from front to back.
namespace lochan::search {

using ByteSink = std::function<void(std::string_view)>;
// Gives just those bytes, or throws.
using ByteSource = std::function<std::string(const Extent&)>;

class ObjectWriter {
 public:
  enum class Effort : uint8_t { kQuick, kSmall };
  ObjectWriter(ByteSink sink, Seal seal, size_t group_count, Effort effort);

  // First the tokens in their order, and then the keys in theirs. Each has some groups, in order.
  void AddToken(Bucket bucket, std::string_view token, std::span<const Group> groups);
  void AddKey(uint32_t hash, std::span<const Group> groups);
  // Gives where the directory is, which ends the object.
  Extent Finish(std::vector<CoveredFile> files, UnlistedTokens unlisted);

 private:
  bool AddGroups(std::span<const Group> groups);
  void EndBlock();
  Extent Write(std::string contents);

  ByteSink sink_;
  Seal seal_;
  int level_;
  int64_t written_ = 0;
  Directory directory_;
  std::vector<TokenRun> runs_;
  Keys block_;  // Its postings serve the tokens too.
};

// One that has been opened.
struct Object {
  Seal seal;
  std::shared_ptr<const Directory> directory;

  // `bytes` are those of its directory.
  static Object Open(Seal seal, const Extent& directory, std::string_view bytes);
};

// For going through the blocks in order, with about a MiB in each read.
class BlockReader {
 public:
  // Both must outlive it.
  BlockReader(const Object& object, const ByteSource& source) : object_(object), source_(source) {}

  // Throws kCorrupt unless it is as it was written.
  std::string Read(size_t block);

 private:
  const Object& object_;
  const ByteSource& source_;
  Extent held_;
  std::string bytes_;
};

}  // namespace lochan::search
