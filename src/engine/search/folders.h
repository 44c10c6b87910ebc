#pragma once

#include "catalog/lake.h"
#include "catalog/own/folder_indexes.h"
#include "engine/search/corpus.h"

// Parquet files that lie outside the lake. They may change, so a file's id is made of its place,
// its size and its time or tag, and one that has changed is another file.
namespace lochan::engine {

// For one thread.
class OutsideFiles {
 public:
  explicit OutsideFiles(ClientContext& context) : context_(context) {}

  // Whole, and without links among its folders.
  std::string Locate(const std::string& path);
  // Its id is negative if it is not there.
  IndexableFile Describe(const OpenFileInfo& file);

 private:
  ClientContext& context_;
  std::map<std::string, std::string> folders_;
};

// `name` must change whenever the file does.
IndexableFile IndexableFileNamed(const std::string& name, int64_t size_bytes);
Corpus EmptyCorpusOf(const Lake& lake, const FolderIndex& index);

void ForEachAttachedLake(ClientContext& context, const std::function<void(Lake&)>& visit);
// For a query that has no other need of the lake, and so should not wait for it.
std::vector<FolderIndex> LoadFolderIndexesBriefly(ClientContext& context, Lake& lake);

// By the first file that has it.
Column FindColumnInFolder(ClientContext& context, const std::string& folder,
                          const std::string& name);
Corpus CorpusOf(ClientContext& context, const Lake& lake, const FolderIndex& index);

}  // namespace lochan::engine
