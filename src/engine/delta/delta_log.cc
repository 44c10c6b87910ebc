#include "engine/delta/delta_log.h"

#include <ranges>

#include "core/text.h"
#include "duckdb/storage/object_cache.hpp"
#include "engine/delta/checkpoint.h"
#include "engine/errors.h"
#include "engine/files/whole_files.h"
#include "engine/parallel.h"

namespace lochan::engine {
namespace {

namespace delta = formats::delta;

struct CachedDeltaTable final : public ObjectCacheEntry {
  static string ObjectType() { return "lochan_delta_table"; }
  string GetObjectType() override { return ObjectType(); }
  optional_idx GetEstimatedCacheMemory() const override {
    constexpr idx_t kBytesForFile = 1500;  // With the ranges of a few columns.
    idx_t bytes = sizeof(*this);
    for (const auto& file : table->state().files)
      bytes += kBytesForFile + file->stats.size() + (2 * file->path.size());
    return bytes;
  }

  std::shared_ptr<const DeltaTable> table;
  std::string stamp;
};

std::string LocateDeltaTable(ClientContext& context, const std::string& path) {
  if (path.empty()) Fail(ErrorKind::kInvalid, "The path of a Delta table cannot be empty");
  if (!IsLocalPath(path) && path.find_first_of("?*[") != std::string::npos) {
    Fail(ErrorKind::kInvalid,
         "The URL of a Delta table cannot have ?, * or [. Give settings and keys in a secret");
  }
  return LocateFolder(*context.db, path);
}

// As ICU spells it. A cast would pass over one that it does not know, without a word.
std::string KnownTimeZone(ClientContext& context, const std::string& name) {
  if (name == kUtc) return name;
  Connection connection(*context.db);
  Value known;
  if (connection.Query("SET SESSION TimeZone = " + Quote(name, '\''))->HasError() ||
      !connection.context->TryGetCurrentSetting("TimeZone", known))
    Fail(ErrorKind::kInvalid, "\"{}\" is not a time zone, as Europe/Paris is", name);
  return known.ToString();
}

std::map<std::string, OpenFileInfo> ListLog(ClientContext& context, const std::string& folder) {
  FileSystem& system = FileSystem::GetFileSystem(context);
  std::map<std::string, OpenFileInfo> files;
  if (IsLocalPath(folder)) {
    system.ListFiles(folder, [&](const string& name, bool is_folder) {
      if (!is_folder) files.emplace(name, folder + name);
    });
    return files;
  }
  // Each name of use has a version of 20 digits.
  for (OpenFileInfo& file : system.GlobFiles(folder + "0*", FileGlobOptions::ALLOW_EMPTY))
    files.emplace(FileNameOf(file.path), file);
  return files;
}

std::vector<std::string> NamesAmong(const std::map<std::string, OpenFileInfo>& files) {
  const auto names = std::views::keys(files);
  return {names.begin(), names.end()};
}

}  // namespace

DeltaLog::DeltaLog(ClientContext& context, const std::string& path, const std::string& time_zone)
    : context_(context),
      location_(LocateDeltaTable(context, path)),
      time_zone_(KnownTimeZone(context, time_zone)),
      files_(ListLog(context, location_ + delta::kLogFolder)),
      listing_(location_, NamesAmong(files_)) {}

int64_t DeltaLog::latest() const {
  return Guard([&] { return listing_.latest(); });
}

int64_t DeltaLog::oldest() const {
  return Guard([&] { return listing_.Oldest(); });
}

int64_t DeltaLog::Choose(const named_parameter_map_t& arguments) {
  const auto [version, time] = ChosenVersion(context_, arguments);
  if (time) return VersionAt(*time);
  return version.IsNull() ? latest() : version.GetValue<int64_t>();
}

delta::Actions DeltaLog::ReadJson(const OpenFileInfo& file) const {
  constexpr idx_t kMostBytes = idx_t{2} << 30U;
  if (context_.interrupted) throw InterruptException();
  const auto handle =
      FileSystem::GetFileSystem(context_).OpenFile(file, FileFlags::FILE_FLAGS_READ);
  if (handle->GetFileSize() > kMostBytes)
    Fail(ErrorKind::kUnsupported, "The Delta table's \"{}\" is over 2 GiB", file.path);
  std::string lines(handle->GetFileSize(), '\0');
  if (!lines.empty()) handle->Read(lines.data(), lines.size(), 0);
  if (lines.find('{') == std::string::npos) {
    Fail(ErrorKind::kCorrupt, "The log of the Delta table \"{}\" is broken: {} has no actions",
         location_, FileNameOf(file.path));
  }
  return Guard(
      [&] { return delta::ParseActions(std::move(lines), location_, FileNameOf(file.path)); });
}

delta::Actions DeltaLog::ReadCommit(int64_t version) const {
  return ReadJson(files_.at(delta::CommitName(version)));
}

void DeltaLog::ReadCheckpoint(const std::vector<std::string>& parts, delta::Replay& replay) const {
  std::vector<std::string> sidecars;
  const auto take = [&](delta::Actions actions) {
    std::ranges::move(actions.sidecars, std::back_inserter(sidecars));
    replay.TakeCheckpoint(std::move(actions));
  };
  const auto read = [&](const OpenFileInfo& file) {
    if (file.path.ends_with(".json")) return take(ReadJson(file));
    ReadCheckpointAsJson(context_, file, [&](std::string lines) {
      take(delta::ParseActions(std::move(lines), location_, FileNameOf(file.path)));
    });
  };
  for (const std::string& part : parts) read(files_.at(part));
  for (const std::string& path : std::exchange(sidecars, {})) read(OpenFileInfo(path));
}

void DeltaLog::ReadCommits(int64_t first, int64_t last, delta::Replay& replay) const {
  constexpr int64_t kCommitsAtOnce = 128;
  constexpr int64_t kCommitsForThread = 16;
  for (; first <= last; first += kCommitsAtOnce) {
    std::vector<delta::Actions> commits(std::min(kCommitsAtOnce, last - first + 1));
    const size_t threads = ThreadsForFiles(context_, location_);
    ForEachOnOwnThreads(
        IsLocalPath(location_) ? std::min(threads, commits.size() / kCommitsForThread) : threads,
        commits.size(),
        [&](size_t place) { commits[place] = ReadCommit(first + static_cast<int64_t>(place)); });
    for (delta::Actions& commit : commits) replay.TakeCommit(std::move(commit));
  }
}

std::string DeltaLog::StampOf(int64_t version) const {
  const std::string start = delta::CommitName(version).substr(0, delta::CommitName(0).find('.'));
  const auto own = files_.find(delta::CommitName(version));
  const auto found = own != files_.end() ? own : files_.lower_bound(start);
  if (found == files_.end() || !found->first.starts_with(start)) return "";
  const auto facts = LookAtFile(context_, found->second);
  return facts ? std::format("{} {} {}", found->first, facts->size_bytes, facts->version) : "";
}

std::shared_ptr<const DeltaTable> DeltaLog::Load(int64_t version) {
  return Guard([&] {
    const delta::Segment segment = listing_.SegmentOf(version);
    ObjectCache& cache = ObjectCache::GetObjectCache(context_);
    const std::string key = std::format("lochan delta table in {}: {}", time_zone_, location_);
    const auto cached = cache.Get<CachedDeltaTable>(key);
    const int64_t known = cached ? cached->table->facts().version : 0;
    // A few commits more cost less than a checkpoint.
    constexpr int64_t kCommitsForCheckpoint = 10;
    const bool builds_on_it = cached && known <= version &&
                              known + kCommitsForCheckpoint >= segment.first_commit &&
                              listing_.HasCommits(known + 1, version) && !cached->stamp.empty() &&
                              cached->stamp == StampOf(known);
    if (builds_on_it && known == version) return cached->table;
    auto entry = make_shared_ptr<CachedDeltaTable>();
    entry->stamp = StampOf(version);
    delta::Replay replay =
        builds_on_it ? delta::Replay(cached->table->state()) : delta::Replay(location_);
    if (!builds_on_it) ReadCheckpoint(segment.checkpoint, replay);
    ReadCommits(builds_on_it ? known + 1 : segment.first_commit, version, replay);
    entry->table =
        std::make_shared<const DeltaTable>(std::move(replay).Finish(version), time_zone_);
    cache.Put(key, entry);
    return entry->table;
  });
}

Instant DeltaLog::WrittenAt(int64_t version) const {
  const auto facts = LookAtFile(context_, files_.at(delta::CommitName(version)));
  // One that has just been cleaned up is older than all others.
  return facts ? std::chrono::floor<std::chrono::milliseconds>(facts->modified_at) : Instant();
}

std::optional<DeltaLog::Commit> DeltaLog::Describe(int64_t version) {
  if (!listing_.commits().contains(version)) return std::nullopt;
  const delta::Actions actions = ReadCommit(version);
  return Commit{
      actions.in_commit_millis ? InstantOfMillis(*actions.in_commit_millis) : WrittenAt(version),
      actions.operation};
}

int64_t DeltaLog::VersionAt(Instant time) {
  const auto last = Load(latest());
  const delta::Metadata& metadata = last->state().metadata;
  // From this version on, the commits state their times, which rise.
  const int64_t stated_from =
      FoldCase(metadata.Setting("delta.enableInCommitTimestamps")) == "true"
          ? ParseInteger(metadata.Setting("delta.inCommitTimestampEnablementVersion")).value_or(0)
          : INT64_MAX;
  const std::set<int64_t>& commits = listing_.commits();
  const std::vector<int64_t> stated(commits.lower_bound(stated_from), commits.end());
  const auto later = std::ranges::partition_point(
      stated, [&](int64_t version) { return Describe(version).value_or(Commit()).time <= time; });
  if (later != stated.begin()) return *std::prev(later);
  std::optional<int64_t> found;
  for (const int64_t version : commits) {
    if (version >= stated_from || WrittenAt(version) > time) break;
    found = version;
  }
  if (found) return *found;
  const auto first = commits.empty() ? std::nullopt : Describe(*commits.begin());
  Fail(ErrorKind::kNotFound, "The Delta table \"{}\" has no version as old as {}{}", location_,
       FormatInstant(time), first ? ". Its oldest is of " + FormatInstant(first->time) : "");
}

}  // namespace lochan::engine
