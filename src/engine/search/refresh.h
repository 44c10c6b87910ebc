#pragma once

#include "catalog/lake.h"
#include "engine/search/corpus.h"

// Bringing an index up to date. Each step is kept as soon as it is done, whatever becomes of the
// caller's transaction, and any number of workers may take steps at once.
namespace lochan::engine {

struct Refreshed {
  int64_t files_indexed = 0;
  int64_t files_left = 0;  // Others are at them, or they could not be read.
  int64_t objects_merged = 0;
  int64_t objects_lost = 0;  // They were missing or damaged, and have been made again.
  std::vector<std::string> failures;
};

struct RefreshOptions {
  bool verifies = false;  // Whether to read all of each object, and not just its directory.
  bool dry_run = false;
};

// `known` has every file that the index may keep, in order, as of a time after it was called.
using KnownFiles = std::function<std::vector<FileId>()>;
Refreshed RefreshIndex(ClientContext& context, Lake& lake, const Corpus& corpus,
                       const KnownFiles& known, const RefreshOptions& options);

// Ends the table's objects that meet the condition, and removes the files of all that have ended,
// unless those may be another catalog's. Gives the paths.
std::vector<std::string> RemoveIndexObjects(ClientContext& context, Lake& lake, ObjectId table,
                                            const std::function<bool(const IndexObject&)>& ends);

IndexObjects LoadLiveObjectsOf(ClientContext& context, Lake& lake, const IndexSubject& subject);
// The files that some of the objects cover, in order.
std::vector<FileId> FilesCoveredBy(const IndexObjects& objects);

}  // namespace lochan::engine
