#include "search/builder.h"

#include <algorithm>

namespace lochan::search {
namespace {

constexpr size_t kShortestId = 12;
constexpr size_t kIdsInCrowd = 1000;
constexpr int64_t kStoredBytesPerIndexByte = 5;

bool IsOfIds(const Bucket& bucket) {
  return bucket.length >= kShortestId && (bucket.kinds & kOtherLetters) == 0;
}

}  // namespace

Builder::Builder(const std::vector<CoveredFile>& files, const Options& options, TakeRun take)
    : files_(files), options_(options), take_(std::move(take)), unlistable_(kLongestToken + 1) {
  for (const CoveredFile& file : files) group_count_ += file.group_rows.size();
}

void Builder::Begin(Group group, int64_t stored_bytes) {
  Tokenize();
  const size_t most_keys = options_.memory_bytes / (2 * sizeof(keys_[0]));
  // Keys that repeat make room.
  if (keys_.size() >= most_keys) {
    SortKeys();
    if (keys_.size() >= most_keys / 2) Flush();
  }
  group_ = group;
  stored_bytes_ += stored_bytes;
}

void Builder::AddText(std::string_view value) {
  constexpr size_t kBytesAtOnce = size_t{32} << 10U;
  // A large value is cut between tokens, so that memory can be freed on the way.
  for (text_ += kEdge; value.size() > kBytesAtOnce;) {
    const size_t cut = value.find_first_of(" \n\t,;:\"", kBytesAtOnce);
    if (cut == std::string_view::npos) break;
    text_ += value.substr(0, cut + 1);
    value.remove_prefix(cut);
    Tokenize();
  }
  text_ += value;
  if (text_.size() >= kBytesAtOnce) Tokenize();
}

void Builder::Tokenize() {
  if (text_.empty()) return;
  Fold(text_);
  const size_t size = text_.size();
  text_.append(kTokenPadding, kEdge);
  ForEachToken({text_.data(), size}, [this](std::string_view token) {
    if (token.size() >= kShortestId) NoteUnlistable(token);
    if (token.size() <= kLongestToken) tokens_.Add(token, group_);
  });
  text_.clear();
  if (tokens_.BytesInMemory() >= options_.memory_bytes) Flush();
}

void Builder::NoteUnlistable(std::string_view token) {
  const bool is_too_long = token.size() > kLongestToken;
  if (!is_too_long && (token[0] > 'f' || !IsOfIds(Bucket::Of(token)))) return;
  Unlisted& tokens = unlistable_[is_too_long ? kTooLong : token.size()];
  tokens.before.set(token.begin()[-1]);
  tokens.after.set(*token.end());
  if (tokens.groups.empty() || tokens.groups.back() != group_) tokens.groups.push_back(group_);
}

void Builder::SortKeys() {
  std::ranges::sort(keys_);
  keys_.erase(std::ranges::unique(keys_).begin(), keys_.end());
}

std::set<size_t> Builder::CrowdedLengths(const TokenTable::Sorted& sorted) const {
  std::set<size_t> lengths;
  if (options_.is_exact) return lengths;
  std::vector<size_t> counts(kLongestToken + 1);
  for (const auto& entry : sorted.entries) {
    const Bucket bucket = entry.bucket();
    if (IsOfIds(bucket) && ++counts[bucket.length] == kIdsInCrowd) lengths.insert(bucket.length);
  }
  return lengths;
}

Builder::Written Builder::Write(const TokenTable::Sorted& sorted,
                                const std::set<size_t>& hashed_lengths) {
  Written run{.seal = {"run", Seal::NewKey()}};
  ObjectWriter writer([&](std::string_view bytes) { run.bytes += bytes; }, run.seal, group_count_,
                      ObjectWriter::Effort::kQuick);
  Groups groups;
  for (const auto& entry : sorted.entries) {
    const std::span<const Group> seen = sorted.GroupsOf(entry.token);
    if (IsOfIds(entry.bucket()) && hashed_lengths.contains(entry.bucket().length)) {
      const uint64_t hash = HashOfKey(tokens_[entry.token]);
      for (const Group group : seen) keys_.push_back((hash << 32U) | group);
      continue;
    }
    groups.assign(seen.begin(), seen.end());
    Normalize(groups);
    writer.AddToken(entry.bucket(), tokens_[entry.token], groups);
  }
  SortKeys();
  for (auto key = keys_.begin(); key != keys_.end();) {
    const uint32_t hash = *key >> 32U;
    for (groups.clear(); key != keys_.end() && *key >> 32U == hash; ++key) groups.push_back(*key);
    writer.AddKey(hash, groups);
  }
  UnlistedTokens unlisted;
  for (size_t length = 0; length < unlistable_.size(); ++length) {
    if (!unlistable_[length].groups.empty() &&
        (length == kTooLong || hashed_lengths.contains(length)))
      unlisted[length].Include(unlistable_[length]);
  }
  run.directory = writer.Finish(files_, std::move(unlisted));
  return run;
}

void Builder::Flush() {
  Tokenize();
  if (tokens_.size() == 0 && keys_.empty() && unlistable_[kTooLong].groups.empty()) return;
  const TokenTable::Sorted sorted = tokens_.Sort();
  Written run = Write(sorted, {});
  // Random ids do not compress, so no dictionary of them is small.
  if (run.directory.offset * kStoredBytesPerIndexByte > stored_bytes_) {
    if (const auto crowded = CrowdedLengths(sorted); !crowded.empty()) run = Write(sorted, crowded);
  }
  tokens_ = {};
  keys_.clear();
  std::ranges::fill(unlistable_, Unlisted());
  stored_bytes_ = 0;
  take_(std::move(run.bytes), run.directory, std::move(run.seal));
}

}  // namespace lochan::search
