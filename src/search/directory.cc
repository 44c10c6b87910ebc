#include "search/directory.h"

#include <algorithm>
#include <utility>

#include "search/coding.h"

namespace lochan::search {
namespace {

constexpr int kDirectoryLevel = 9;

void PutSeparators(std::string& out, const std::bitset<128>& separators) {
  std::string members;
  for (size_t byte = 0; byte < separators.size(); ++byte) {
    if (separators[byte]) members += static_cast<char>(byte);
  }
  PutText(out, members);
}

std::bitset<128> GetSeparators(ByteReader& reader) {
  std::bitset<128> separators;
  for (const uint8_t byte : reader.Text()) {
    RequireWellFormed(byte < separators.size());
    separators.set(byte);
  }
  return separators;
}

void GetFiles(ByteReader& reader, Directory& directory) {
  constexpr uint64_t kMostRows = uint64_t{1} << 40U;
  for (size_t left = reader.Count(); left > 0; --left) {
    CoveredFile& file = directory.files.emplace_back(
        CoveredFile{{static_cast<int64_t>(reader.Number(INT64_MAX))}, reader.Number()});
    for (size_t groups = reader.Count(); groups > 0; --groups)
      file.group_rows.push_back(static_cast<int64_t>(reader.Number(kMostRows)));
    directory.group_count += file.group_rows.size();
    RequireWellFormed(std::max(directory.group_count, directory.files.size()) <= kMostGroups);
  }
}

void GetBlocks(ByteReader& reader, Directory& directory, int64_t end) {
  int64_t offset = std::ssize(kObjectHeader);
  RequireWellFormed(offset <= end);
  const auto extent = [&] {
    const auto bytes = static_cast<int64_t>(reader.Number(end - offset));
    return Extent{std::exchange(offset, offset + bytes), bytes};
  };
  for (size_t left = reader.Count(); left > 0; --left) {
    Directory::TokenBlock& block = directory.token_blocks.emplace_back(extent());
    for (size_t buckets = reader.Count(); buckets > 0; --buckets)
      block.buckets.push_back({reader.Byte(), reader.Byte()});
    RequireWellFormed(!block.buckets.empty());
    block.first = reader.Bytes(block.buckets.front().length);
    block.last = reader.Bytes(block.buckets.back().length);
  }
  uint64_t least = 0;
  for (size_t left = reader.Count(); left > 0; --left) {
    const auto& block = directory.key_blocks.emplace_back(
        Directory::KeyBlock{extent(), static_cast<uint32_t>(reader.Number(UINT32_MAX)),
                            static_cast<uint32_t>(reader.Number(UINT32_MAX))});
    RequireWellFormed(least <= block.first && block.first <= block.last);
    least = uint64_t{block.last} + 1;
  }
  RequireWellFormed(offset == end);
}

}  // namespace

void Normalize(Groups& groups) {
  if (!std::ranges::is_sorted(groups)) std::ranges::sort(groups);
  groups.erase(std::ranges::unique(groups).begin(), groups.end());
}

void Unlisted::Include(const Unlisted& more) {
  before |= more.before;
  after |= more.after;
  groups.insert(groups.end(), more.groups.begin(), more.groups.end());
  Normalize(groups);
}

size_t Directory::BytesInMemory() const {
  size_t bytes = (files.size() * sizeof(CoveredFile)) + (group_count * sizeof(int64_t)) +
                 (key_blocks.size() * sizeof(KeyBlock));
  for (const TokenBlock& block : token_blocks)
    bytes += (2 * sizeof(block)) + block.first.size() + block.last.size();
  for (const auto& [length, tokens] : unlisted) bytes += tokens.groups.size() * sizeof(Group);
  return bytes;
}

std::string EncodeDirectory(const Directory& directory) {
  std::string out;
  PutNumber(out, directory.files.size());
  for (const CoveredFile& file : directory.files) {
    PutNumber(out, file.id.value);
    PutNumber(out, file.fingerprint);
    PutNumber(out, file.group_rows.size());
    for (const int64_t rows : file.group_rows) PutNumber(out, rows);
  }
  PutNumber(out, directory.token_blocks.size());
  for (const Directory::TokenBlock& block : directory.token_blocks) {
    PutNumber(out, block.extent.bytes);
    PutNumber(out, block.buckets.size());
    for (const auto& [kinds, length] : block.buckets)
      out += {static_cast<char>(kinds), static_cast<char>(length)};
    out += block.first + block.last;
  }
  PutNumber(out, directory.key_blocks.size());
  for (const auto& [extent, first, last] : directory.key_blocks) {
    PutNumber(out, extent.bytes);
    PutNumber(out, first);
    PutNumber(out, last);
  }
  PutNumber(out, directory.unlisted.size());
  for (const auto& [length, tokens] : directory.unlisted) {
    PutNumber(out, length);
    PutSeparators(out, tokens.before);
    PutSeparators(out, tokens.after);
    PutNumber(out, tokens.groups.size());
    for (Group next = 0; const Group group : tokens.groups)
      PutNumber(out, group - std::exchange(next, group + 1));
  }
  std::string contents(1, kObjectHeader[0]);
  PutPacked(contents, out, kDirectoryLevel);
  return contents;
}

Directory DecodeDirectory(std::string_view contents, int64_t offset) {
  ByteReader outer(contents);
  if (const int version = outer.Byte(); version != kObjectHeader[0])
    throw Error(ErrorKind::kUnsupported, "The index object is of version {}", version);
  const std::string bytes = Unpack(outer.Text());
  ByteReader reader(bytes);
  Directory directory;
  GetFiles(reader, directory);
  GetBlocks(reader, directory, offset);
  for (size_t left = reader.Count(); left > 0; --left) {
    const size_t length = reader.Number(kLongestToken);
    Unlisted tokens{GetSeparators(reader), GetSeparators(reader)};
    for (size_t groups = reader.Count(), next = 0; groups > 0; --groups, ++next) {
      next += reader.Number(kMostGroups);
      RequireWellFormed(next < directory.group_count);
      tokens.groups.push_back(next);
    }
    RequireWellFormed(directory.unlisted.emplace(length, std::move(tokens)).second);
  }
  RequireWellFormed(reader.rest().empty());
  return directory;
}

}  // namespace lochan::search
