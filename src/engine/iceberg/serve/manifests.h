#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/iceberg/serve/entries.h"

namespace lochan::engine {

struct WantedChunk {
  const iceberg::Chunk* chunk = nullptr;
  bool has_deletes = false;
};

// A chunk in storage.
struct MadeChunk {
  // One for the files that have a partition, and one for the others.
  std::vector<iceberg::ManifestFile> manifests;
  std::vector<std::string> names;  // Of those, and of the derived files that they list.
  std::string refusal;             // Why it cannot be served, if so.
};

// The manifests of one table. For one thread.
class Manifests {
 public:
  // Finds or writes each, and forgets all others.
  void Provide(const Serving& serving, const std::vector<WantedChunk>& wanted);
  const MadeChunk& Of(const iceberg::Chunk& chunk) const { return made_.at(chunk.name); }
  std::vector<std::string> AllNames() const;

 private:
  void Make(const Serving& serving, std::span<const WantedChunk> wanted);

  std::map<std::string, MadeChunk> made_;
  StoredForms forms_;
};

// For work that mostly waits for a disk or a store.
void ForEachWaiting(const Serving& serving, size_t count, const std::function<void(size_t)>& work);

}  // namespace lochan::engine
