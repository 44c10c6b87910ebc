#include "formats/iceberg/live_files.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/error.h"
#include "core/text.h"

namespace lochan::formats::iceberg {
namespace {

// The entries of one partition may be from before and after its column was promoted, and so have
// other bytes. Each delete names its data file, so it does no harm to take too many.
std::string PartitionKeyOf(const ManifestEntry& entry) {
  std::string key = std::to_string(entry.spec_id);
  for (const auto& [id, value] : entry.partition) {
    key += '/';
    const bool may_be_promoted = value && (value->size() == 4 || value->size() == 8);
    if (value && !may_be_promoted) key += *value;
  }
  return key;
}

bool MayName(const ManifestEntry& deletes, const ManifestEntry& data) {
  using enum Metrics::Kind;
  const auto lower = deletes.metrics.Bytes(kLower, kDeletePathField);
  const auto upper = deletes.metrics.Bytes(kUpper, kDeletePathField);
  return deletes.sequence >= data.sequence && (!lower || *lower <= data.path) &&
         (!upper || *upper >= data.path);
}

}  // namespace

void RequireReadable(const ManifestEntry& entry) {
  if (entry.content == ManifestEntry::Content::kEqualityDeletes) {
    throw Error(ErrorKind::kUnsupported,
                "\"{}\" holds equality deletes, and Lochan takes only position deletes. Rewrite "
                "the data files that they apply to",
                entry.path);
  }
  if (FoldCase(entry.format) != "parquet") {
    throw Error(ErrorKind::kUnsupported,
                "\"{}\" is in the format {}, and Lochan takes only Parquet", entry.path,
                Excerpt(entry.format, 20));
  }
}

void CheckTotals(const TableSnapshot& snapshot,
                 const std::vector<std::shared_ptr<const Manifest>>& manifests) {
  int64_t stated = 0;
  for (const char* key : {"total-data-files", "total-delete-files"}) {
    if (const auto total = snapshot.summary.find(key); total != snapshot.summary.end())
      stated += std::clamp<int64_t>(ParseInteger(total->second).value_or(0), 0, INT32_MAX);
  }
  int64_t listed = 0;
  for (const auto& manifest : manifests) listed += std::ssize(manifest->entries);
  if (listed > 0 || stated == 0) return;
  throw Error(ErrorKind::kInvalid, "its snapshot {} has {}, and the manifest list has none",
              snapshot.id, Counted(stated, "file"));
}

std::vector<LiveFile> LiveFilesOf(const std::vector<std::shared_ptr<const Manifest>>& manifests) {
  std::vector<LiveFile> files;
  std::map<std::string_view, std::vector<const ManifestEntry*>> by_path;
  std::map<std::string, std::vector<const ManifestEntry*>> by_partition;
  for (const auto& manifest : std::views::reverse(manifests)) {
    for (const ManifestEntry& entry : manifest->entries) {
      if (entry.status == ManifestEntry::Status::kDeleted) continue;
      RequireReadable(entry);
      if (entry.content == ManifestEntry::Content::kData) {
        files.push_back({&entry});
      } else if (entry.only_data_file.empty()) {
        by_partition[PartitionKeyOf(entry)].push_back(&entry);
      } else {
        by_path[entry.only_data_file].push_back(&entry);
      }
    }
  }
  std::ranges::stable_sort(files, {}, [](const LiveFile& file) { return file.data->sequence; });
  for (LiveFile& file : files) {
    const auto add = [&](const auto& groups, const auto& key) {
      const auto found = groups.find(key);
      if (found == groups.end()) return;
      std::ranges::copy_if(found->second, std::back_inserter(file.deletes),
                           [&](const ManifestEntry* entry) { return MayName(*entry, *file.data); });
    };
    add(by_path, file.data->path);
    if (!by_partition.empty()) add(by_partition, PartitionKeyOf(*file.data));
    std::ranges::sort(file.deletes, {}, &ManifestEntry::path);
  }
  return files;
}

}  // namespace lochan::formats::iceberg
