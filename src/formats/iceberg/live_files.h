#pragma once

#include <memory>
#include <vector>

#include "formats/iceberg/manifest.h"

namespace lochan::formats::iceberg {

// A data file of a snapshot, with the files of position deletes that may name its rows.
struct LiveFile {
  const ManifestEntry* data = nullptr;
  std::vector<const ManifestEntry*> deletes;
};

// In the order in which they were added. They point into the manifests. Equality deletes, and
// files that are not Parquet, are kUnsupported.
std::vector<LiveFile> LiveFilesOf(const std::vector<std::shared_ptr<const Manifest>>& manifests);

// A list that is cut after its header is a valid one, so no files where the summary counts some is
// kInvalid. Writers miscount too often for a stricter check.
void CheckTotals(const TableSnapshot& snapshot,
                 const std::vector<std::shared_ptr<const Manifest>>& manifests);

// Throws kUnsupported for equality deletes, and for a file that is not Parquet.
void RequireReadable(const ManifestEntry& entry);

}  // namespace lochan::formats::iceberg
