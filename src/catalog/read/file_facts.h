#pragma once

#include <map>
#include <set>

#include "catalog/session.h"
#include "core/contents.h"
#include "core/stats.h"

namespace lochan {

struct RecordedFacts {
  StatsByField stats;  // Without `extra`.
  PartitionValues partition_values;
};

// Of those files and leaves, in one round trip. A file of which nothing is known is left out.
std::map<FileId, RecordedFacts> LoadFileFacts(ConnectionPool& pool, ObjectId table,
                                              const std::set<FileId>& files,
                                              const std::set<FieldId>& leaves,
                                              const Patience& patience);

}  // namespace lochan
