#pragma once

#include <map>
#include <set>

#include "catalog/lake.h"
#include "engine/scan/source.h"
#include "engine/search/corpus.h"

namespace lochan::engine {

// What indexes say of the files that a scan would read.
struct Narrowing {
  GroupsByFile groups;
  // For EXPLAIN ANALYZE.
  std::vector<std::pair<std::string, std::string>> account;
};

struct SearchableFiles {
  ObjectId table;
  const Columns& columns;
  std::vector<IndexDefinition> indexes;
  std::function<std::vector<IndexableFile>()> list;  // Called only if an index can serve.
};

// Whether any index could serve it.
bool HasNeedle(const Predicate& predicate);

// An object that cannot be read is passed over.
Narrowing Narrow(ClientContext& context, Lake& lake, const SearchableFiles& searched,
                 const Predicate& predicate);

class LakeTransaction;
Narrowing Narrow(LakeTransaction& transaction, const Table& table, const FileEntries& files,
                 const Predicate& predicate);

}  // namespace lochan::engine
