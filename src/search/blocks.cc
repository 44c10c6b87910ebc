#include "search/blocks.h"

#include <algorithm>
#include <array>
#include <utility>

#include "search/coding.h"

namespace lochan::search {
namespace {

// The best number of low bits for so many numbers that are spread over that range.
unsigned RiceBits(uint64_t range, uint64_t count) {
  return std::bit_width(std::max<uint64_t>(range / count, 1)) - 1;
}

}  // namespace

std::string EncodeTokens(std::span<const TokenRun> runs, const Postings& postings, int level) {
  std::string tokens;
  PutNumber(tokens, runs.size());
  for (const TokenRun& run : runs) {
    tokens += {static_cast<char>(run.bucket.kinds), static_cast<char>(run.bucket.length)};
    PutNumber(tokens, run.size());
    std::string_view before;
    for (size_t i = 0; i < run.size(); before = run[i++]) {
      const size_t shared = std::ranges::mismatch(before, run[i]).in1 - before.begin();
      tokens += static_cast<char>(shared);
      tokens += run[i].substr(shared);
    }
  }
  // Ids that count up are neighbours in the dictionary and in the table alike.
  std::string counts;
  std::string firsts;
  std::string gaps;
  int64_t first_before = 0;
  for (size_t entry = 0; entry < postings.size(); ++entry) {
    const std::span<const Group> groups = postings[entry];
    const int64_t step = groups[0] - std::exchange(first_before, groups[0]);
    PutNumber(counts, groups.size() - 1);
    PutNumber(firsts, step < 0 ? (-2 * step) - 1 : 2 * step);
    for (size_t i = 1; i < groups.size(); ++i) PutNumber(gaps, groups[i] - groups[i - 1] - 1);
  }
  std::string block;
  for (const std::string* part : {&tokens, &counts, &firsts, &gaps}) PutPacked(block, *part, level);
  return block;
}

std::vector<TokenRun> DecodeTokens(std::string_view block) {
  const std::string tokens = Unpack(ByteReader(block).Text());
  ByteReader reader(tokens);
  std::vector<TokenRun> runs(reader.Number(kMostEntries));
  for (size_t entries = 0; TokenRun& run : runs) {
    run.bucket = {reader.Byte(), reader.Byte()};
    run.first_entry = entries;
    const size_t length = run.bucket.length;
    const size_t count = reader.Number(kMostEntries - entries);
    RequireWellFormed(length > 0 && count > 0);
    entries += count;
    run.bytes.resize(count * length);
    for (size_t at = 0; at < run.bytes.size(); at += length) {
      const size_t shared = reader.Byte();
      RequireWellFormed(shared < (at == 0 ? 1 : length));
      char* token = &run.bytes[at];
      if (shared > 0) std::memcpy(token, token - length, shared);
      std::ranges::copy(reader.Bytes(length - shared), token + shared);
    }
  }
  RequireWellFormed(!runs.empty() && reader.rest().empty());
  return runs;
}

Postings DecodeTokenPostings(std::string_view block, std::span<const TokenRun> runs,
                             size_t group_count) {
  ByteReader parts(block);
  parts.Text();
  const std::array bytes = {Unpack(parts.Text()), Unpack(parts.Text()), Unpack(parts.Text())};
  ByteReader counts(bytes[0]);
  ByteReader firsts(bytes[1]);
  ByteReader gaps(bytes[2]);
  Postings postings;
  uint64_t first = 0;
  for (size_t left = runs.back().first_entry + runs.back().size(); left > 0; --left) {
    const uint64_t step = firsts.Number(2 * kMostGroups);
    first = step % 2 == 0 ? first + (step / 2) : first - (step / 2) - 1;
    uint64_t group = first;
    for (uint64_t more = counts.Number(); true; --more) {
      RequireWellFormed(group < group_count);
      postings.Add(group);
      if (more == 0) break;
      group += 1 + gaps.Number(kMostGroups);
    }
    postings.EndEntry();
  }
  return postings;
}

std::string EncodeKeys(const Keys& keys, size_t group_count) {
  const auto& [hashes, postings] = keys;
  const unsigned hash_bits = RiceBits(hashes.back() - hashes[0], hashes.size());
  std::string block;
  PutNumber(block, hashes.size());
  PutNumber(block, hashes[0]);
  PutNumber(block, hash_bits);
  BitWriter bits;
  for (size_t entry = 0; entry < hashes.size(); ++entry) {
    if (entry > 0) bits.PutRice(hashes[entry] - hashes[entry - 1] - 1, hash_bits);
    const std::span<const Group> groups = postings[entry];
    const unsigned width = std::bit_width(groups.size()) - 1;
    bits.PutUnary(width);
    bits.Put(groups.size() - (size_t{1} << width), width);
    if (groups.size() == 1) {
      bits.Put(groups[0], std::bit_width(group_count - 1));
      continue;
    }
    const unsigned gap_bits = RiceBits(group_count, groups.size() + 1);
    for (Group next = 0; const Group group : groups)
      bits.PutRice(group - std::exchange(next, group + 1), gap_bits);
  }
  return block + std::move(bits).Finish();
}

Keys DecodeKeys(std::string_view block, size_t group_count) {
  ByteReader reader(block);
  const size_t count = reader.Number(kMostEntries);
  uint64_t hash = reader.Number(UINT32_MAX);
  const unsigned hash_bits = reader.Number(31);
  RequireWellFormed(count > 0 && group_count > 0);
  BitReader bits(reader.rest());
  Keys keys;
  const auto add = [&](uint64_t group) {
    RequireWellFormed(group < group_count);
    keys.postings.Add(group);
  };
  for (size_t entry = 0; entry < count; ++entry, keys.postings.EndEntry()) {
    if (entry > 0) hash += 1 + bits.Rice(hash_bits);
    const uint64_t width = bits.Unary();
    RequireWellFormed(hash <= UINT32_MAX && width < 32);
    keys.hashes.push_back(hash);
    const uint64_t groups = (uint64_t{1} << width) + bits.Get(width);
    if (groups == 1) {
      add(bits.Get(std::bit_width(group_count - 1)));
      continue;
    }
    const unsigned gap_bits = RiceBits(group_count, groups + 1);
    for (uint64_t next = 0, left = groups; left > 0; --left, ++next)
      add(next += bits.Rice(gap_bits));
  }
  return keys;
}

}  // namespace lochan::search
