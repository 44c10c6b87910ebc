#pragma once

#include <set>

#include "search/object.h"
#include "search/token_table.h"

namespace lochan::search {

// Takes the values of row groups, in any order, and gives objects that between them know all. They
// have the same files, and are to be merged. For one thread.
class Builder {
 public:
  struct Options {
    bool is_exact = false;  // It hashes no token, however large the index gets.
    size_t memory_bytes = size_t{128} << 20U;
  };
  // Takes an object, and where its directory is.
  using TakeRun = std::function<void(std::string bytes, const Extent& directory, Seal seal)>;

  // `files` must outlive it. The objects are encrypted, since they may be put anywhere.
  Builder(const std::vector<CoveredFile>& files, const Options& options, TakeRun take);

  // What is added from now on is of that group, and takes so many bytes in its file.
  void Begin(Group group, int64_t stored_bytes);
  void AddText(std::string_view value);
  void AddKey(uint32_t hash) { keys_.push_back((uint64_t{hash} << 32U) | group_); }
  // Gives all that it still holds.
  void Flush();

 private:
  struct Written {
    std::string bytes;
    Extent directory;
    Seal seal;
  };

  void Tokenize();
  void NoteUnlistable(std::string_view token);
  void SortKeys();
  std::set<size_t> CrowdedLengths(const TokenTable::Sorted& sorted) const;
  Written Write(const TokenTable::Sorted& sorted, const std::set<size_t>& hashed_lengths);

  const std::vector<CoveredFile>& files_;
  size_t group_count_ = 0;
  Options options_;
  TakeRun take_;

  Group group_ = 0;
  int64_t stored_bytes_ = 0;
  std::string text_;  // Of the present group, and not yet tokenized.
  TokenTable tokens_;
  std::vector<Unlisted> unlistable_;  // By length, as in UnlistedTokens.
  std::vector<uint64_t> keys_;        // Each a hash, and below it a group.
};

}  // namespace lochan::search
