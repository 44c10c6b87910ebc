#pragma once

#include <memory>
#include <mutex>

#include "catalog/lake.h"
#include "catalog/own/index_objects.h"
#include "engine/files/new_files.h"
#include "search/merge.h"

// Index objects in the lake's storage. A file that is missing, cut or damaged is an Error of the
// kind kCorrupt, and one that cannot be had now of the kind kUnavailable.
namespace lochan::engine {

// For one thread at a time.
class ObjectFile {
 public:
  ObjectFile(ClientContext& context, const Lake& lake, const IndexObject& record);

  std::string Read(const search::Extent& extent);
  // It reads the directory, which is then kept in DuckDB's cache.
  search::Object Open();
  static std::optional<search::Object> FindInCache(ClientContext& context,
                                                   const IndexObject& record);

 private:
  ClientContext& context_;
  const IndexObject& record_;
  std::string path_;
  unique_ptr<FileHandle> handle_;
};

// Merges the inputs into the file of a new object, durably, and sets the record's sizes.
void WriteObjectFile(ClientContext& context, Lake& lake, IndexObject& record,
                     std::span<const search::MergeInput> inputs,
                     std::vector<search::CoveredFile> files);

// What builders give. Beyond some MiB, it is in a temporary file that has no name. Safe to use from
// any thread.
class Runs {
 public:
  void Add(std::string bytes, const search::Extent& directory, search::Seal seal);
  std::vector<search::MergeInput> inputs() const { return inputs_; }

 private:
  std::mutex mutex_;
  std::vector<search::MergeInput> inputs_;
  size_t bytes_in_memory_ = 0;
  std::shared_ptr<FILE> file_;
  int64_t file_bytes_ = 0;
};

}  // namespace lochan::engine
