#pragma once

#include "engine/attach/transaction.h"
#include "engine/iceberg/serve/publisher.h"

namespace lochan::engine {

struct IcebergExport {
  std::shared_ptr<const Table> table;
  std::optional<Snapshot> at;
  // Without one, the files go where the server keeps them, and expire as its own do.
  std::optional<std::string> folder;
  int64_t snapshots = kUsualServedSnapshots;
  bool dry_run = false;
};

// The metadata names the lake's own data files. Gives a publication with its `file`.
Publication ExportAsIceberg(LakeTransaction& transaction, const IcebergExport& request);

}  // namespace lochan::engine
