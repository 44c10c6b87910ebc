#include "search/probe.h"

#include <algorithm>
#include <ranges>

namespace lochan::search {
namespace {

constexpr int64_t kCheapBytes = int64_t{256} << 10U;
// A shorter piece is in too many tokens to be worth a long search.
constexpr size_t kShortestCostlyPiece = 4;

// To search a byte of an index takes about as long as to scan one of Parquet, and may save nothing,
// unless the piece is long enough to be rare.
bool IsWorth(std::string_view piece, int64_t bytes, int64_t scanned_bytes) {
  constexpr size_t kShortestRarePiece = 6;
  constexpr int64_t kScannedForEachByte = 10;
  return bytes <= scanned_bytes / (piece.size() < kShortestRarePiece ? kScannedForEachByte : 1);
}

bool MayBeIn(const Piece& piece, uint8_t kinds, const Bucket& bucket) {
  if (bucket.length == piece.text.size()) return bucket.kinds == kinds;
  return bucket.length > piece.text.size() && (bucket.kinds & kinds) == kinds &&
         !(piece.before && piece.after);
}

bool StartsTokensOf(const Piece& piece, const Bucket& bucket) {
  return piece.before || bucket.length == piece.text.size();
}

// The tokens of a block with one bucket are in order from any byte on that they all start alike.
// With ids that count up, that is most of their bytes.
bool MayBeBetween(const Piece& piece, const Directory::TokenBlock& block) {
  const std::string& text = piece.text;
  const size_t shared = std::ranges::mismatch(block.first, block.last).in1 - block.first.begin();
  const size_t last_start = block.buckets.front().length - text.size();
  if (last_start > shared) return true;
  return std::ranges::any_of(std::views::iota(piece.after ? last_start : 0, last_start + 1),
                             [&](size_t start) {
                               return block.first.compare(start, text.size(), text) <= 0 &&
                                      block.last.compare(start, text.size(), text) >= 0;
                             });
}

bool MayBeIn(const Piece& piece, uint8_t kinds, const Directory::TokenBlock& block) {
  const std::string& text = piece.text;
  return std::ranges::any_of(block.buckets, [&](const Bucket& bucket) {
    if (!MayBeIn(piece, kinds, bucket)) return false;
    if (!StartsTokensOf(piece, bucket))
      return block.buckets.size() > 1 || MayBeBetween(piece, block);
    return (bucket != block.buckets.front() || block.first.compare(0, text.size(), text) <= 0) &&
           (bucket != block.buckets.back() || block.last.compare(0, text.size(), text) >= 0);
  });
}

// As a part of one of those tokens, or as all of one that is too long.
bool MayBeAmong(const Piece& piece, uint8_t kinds, size_t length, const Unlisted& tokens) {
  const bool is_whole = piece.before && piece.after;
  const bool fits = length == kTooLong
                        ? !is_whole || piece.text.size() > kLongestToken
                        : !is_whole && piece.text.size() < length && (kinds & kOtherLetters) == 0;
  return fits && (!piece.before || tokens.before[*piece.before]) &&
         (!piece.after || tokens.after[*piece.after]);
}

// Takes the place of each token of the run that has the piece.
template <typename Take>
void FindPiece(const Piece& piece, const TokenRun& run, const Take& take) {
  const std::string& text = piece.text;
  const size_t length = run.bucket.length;
  const auto places = std::views::iota(size_t{0}, run.size());
  if (StartsTokensOf(piece, run.bucket)) {
    const auto start = [&](size_t place) { return run[place].substr(0, text.size()); };
    std::ranges::for_each(std::ranges::equal_range(places, std::string_view(text), {}, start),
                          take);
  } else if (piece.after) {
    for (const size_t place : places) {
      if (run[place].back() == text.back() && run[place].ends_with(text)) take(place);
    }
  } else {
    const std::string_view all = run.bytes;
    for (size_t at = 0; true;) {
      const void* found = memmem(all.data() + at, all.size() - at, text.data(), text.size());
      if (found == nullptr) return;
      at = static_cast<const char*>(found) - all.data();
      const bool is_within = (at % length) + text.size() <= length;
      if (is_within) take(at / length);
      at += length - (at % length);
    }
  }
}

}  // namespace

Probe::Probe(Object object, const Lookup& lookup, int64_t scanned_bytes)
    : object_(std::move(object)), directory_(*object_.directory) {
  // One request costs more than the bytes between two blocks.
  constexpr int64_t kLongestSkip = int64_t{64} << 10U;
  constexpr int64_t kLongestRead = int64_t{1} << 20U;
  std::vector<Step> whole;
  if (auto step = Plan(lookup, scanned_bytes)) whole.push_back(*std::move(step));
  DropCostly(whole, scanned_bytes);
  if (whole.empty()) return;
  Schedule(whole[0]);
  int64_t bytes = 0;
  for (const auto& [block, searches] : by_block_) bytes += directory_.ExtentOf(block).bytes;
  if (bytes > std::max(scanned_bytes, 2 * kCheapBytes)) {
    found_it_too_costly_ = true;
    return;
  }
  plan_ = std::move(whole[0]);
  for (const auto& [block, searches] : by_block_) {
    const Extent& extent = directory_.ExtentOf(block);
    if (reads_.empty() || extent.offset - reads_.back().end() > kLongestSkip ||
        reads_.back().bytes >= kLongestRead) {
      reads_.push_back(extent);
      first_blocks_.push_back(block);
    }
    reads_.back().bytes = extent.end() - reads_.back().offset;
  }
}

void Probe::AddKeyBlock(Search& search, uint32_t hash) const {
  const auto& blocks = directory_.key_blocks;
  const auto found = std::ranges::lower_bound(blocks, hash, {}, &Directory::KeyBlock::last);
  search.hash = hash;
  if (found != blocks.end() && found->first <= hash)
    search.blocks.push_back(directory_.token_blocks.size() + (found - blocks.begin()));
}

Probe::Search& Probe::Prepare(const Lookup& lookup) {
  Search& search = searches_.emplace_back(&lookup);
  if (lookup.kind == Lookup::Kind::kKey) {
    AddKeyBlock(search, lookup.hash);
  } else {
    const Piece& piece = lookup.piece;
    const uint8_t kinds = KindsOf(piece.text);
    for (size_t block = 0; block < directory_.token_blocks.size(); ++block) {
      if (MayBeIn(piece, kinds, directory_.token_blocks[block])) search.blocks.push_back(block);
    }
    if ((kinds & kOtherLetters) == 0 && directory_.unlisted.contains(piece.text.size()))
      AddKeyBlock(search, HashOfKey(piece.text));
  }
  for (const size_t block : search.blocks) search.bytes += directory_.ExtentOf(block).bytes;
  return search;
}

// Of operands that must all be met. A piece with a digit is likely to be rare, so beside a cheap
// one that is as long, a costly one would add little.
void Probe::DropCostly(std::vector<Step>& operands, int64_t scanned_bytes) {
  const auto is_costly = [](const Step& step) {
    return step.kind == Lookup::Kind::kPiece && step.search->bytes > kCheapBytes;
  };
  const Search* best = nullptr;
  size_t to_beat = kShortestCostlyPiece - 1;
  for (const Step& step : operands) {
    if (step.kind != Lookup::Kind::kPiece) continue;
    const std::string& text = step.search->lookup->piece.text;
    if (is_costly(step) ? text.size() > to_beat && IsWorth(text, step.search->bytes, scanned_bytes)
                        : text.size() >= to_beat && (KindsOf(text) & kDigits) != 0) {
      best = step.search;
      to_beat = text.size();
    }
  }
  found_it_too_costly_ |= std::erase_if(operands, [&](const Step& step) {
                            return is_costly(step) && step.search != best;
                          }) > 0;
}

std::optional<Probe::Step> Probe::Plan(const Lookup& lookup, int64_t scanned_bytes) {
  Step step{lookup.kind};
  if (lookup.operands.empty()) {
    step.search = &Prepare(lookup);
    return step;
  }
  const bool is_any = lookup.kind == Lookup::Kind::kAny;
  for (const Lookup& operand : lookup.operands) {
    std::vector<Step> planned;
    if (auto one = Plan(operand, scanned_bytes)) planned.push_back(*std::move(one));
    if (is_any) DropCostly(planned, scanned_bytes);
    if (is_any && planned.empty()) return std::nullopt;
    std::ranges::move(planned, std::back_inserter(step.operands));
  }
  if (!is_any) DropCostly(step.operands, scanned_bytes);
  return step.operands.empty() ? std::nullopt : std::optional(std::move(step));
}

void Probe::Schedule(const Step& step) {
  for (const Step& operand : step.operands) Schedule(operand);
  if (step.search == nullptr) return;
  for (const size_t block : step.search->blocks) by_block_[block].push_back(step.search);
}

void Probe::Note(Search& search, std::span<const Group> groups) {
  const std::scoped_lock lock(mutex_);
  search.found.insert(search.found.end(), groups.begin(), groups.end());
  if (groups.empty() || search.found.size() < directory_.group_count) return;
  Normalize(search.found);
  search.is_everywhere = search.found.size() == directory_.group_count;
}

bool Probe::AreSettled(std::span<Search* const> searches) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(searches, &Search::is_everywhere);
}

