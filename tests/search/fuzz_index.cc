#include "search/fuzz_index.h"

#include "search/coding.h"
#include "search/memory_index.h"
#include "search/patterns.h"

namespace lochan::search {
namespace {

constexpr int kFramesInBlock = 4;

const MemoryIndex& SampleIndex() {
  static const MemoryIndex kIndex = [] {
    std::vector<Texts> groups = {{"blk_12 abc"}, {"abc " + std::string(256, 'x')}, {"b\u00E9"}};
    for (uint64_t n = 0; n < 1000; ++n)
      groups[n % 2].push_back(std::format("{:016x}", n * 0x9E3779B97F4A7C15));
    return MemoryIndex::Of(groups);
  }();
  return kIndex;
}

// A block of tokens, one of keys, and the directory, whose sizes of those are made to fit.
MemoryIndex IndexOfParts(ByteReader parts) {
  std::string tokens;
  for (int frame = 0; frame < kFramesInBlock; ++frame) PutPacked(tokens, parts.Text(), 1);
  MemoryIndex index{std::string(kObjectHeader)};
  const auto add = [&](std::string contents) {
    const int64_t offset = std::ssize(index.bytes);
    index.bytes += index.seal.Close(std::move(contents), offset);
    return Extent{offset, std::ssize(index.bytes) - offset};
  };
  std::string directory;
  for (const Extent& block : {add(tokens), add(std::string(parts.Text()))}) {
    directory += parts.Text();
    PutNumber(directory, block.bytes);
  }
  std::string contents(1, kObjectHeader[0]);
  PutPacked(contents, directory.append(parts.rest()), 1);
  index.directory = add(contents);
  return index;
}

std::string PartsOf(const MemoryIndex& index) {
  const Object object = index.Open();
  const auto contents = [&](const Extent& extent) {
    return index.seal.Open(index.Read(extent), extent.offset);
  };
  std::string parts;
  const std::string tokens = contents(object.directory->ExtentOf(0));
  for (ByteReader frames(tokens); !frames.rest().empty();) PutText(parts, Unpack(frames.Text()));
  PutText(parts, contents(object.directory->ExtentOf(1)));
  std::string directory = Unpack(ByteReader(contents(index.directory).substr(1)).Text());
  for (const size_t block : {0, 1}) {
    std::string count_and_size = "\1";
    PutNumber(count_and_size, object.directory->ExtentOf(block).bytes);
    const size_t at = directory.find(count_and_size);
    PutText(parts, directory.substr(0, at + 1));
    directory.erase(0, at + count_and_size.size());
  }
  return parts + directory;
}

void SearchAndMerge(const MemoryIndex& index) {
  for (const char* literal : {"abc", "_1", "k_", " b\n", "9e3779b97f4a7c15"})
    index.Find(LiteralPredicate(MemoryIndex::kField, literal, Case::kExact));
  const std::vector<CoveredFile> files = index.Open().directory->files;
  std::vector<std::optional<size_t>> places;
  while (places.size() < files.size()) places.emplace_back(places.size());
  MemoryIndex::Merged(std::array{index.AsInput(places)}, files);
}

}  // namespace

bool TryIndex(std::string_view input) {
  if (input.empty()) return false;
  const std::string_view rest = input.substr(1);
  if ((input[0] & 1) != 0) {
    const Case letters = (input[0] & 2) != 0 ? Case::kAny : Case::kExact;
    SampleIndex().Find(LikePredicate(MemoryIndex::kField, rest, "\\", letters));
    return SampleIndex()
        .Find(RegexPredicate(MemoryIndex::kField, rest, letters, false))
        .has_value();
  }
  try {
    SearchAndMerge(IndexOfParts(ByteReader(rest)));
    return true;
  } catch (const DamagedInput&) {
    return false;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kCorrupt) throw;
    return false;
  }
}

std::vector<std::string> SampleIndexes() {
  return {'\0' + PartsOf(SampleIndex()),
          "\1"
          R"(^(?i:blk)_[12]+(a|b{2,3})?\.\Qx+\E[[:alpha:]-]\x41%)"};
}

}  // namespace lochan::search
