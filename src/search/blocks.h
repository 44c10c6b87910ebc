#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "search/directory.h"

// A block has some thousands of tokens or keys in order, each with the groups that hold it.
// Decoders throw kCorrupt.
namespace lochan::search {

inline constexpr size_t kMostEntries = 8192;

// The groups of each entry of a block. Each has at least one, in order.
class Postings {
 public:
  void Add(Group group) { groups_.push_back(group); }
  void EndEntry() { ends_.push_back(groups_.size()); }

  size_t size() const { return ends_.size(); }
  size_t total() const { return groups_.size(); }
  std::span<const Group> operator[](size_t entry) const {
    return {groups_.begin() + (entry == 0 ? 0 : ends_[entry - 1]), groups_.begin() + ends_[entry]};
  }

 private:
  Groups groups_;
  std::vector<uint32_t> ends_;
};

// Those of one bucket lie end to end, so that one search covers them all.
struct TokenRun {
  Bucket bucket;
  size_t first_entry = 0;
  std::string bytes;

  size_t size() const { return bytes.size() / bucket.length; }
  std::string_view operator[](size_t i) const {
    return std::string_view(bytes).substr(i * bucket.length, bucket.length);
  }
};

std::string EncodeTokens(std::span<const TokenRun> runs, const Postings& postings, int level);
// Apart, since a search seldom needs the second.
std::vector<TokenRun> DecodeTokens(std::string_view block);
Postings DecodeTokenPostings(std::string_view block, std::span<const TokenRun> runs,
                             size_t group_count);

struct Keys {
  std::vector<uint32_t> hashes;
  Postings postings;
};

std::string EncodeKeys(const Keys& keys, size_t group_count);
Keys DecodeKeys(std::string_view block, size_t group_count);

}  // namespace lochan::search
