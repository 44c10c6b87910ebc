#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/iceberg/serve/publisher.h"
#include "formats/iceberg/requests.h"

namespace lochan::engine {

// What the snapshots of a client's commit do together, by the files' whole paths.
struct FileChanges {
  std::vector<iceberg::ManifestEntry> added;  // Data files and delete files.
  std::set<std::string> removed_data;
  std::set<std::string> removed_deletes;
};

// It reads only the manifests that the client wrote. If the list that they end with does not add
// up, the client went by files that upkeep has since replaced, and that is kConflict.
FileChanges ReadFileChanges(ClientContext& context, const Publication& base,
                            const iceberg::Updated& commit);

// The whole path of a file that a client names. One outside the folder is kInvalid: the server must
// not read, and the lake must not come to own, a file that is not the client's.
std::string PathWithin(ClientContext& context, const std::string& folder,
                       const std::string& location);

}  // namespace lochan::engine
