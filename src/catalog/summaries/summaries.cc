#include "catalog/summaries/summaries.h"

#include <algorithm>
#include <numeric>

#include "catalog/row_reader.h"
#include "core/partitioning.h"

namespace lochan {
namespace {

// So many groups are read, or made, at a time.
constexpr size_t kGroupsAtOnce = 32;
// A commit pays for so many columns. Others wait for a query that filters on them.
constexpr size_t kColumnsAfterCommit = 32;

// Partition keys first.
std::vector<PruningColumn> PruningColumnsOf(const Table& table) {
  std::vector<PruningColumn> columns;
  for (size_t i = 0; table.partitioning && i < table.partitioning->keys.size(); ++i) {
    if (table.partitioning->keys[i].transform != Transform::kIdentity &&
        !table.partitioning->id.IsProvisional())
      columns.emplace_back(table, PartitionKeyField(i));
  }
  ForEachField(table.columns, [&](const Column& field, const Column*) {
    if (!field.type.IsNested() && !HasExtraStats(field.type)) columns.emplace_back(table, field.id);
  });
  return columns;
}

GroupSummary SummaryOf(const FileGroup& group, std::span<const FileRange> ranges) {
  FileRange overall{group.first, {.may_be_null = false, .may_be_ordinary = false}};
  for (const auto& [file, range] : ranges) Include(overall.second, range);
  return {group, RangePack::Pack({&overall, 1}), RangePack::Pack(ranges)};
}

std::optional<ValueRange> UnpackOverall(std::string_view bytes, const FileGroup& group) {
  const auto pack = RangePack::Unpack(bytes);
  return pack ? pack->Find(group.first) : std::nullopt;
}

std::optional<RangePack> UnpackRanges(std::string_view bytes, const FileGroup& group) {
  auto pack = RangePack::Unpack(bytes);
  const auto is_stray = [&](FileId file) { return file < group.first || file >= group.end; };
  if (pack && std::ranges::any_of(pack->files(), is_stray)) return std::nullopt;
  return pack;
}

// `groups` follow on each other.
std::vector<GroupSummary> MakeSummaries(ConnectionPool& pool, const PruningColumn& column,
                                        std::span<const FileGroup> groups,
                                        const Patience& patience) {
  const FileId first = groups.front().first;
  const FileId end = groups.back().end;
  const auto results =
      Session(pool, Session::Mode::kRead, patience)
          .Finish({{"SELECT data_file_id FROM @ducklake_data_file WHERE table_id = ? AND "
                    "data_file_id >= ? AND data_file_id < ? ORDER BY data_file_id",
                    {column.table, first, end}},
                   column.SelectRanges(first, end)});
  std::vector<FileRange> files;
  files.reserve(results[0].size());
  for (const Cells& cells : results[0])
    files.emplace_back(RowReader(cells, "ducklake_data_file").Get<FileId>(), column.Unknown());
  const auto find = [&](FileId file) {
    return std::ranges::lower_bound(files, file, {}, &FileRange::first);
  };
  for (auto& [file, range] : column.ReadRanges(results[1])) {
    if (const auto found = find(file); found != files.end() && found->first == file)
      found->second = std::move(range);
  }
  std::vector<GroupSummary> summaries;
  for (const FileGroup& group : groups)
    summaries.push_back(SummaryOf(group, std::span(find(group.first), find(group.end))));
  return summaries;
}

}  // namespace

FileGroup FileSummaries::CatchUp(const Snapshot& latest, const Patience& patience) {
  const auto lock = LockPatiently(mutex_, patience);
  Extend(latest, patience);
  return all_;
}

void FileSummaries::FollowCommit(const Table& table, int64_t files, const Snapshot& latest,
                                 const Patience& patience) {
  const auto lock = LockPatiently(mutex_, patience);
  const size_t made = Extend(latest, patience);
  Places places(std::min(made, static_cast<size_t>(files / policy_.files_per_group) + 1));
  std::iota(places.begin(), places.end(), groups_.size() - places.size());
  if (places.empty()) return;
  const std::vector<PruningColumn> columns = PruningColumnsOf(table);
  for (size_t i = 0; policy_.may_store && i < std::min(columns.size(), kColumnsAfterCommit); ++i)
    Summarize(columns[i], places, patience, [](size_t, const GroupSummary&, bool) {});
}

FileGroup FileSummaries::Complete(const Table& table, const Snapshot& latest,
                                  const Patience& patience) {
  const auto lock = LockPatiently(mutex_, patience);
  must_store_ = true;
  look_again_at_ = {};
  store_.ClearIfOutworn(patience);
  Extend(latest, patience);
  // Every new process lists the files that are left over, which costs more than all the summaries.
  const FileGroup rest = NextGroup(patience);
  if (!groups_.empty() && rest.files > policy_.files_per_group / 4) {
    Add(rest);
    store_.Save({&rest, 1}, SummaryStore::LockWait::max(), patience);
  }
  for (const PruningColumn& column : PruningColumnsOf(table)) ProvideOverall(column, patience);
  return all_;
}

size_t FileSummaries::Extend(const Snapshot& latest, const Patience& patience) {
  if (latest.next_file_id < look_again_at_) return 0;
  const int64_t full = policy_.files_per_group;
  FileGroup next = NextGroup(patience);
  if (next.files == full) {
    const std::vector<FileGroup> stored = store_.LoadGroups(all_.end, patience);
    for (const FileGroup& group : stored) Add(group);
    if (!stored.empty()) next = NextGroup(patience);
  }
  const size_t known = groups_.size();
  for (; next.files == full; next = NextGroup(patience)) Add(next);
  // Other tables and inlined rows take ids too, so a group that is nearly full may stay so.
  look_again_at_ = {latest.next_file_id.value + std::max(full - next.files, full / 4)};
  const auto made = std::span(groups_).subspan(known);
  if (!made.empty()) TryToStore([&](auto wait) { store_.Save(made, wait, patience); });
  return made.size();
}

FileGroup FileSummaries::NextGroup(const Patience& patience) {
  const auto results =
      Session(pool_, Session::Mode::kRead, patience)
          .Finish({{"SELECT max(data_file_id), count(*), CAST(sum(record_count) AS BIGINT) FROM "
                    "(SELECT data_file_id, record_count FROM @ducklake_data_file WHERE table_id = "
                    "? AND data_file_id >= ? ORDER BY data_file_id LIMIT ?) oldest",
                    {table_, all_.end, policy_.files_per_group}}});
  RowReader row(results[0].at(0), "ducklake_data_file");
  return {all_.end, row.Maybe<FileId>().value_or(all_.end).Next(), row.Integer(),
          row.MaybeInteger().value_or(0)};
}

void FileSummaries::Add(const FileGroup& group) {
  groups_.push_back(group);
  all_ = {{}, group.end, all_.files + group.files, all_.rows + group.rows};
  end_ = group.end;
}

FileSummaries::Parts& FileSummaries::ProvideOverall(const PruningColumn& column,
                                                    const Patience& patience) {
  Parts& parts = columns_[{column.id, column.Kind()}];
  const size_t known = parts.size();
  if (known == groups_.size()) return parts;
  const auto stored = store_.LoadOverall(column, std::span(groups_).subspan(known), patience);
  // Until it is made, a part rules nothing out.
  parts.resize(groups_.size(), {column.Unknown(), std::nullopt});
  Places missing;
  for (size_t place = known; place < groups_.size(); ++place) {
    if (auto overall = UnpackOverall(stored[place - known], groups_[place])) {
      parts[place].overall = *std::move(overall);
    } else {
      missing.push_back(place);
    }
  }
  Summarize(column, missing, patience, [&](size_t place, const auto& summary, bool is_stored) {
    parts[place].overall = UnpackOverall(summary.overall, summary.group).value_or(column.Unknown());
    if (!is_stored) Keep(parts[place], RangePack::Unpack(summary.ranges));
  });
  return parts;
}

void FileSummaries::ProvideRanges(const PruningColumn& column, Parts& parts, Places places,
                                  const Patience& patience) {
  const auto has_ranges = [&](size_t place) { return parts[place].ranges.has_value(); };
  std::erase_if(places, has_ranges);
  for (size_t done = 0; done < places.size(); done += kGroupsAtOnce) {
    std::vector<FileGroup> groups;
    for (size_t i = done; i < std::min(done + kGroupsAtOnce, places.size()); ++i)
      groups.push_back(groups_[places[i]]);
    const std::vector<std::string> stored = store_.LoadRanges(column, groups, patience);
    for (size_t i = 0; i < groups.size(); ++i)
      Keep(parts[places[done + i]], UnpackRanges(stored[i], groups[i]));
  }
  std::erase_if(places, has_ranges);
  Summarize(column, places, patience, [&](size_t place, const GroupSummary& summary, bool) {
    Keep(parts[place], RangePack::Unpack(summary.ranges));
  });
}

void FileSummaries::Summarize(const PruningColumn& column, std::span<const size_t> places,
                              const Patience& patience, const Take& take) {
  while (!places.empty()) {
    size_t run = 1;
    while (run < std::min(places.size(), kGroupsAtOnce) && places[run] == places[0] + run) ++run;
    const auto summaries =
        MakeSummaries(pool_, column, std::span(groups_).subspan(places[0], run), patience);
    // A partitioning that is not yet committed has no id to be stored under.
    const bool is_stored =
        !column.partitioning.value_or(ObjectId()).IsProvisional() &&
        TryToStore([&](auto wait) { store_.Save(column, summaries, wait, patience); });
    for (size_t i = 0; i < run; ++i) take(places[i], summaries[i], is_stored);
    places = places.subspan(run);
  }
}

bool FileSummaries::TryToStore(const std::function<void(SummaryStore::LockWait)>& save) {
  constexpr std::chrono::seconds kLongestWaitOfReader{1};
  if (must_store_) {
    save(SummaryStore::LockWait::max());
    return true;
  }
  if (!policy_.may_store || pool_.IsWritingOnThisThread()) return false;
  try {
    save(kLongestWaitOfReader);
    return true;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    policy_.may_store = false;  // Whatever the cause, it is likely to cost as much next time.
    return false;
  }
}

void FileSummaries::Keep(Part& part, std::optional<RangePack> ranges) {
  size_bytes_ +=
      (ranges ? ranges->size_bytes() : 0) - (part.ranges ? part.ranges->size_bytes() : 0);
  part.ranges = std::move(ranges);
}

void FileSummaries::Shed() {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  for (auto& [column, parts] : columns_) {
    for (Part& part : parts) Keep(part, std::nullopt);
  }
}

std::vector<FileId> FileSummaries::Matching(const Table& table, const Predicate& predicate,
                                            FileId end, const Patience& patience) {
  const auto lock = LockPatiently(mutex_, patience);
  std::map<FieldId, Parts*> parts;
  for (FieldId field : predicate.Fields()) parts[field] = &ProvideOverall({table, field}, patience);
  Places places;
  size_t place = 0;
  const RangeLookup overall = [&](FieldId field) { return &(*parts.at(field))[place].overall; };
  for (; place < groups_.size() && groups_[place].end <= end; ++place) {
    if (MayMatch(predicate, overall)) places.push_back(place);
  }
  for (auto& [field, own] : parts) ProvideRanges({table, field}, *own, places, patience);

  std::vector<FileId> files;
  const PackLookup packs = [&](FieldId field) -> const RangePack& {
    return (*parts.at(field))[place].ranges.value();
  };
  for (size_t chosen : places) {
    place = chosen;
    std::ranges::copy(MatchingFiles(predicate, packs), std::back_inserter(files));
  }
  return files;
}

ValueRange FileSummaries::Overall(const PruningColumn& column, FileId end,
                                  const Patience& patience) {
  const auto lock = LockPatiently(mutex_, patience);
  const Parts& parts = ProvideOverall(column, patience);
  ValueRange all{.may_be_null = false, .may_be_ordinary = false};
  for (size_t place = 0; place < groups_.size() && groups_[place].end <= end; ++place)
    Include(all, parts[place].overall);
  return all;
}

std::vector<ValueRange> FileSummaries::Ranges(const PruningColumn& column,
                                              std::span<const FileId> files,
                                              const Patience& patience) {
  if (files.empty()) return {};
  const auto lock = LockPatiently(mutex_, patience);
  const auto place_of = [&](FileId file) -> size_t {
    return std::ranges::upper_bound(groups_, file, {}, &FileGroup::end) - groups_.begin();
  };
  std::set<size_t> places;
  for (FileId file : files) places.insert(place_of(file));
  Parts& parts = ProvideOverall(column, patience);
  ProvideRanges(column, parts, {places.begin(), places.end()}, patience);
  std::vector<ValueRange> ranges;
  ranges.reserve(files.size());
  for (FileId file : files)
    ranges.push_back(parts[place_of(file)].ranges.value().Find(file).value_or(column.Unknown()));
  return ranges;
}

}  // namespace lochan