void Probe::SearchTokens(std::string_view block, std::span<Search* const> searches) {
  const std::vector<TokenRun> runs = DecodeTokens(block);
  std::optional<Postings> postings;
  std::vector<bool> is_found(directory_.group_count);
  for (Search* search : searches) {
    const Piece& piece = search->lookup->piece;
    const uint8_t kinds = KindsOf(piece.text);
    Groups found;
    for (const TokenRun& run : runs) {
      if (!MayBeIn(piece, kinds, run.bucket)) continue;
      FindPiece(piece, run, [&](size_t place) {
        if (!postings) postings = DecodeTokenPostings(block, runs, directory_.group_count);
        for (const Group group : (*postings)[run.first_entry + place]) {
          if (!is_found[group]) found.push_back(group);
          is_found[group] = true;
        }
      });
    }
    for (const Group group : found) is_found[group] = false;
    Note(*search, found);
  }
}

void Probe::Take(size_t read, std::string_view bytes) {
  const Extent& whole = reads_.at(read);
  for (const auto& [number, searches] :
       std::ranges::subrange(by_block_.find(first_blocks_[read]), by_block_.end())) {
    const Extent& extent = directory_.ExtentOf(number);
    if (extent.end() > whole.end()) return;
    if (AreSettled(searches)) continue;
    const std::string block =
        object_.seal.Open(bytes.substr(extent.offset - whole.offset, extent.bytes), extent.offset);
    if (number < directory_.token_blocks.size()) {
      SearchTokens(block, searches);
      continue;
    }
    const auto [hashes, postings] = DecodeKeys(block, directory_.group_count);
    for (Search* search : searches) {
      const auto found = std::ranges::lower_bound(hashes, search->hash);
      if (found != hashes.end() && *found == search->hash)
        Note(*search, postings[found - hashes.begin()]);
    }
  }
}

Groups Probe::Evaluate(const Step& step) {
  Groups groups;
  if (step.search != nullptr) groups = std::move(step.search->found);
  if (step.kind == Lookup::Kind::kPiece) {
    const Piece& piece = step.search->lookup->piece;
    for (const auto& [length, tokens] : directory_.unlisted) {
      if (!MayBeAmong(piece, KindsOf(piece.text), length, tokens)) continue;
      (length == kTooLong ? met_long_tokens_ : met_hashed_ids_) = true;
      groups.insert(groups.end(), tokens.groups.begin(), tokens.groups.end());
    }
  }
  for (const Step& operand : step.operands) {
    const Groups own = Evaluate(operand);
    if (step.kind == Lookup::Kind::kAny || &operand == step.operands.data()) {
      groups.insert(groups.end(), own.begin(), own.end());
    } else {
      std::erase_if(groups, [&](Group group) { return !std::ranges::binary_search(own, group); });
    }
  }
  Normalize(groups);
  return groups;
}

std::optional<Groups> Probe::Finish() {
  return plan_ ? std::optional(Evaluate(*plan_)) : std::nullopt;
}

}  // namespace lochan::search
