#pragma once

#include "engine/search/corpus.h"
#include "search/merge.h"

namespace lochan::engine {

// What is to be merged into one object.
struct IndexedFiles {
  std::vector<search::MergeInput> runs;
  std::vector<search::CoveredFile> files;
  std::vector<std::string> failures;  // Of the files that could not be read, which are left out.
};

// Reads the corpus's files at those places, which are in order, on DuckDB's threads.
IndexedFiles IndexFiles(ClientContext& context, const Corpus& corpus,
                        std::span<const size_t> places);

}  // namespace lochan::engine
