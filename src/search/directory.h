#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/ids.h"
#include "search/tokens.h"

namespace lochan::search {

// The row groups of an object are numbered through all its files.
using Group = uint32_t;
using Groups = std::vector<Group>;
inline constexpr size_t kMostGroups = size_t{1} << 20U;

// Sorts them, and leaves each once.
void Normalize(Groups& groups);

struct CoveredFile {
  FileId id;
  uint64_t fingerprint = 0;  // Another file under that id has another.
  std::vector<int64_t> group_rows;
};

struct Extent {
  int64_t offset = 0;
  int64_t bytes = 0;

  int64_t end() const { return offset + bytes; }
};

// What is known of some tokens that the dictionary leaves out.
struct Unlisted {
  std::bitset<128> before;  // The separators that stand beside any.
  std::bitset<128> after;
  Groups groups;

  void Include(const Unlisted& more);
};
// By the length of hexadecimal tokens that are hashed, or else kTooLong.
using UnlistedTokens = std::map<size_t, Unlisted>;
inline constexpr size_t kTooLong = 0;

// What an object covers, and where its blocks are.
struct Directory {
  struct TokenBlock {
    Extent extent;
    std::vector<Bucket> buckets;
    std::string first;
    std::string last;
  };
  struct KeyBlock {
    Extent extent;
    uint32_t first = 0;
    uint32_t last = 0;
  };

  std::vector<CoveredFile> files;
  size_t group_count = 0;
  std::vector<TokenBlock> token_blocks;
  std::vector<KeyBlock> key_blocks;
  UnlistedTokens unlisted;

  // Those of keys are numbered after those of tokens.
  size_t block_count() const { return token_blocks.size() + key_blocks.size(); }
  const Extent& ExtentOf(size_t block) const {
    return block < token_blocks.size() ? token_blocks[block].extent
                                       : key_blocks[block - token_blocks.size()].extent;
  }
  // Roughly.
  size_t BytesInMemory() const;
};

// An object starts with these, and its first block follows.
inline constexpr std::string_view kObjectHeader = "\1LOCHIDX";

std::string EncodeDirectory(const Directory& directory);
// The blocks must end at `offset`. Throws kCorrupt, or kUnsupported for a later version.
Directory DecodeDirectory(std::string_view contents, int64_t offset);

}  // namespace lochan::search
