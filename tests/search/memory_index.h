#pragma once

#include <deque>
#include <string>
#include <vector>

#include "search/builder.h"
#include "search/merge.h"
#include "search/probe.h"

namespace lochan::search {

using Texts = std::vector<std::string>;

// An object of one file, whose groups have those texts.
struct MemoryIndex {
  static constexpr FieldId kField{1};

  std::string bytes;
  Extent directory;
  Seal seal{"name"};

  static MemoryIndex Of(const std::vector<Texts>& groups, const Builder::Options& options = {},
                        IndexKind kind = IndexKind::kText, std::string key = "") {
    const std::vector<CoveredFile> files = {{{7}, 1, std::vector<int64_t>(groups.size(), 1)}};
    std::deque<MemoryIndex> runs;
    Builder builder(files, options, [&](std::string bytes, const Extent& directory, Seal seal) {
      runs.push_back({std::move(bytes), directory, std::move(seal)});
    });
    // As threads may take them.
    for (size_t group = groups.size(); group-- > 0;) {
      for (const std::string& text : groups[group]) {
        builder.Begin(group, std::ssize(text) / 2);
        kind == IndexKind::kText ? builder.AddText(text) : builder.AddKey(HashOfKey(text));
      }
    }
    builder.Flush();
    std::vector<MergeInput> inputs;
    inputs.reserve(runs.size());
    for (const MemoryIndex& run : runs) inputs.push_back(run.AsInput({0}));
    return Merged(inputs, files, std::move(key));
  }

  static MemoryIndex Merged(std::span<const MergeInput> inputs, std::vector<CoveredFile> files,
                            std::string key = "") {
    MemoryIndex index{.seal = {"name", std::move(key)}};
    index.directory = Merge(
        inputs, std::move(files), [&](std::string_view more) { index.bytes += more; }, index.seal);
    return index;
  }

  std::string Read(const Extent& extent) const { return bytes.substr(extent.offset, extent.bytes); }
  Object Open() const { return Object::Open(seal, directory, Read(directory)); }
  MergeInput AsInput(std::vector<std::optional<size_t>> places) const {
    return {Open(), [this](const Extent& extent) { return Read(extent); }, std::move(places)};
  }

  // Empty if all groups must be read.
  std::optional<Groups> Find(const Predicate& predicate, IndexKind kind = IndexKind::kText,
                             int64_t* bytes_read = nullptr) const {
    const std::array<IndexDefinition, 1> indexes = {{{kField, kind}}};
    const std::optional<Lookup> lookup = LookupOf(predicate, indexes);
    if (!lookup) return std::nullopt;
    Probe probe(Open(), *lookup, INT32_MAX);
    for (size_t read = 0; const Extent& extent : probe.reads()) {
      probe.Take(read++, Read(extent));
      if (bytes_read != nullptr) *bytes_read += extent.bytes;
    }
    return probe.Finish();
  }
};

}  // namespace lochan::search
