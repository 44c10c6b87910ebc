#include "engine/iceberg/outside/metadata_file.h"

#include "core/text.h"
#include "engine/outside/versions.h"
#include "engine/parallel.h"
#include "formats/digest.h"
#include "formats/iceberg/locations.h"
#include "formats/iceberg/outside_schema.h"

namespace lochan::engine {
namespace {

namespace ice = formats::iceberg;

// The last that was loaded from one place. A later snapshot shares most of its manifests.
struct CachedIcebergTable final : public ObjectCacheEntry {
  static string ObjectType() { return "lochan_iceberg_table"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override {
    constexpr idx_t kBytesForFile = 1500;  // With the ranges of a few columns.
    idx_t bytes = sizeof(*this);
    for (const auto& manifest : table->contents().manifests) {
      for (const ice::ManifestEntry& entry : manifest->entries)
        bytes += kBytesForFile + entry.metrics.size_bytes() + (2 * entry.path.size());
    }
    return bytes;
  }

  std::shared_ptr<const IcebergTable> table;
  std::string stamp;
};

// All that an entry inherits is in it.
std::string KeyOfListed(const ice::ManifestFile& file) {
  return std::format("{} {} {} {} {}", file.size_bytes.value_or(-1), file.spec_id, file.snapshot_id,
                     file.sequence, file.path);
}

}  // namespace

std::string LocateIcebergTable(ClientContext& context, const std::string& given) {
  const std::string path = ice::PathOfLocation(given);
  if (path.empty()) Fail(ErrorKind::kInvalid, "The path of an Iceberg table cannot be empty");
  if (!IsLocalPath(path) && path.find_first_of("?*[") != std::string::npos) {
    Fail(ErrorKind::kInvalid,
         "The URL of an Iceberg table cannot have ?, * or [. Give settings and keys in a secret");
  }
  if (!ice::IsMetadataFile(path)) return LocateFolder(*context.db, path);
  return LocateFolder(*context.db, FolderOfFile(path)) + std::string(FileNameOf(path));
}

std::optional<std::string> FindNewestMetadata(ClientContext& context, const std::string& folder) {
  const std::string place = folder + ice::kMetadataFolder;
  std::map<int64_t, std::vector<std::string>> by_version;
  for (const OpenFileInfo& file : ListAllFiles(FileSystem::GetFileSystem(context), place)) {
    const auto version = ice::VersionOfMetadataFile(file.path.substr(place.size()));
    if (version && FolderOfFile(file.path) == place) by_version[*version].push_back(file.path);
  }
  if (by_version.empty()) return std::nullopt;
  const std::vector<std::string>& newest = by_version.rbegin()->second;
  if (newest.size() == 1) return newest[0];
  Fail(
      ErrorKind::kInvalid,
      "\"{}\" and \"{}\" are of one version, and only the table's catalog knows which counts. Name "
      "that file in place of the folder",
      newest[0], newest[1]);
}

MetadataFile::MetadataFile(ClientContext& context, const std::string& path)
    : context_(context), file_(LocateIcebergTable(context, path)) {
  if (file_.ends_with('/')) {
    const auto newest = FindNewestMetadata(context, file_);
    if (!newest)
      Fail(ErrorKind::kNotFound, "\"{}\" is no Iceberg table: it has no metadata/*.metadata.json",
           file_);
    file_ = *newest;
  }
  metadata_ = ReadIcebergFile(context, file_, [&](std::string_view bytes) {
    stamp_ = formats::Digest().Add(bytes).Short();
    return ice::ParseMetadata(bytes);
  });
  const std::string stated = AsFolder(ice::PathOfLocation(metadata_.location));
  const std::string own = FolderOfFile(file_);
  folder_ = LocateFolder(*context.db, stated);
  // It has been moved if its metadata belongs in `metadata/`, and is now in another such folder.
  const auto is_at_home = [&](const ice::TableSnapshot& snapshot) {
    return snapshot.manifest_list.empty() ||
           ice::PathOfLocation(snapshot.manifest_list).starts_with(stated + ice::kMetadataFolder);
  };
  if (own.ends_with(std::string("/") + ice::kMetadataFolder) &&
      std::ranges::all_of(metadata_.snapshots, is_at_home)) {
    folder_ = own.substr(0, own.size() - std::strlen(ice::kMetadataFolder));
    relocation_ = {stated, folder_};
  }
}

const ice::TableSnapshot* MetadataFile::Choose(const named_parameter_map_t& arguments) const {
  const auto [version, time] = ChosenVersion(context_, arguments);
  if (version.IsNull() && !time) return nullptr;
  std::optional<int64_t> id;
  if (time) {
    const int64_t millis =
        std::chrono::floor<std::chrono::milliseconds>(*time).time_since_epoch().count();
    for (const auto& [since, snapshot] : metadata_.log) {
      if (since <= millis) id = snapshot;
    }
  } else if (const auto ref = metadata_.refs.find(version.ToString());
             ref != metadata_.refs.end()) {
    id = ref->second.snapshot;
  } else {
    id = version.ToString() == ice::kMainBranch ? metadata_.snapshot_id
                                                : ParseInteger(version.ToString());
  }
  if (const ice::TableSnapshot* snapshot = metadata_.FindSnapshot(id)) return snapshot;
  Fail(ErrorKind::kNotFound,
       "The Iceberg table \"{}\" has no snapshot {}. It may have been expired", folder_,
       time ? "as of " + FormatInstant(*time) : Quote(version.ToString()));
}

IcebergTable::Contents MetadataFile::ReadContents(const ice::TableSnapshot* snapshot,
                                                  const IcebergTable* earlier) const {
  IcebergTable::Contents contents{relocation_, metadata_.specs};
  if (snapshot == nullptr) return contents;
  std::vector<ice::ManifestFile> list;
  if (snapshot->manifest_list.empty()) {
    for (const std::string& path : snapshot->manifests) list.push_back({path});
  } else {
    list = ReadIcebergFile(context_, relocation_.PathOf(snapshot->manifest_list),
                           [](std::string_view bytes) { return ice::ReadManifestList(bytes); });
  }
  std::map<std::string_view, std::shared_ptr<const ice::Manifest>> known;
  for (size_t place = 0; earlier != nullptr && place < earlier->contents().keys.size(); ++place)
    known[earlier->contents().keys[place]] = earlier->contents().manifests[place];
  std::ranges::transform(list, std::back_inserter(contents.keys), KeyOfListed);
  contents.manifests.resize(list.size());
  ForEachOnOwnThreads(ThreadsForFiles(context_, folder_), list.size(), [&](size_t place) {
    if (context_.interrupted) throw InterruptException();
    const auto found = known.find(contents.keys[place]);
    const auto parse = [&](std::string_view bytes) {
      return std::make_shared<const ice::Manifest>(
          ice::Manifest{{}, ice::ReadManifest(bytes, list[place]).entries});
    };
    contents.manifests[place] =
        found != known.end()
            ? found->second
            : ReadIcebergFile(context_, relocation_.PathOf(list[place].path), parse);
  });
  contents.files = ice::LiveFilesOf(contents.manifests);
  ice::CheckTotals(*snapshot, contents.manifests);
  return contents;
}

std::shared_ptr<const IcebergTable> MetadataFile::Load(const ice::TableSnapshot* snapshot) try {
  const int64_t schema_id =
      snapshot != nullptr ? snapshot->schema_id.value_or(metadata_.schema_id) : metadata_.schema_id;
  if (snapshot == nullptr) snapshot = metadata_.FindSnapshot(metadata_.snapshot_id);
  const auto comment = metadata_.properties.find(kCommentTag);
  OutsideTable::Facts facts{"Iceberg",
                            folder_,
                            metadata_.uuid.empty() ? metadata_.location : metadata_.uuid,
                            snapshot != nullptr ? snapshot->id : -1,
                            comment == metadata_.properties.end() ? "" : comment->second,
                            ice::OutsideSchemaOf(metadata_, schema_id)};
  ObjectCache& cache = ObjectCache::GetObjectCache(context_);
  const std::string key = std::format("lochan iceberg table {}: {}", facts.identity, folder_);
  const auto cached = cache.Get<CachedIcebergTable>(key);
  auto entry = make_shared_ptr<CachedIcebergTable>();
  entry->stamp = std::format("{} {} {}", stamp_, facts.version, schema_id);
  if (cached && cached->stamp == entry->stamp) return cached->table;
  entry->table = std::make_shared<const IcebergTable>(
      std::move(facts), ReadContents(snapshot, cached ? cached->table.get() : nullptr));
  cache.Put(key, entry);
  return entry->table;
} catch (const Error& error) {
  Fail(error.kind() == ErrorKind::kInvalid ? ErrorKind::kCorrupt : error.kind(),
       "Cannot read the Iceberg table \"{}\": {}", folder_, error.what());
}

}  // namespace lochan::engine
