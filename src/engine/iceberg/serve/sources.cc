#include "engine/iceberg/serve/sources.h"

#include "catalog/read/history.h"
#include "catalog/read/survivors.h"
#include "engine/files/delete_files.h"
#include "engine/files/whole_files.h"
#include "engine/iceberg/serve/inlined_sources.h"
#include "engine/parallel.h"
#include "engine/scan/table_scan.h"
#include "engine/settings.h"
#include "formats/digest.h"

namespace lochan::engine {
namespace {

std::shared_ptr<Source> SourceOfFile(FileHistory history) {
  auto source = std::make_shared<Source>();
  const DataFile& data = history.data;
  source->key =
      formats::Digest().Add(data.id.value).Add(data.path.text).Add(data.size_bytes).Short();
  source->order = data.id.value;
  source->rows = data.record_count;
  source->begin = data.begin_snapshot.value_or(SnapshotId());
  source->end = data.end_snapshot.value_or(iceberg::kNever);
  source->last_birth = data.partial_max.value_or(source->begin);
  formats::Digest backing;
  backing.Add(source->key).Add(source->begin.value).Add(source->end.value);
  for (const DeleteFile& file : history.delete_files) backing.Add(file.path.text);
  for (const Deletion& row : history.inlined) backing.Add(row.position).Add(row.snapshot.value);
  source->backing = backing.Short();
  source->file = std::move(history);
  return source;
}

std::vector<iceberg::Part::Deleted> VersionsOf(std::vector<Deletion> deletions) {
  std::ranges::stable_sort(deletions, {}, &Deletion::snapshot);
  std::vector<iceberg::Part::Deleted> versions;
  for (auto row = deletions.begin(); row != deletions.end();) {
    const SnapshotId snapshot = row->snapshot;
    formats::Digest digest;
    digest.Add(versions.empty() ? 0 : versions.back().key);
    for (; row != deletions.end() && row->snapshot == snapshot; ++row) digest.Add(row->position);
    versions.push_back({snapshot, row - deletions.begin(), digest.Short()});
  }
  return versions;
}

void ForEachBirth(ClientContext& context, const std::shared_ptr<const Table>& table,
                  const Source& source, const std::function<void(SnapshotId)>& take) {
  if (source.inlined) {
    for (const InlinedRow& row : source.inlined->rows)
      take(row.begin_snapshot.value_or(source.begin));
    return;
  }
  ReadAll(context, MakeScanSpec(AllRowsOf(source, table), {ColumnIndex(kSnapshotColumn)}),
          [&](DataChunk& rows) {
            rows.Flatten();
            for (const int64_t birth :
                 std::span(FlatVector::GetData<int64_t>(rows.data[0]), rows.size()))
              take({birth});
          });
}

}  // namespace

TableState AllRowsOf(const Source& source, std::shared_ptr<const Table> table) {
  TableState state{std::move(table), iceberg::kNever};
  if (source.inlined) {
    state.contents.inlined = {source.inlined};
  } else {
    state.contents.files = {std::make_shared<const FileEntry>(FileEntry{source.file.data})};
  }
  return state;
}

std::vector<Deletion> DeletionsOf(ClientContext& context, const Table& table, const Source& source,
                                  SnapshotId from) {
  FileHistory history = source.file;
  std::erase_if(history.delete_files, [&](const DeleteFile& file) {
    return file.end_snapshot && *file.end_snapshot <= from;
  });
  return ReadAllDeletions(context, table, history);
}

std::vector<Deletion> BirthsOf(ClientContext& context, const std::shared_ptr<const Table>& table,
                               const Source& source, SnapshotId after) {
  std::vector<Deletion> births;
  int64_t position = 0;
  ForEachBirth(context, table, source, [&](SnapshotId birth) {
    if (birth >= after) births.push_back({position, birth});
    ++position;
  });
  return births;
}

std::optional<ChangeSet> ChangesSince(Lake& lake, SnapshotId snapshot, const Patience& patience) {
  constexpr int64_t kMostSnapshotsToRead = 20'000;
  Session session(lake.pool(), Session::Mode::kRead, patience);
  const SnapshotId latest = ReadLatestSnapshot(session.Run({SelectLatestSnapshot()})[0]).id;
  if (latest == snapshot) return ChangeSet();
  if (latest < snapshot || latest.value - snapshot.value > kMostSnapshotsToRead)
    return std::nullopt;
  return ReadChanges(session.Finish({SelectChangesAfter(snapshot)})[0], snapshot, latest);
}

void Sources::Load(const Request& request) {
  const Patience patience = PatienceOf(request.context);
  ConnectionPool& pool = request.lake.pool();
  const ObjectId table = request.table->id;
  const auto changes_if_not_merged = [&] {
    auto changes = through_ ? ChangesSince(request.lake, through_->id, patience) : std::nullopt;
    return changes && !changes->MayHaveCompacted(table) ? changes : std::nullopt;
  };
  std::optional<TableHistory> history;
  if (const auto changes = changes_if_not_merged()) {
    history = LoadHistoryAfter(pool, table, through_.value_or(Snapshot()),
                               changes->MayHaveRemovedRows(table), request.through.id, patience);
  }
  // A merge may have come between. And once the snapshot that we know has been expired, a file that
  // has ended since may have left no row to say so.
  const bool is_whole = !history || !changes_if_not_merged() ||
                        KeepUnexpired(pool, {through_.value_or(Snapshot()).id}, patience).empty();
  if (is_whole) history = LoadHistory(pool, table, {}, request.through.id, patience);

  KeepFirst(file_count_);
  const SourceList before = is_whole ? all_ : SourceList();
  if (is_whole) KeepFirst(0);
  for (FileHistory& file : history->files) {
    auto source = SourceOfFile(std::move(file));
    const auto find_in = [&](const SourceList& list) {
      return std::ranges::lower_bound(list, source->order, {}, &Source::order);
    };
    const size_t place = find_in(all_) - all_.begin();
    // A file that is new has a higher id than all that are known.
    Check(place == all_.size() || all_[place]->order == source->order);
    // What has been read of it stays good.
    const SourceList& known = is_whole ? before : all_;
    if (const auto old = find_in(known); old != known.end() && (*old)->key == source->key) {
      source->births = (*old)->births;
      if ((*old)->backing == source->backing) source = *old;
    }
    Put(place, std::move(source));
  }
  file_count_ = all_.size();
  for (auto& source : SourcesOfInlined(request, history->inlined))
    Put(all_.size(), std::move(source));
  through_ = request.through;
  parts_.data = items_;
}

void Sources::KeepFirst(size_t count) {
  all_.resize(count);
  items_.resize(count);
  parts_.irregular.erase(parts_.irregular.lower_bound(count), parts_.irregular.end());
  if (count == 0) mappings_.clear();
}

void Sources::Put(size_t place, std::shared_ptr<Source> source) {
  const FileHistory& file = source->file;
  if (file.data.mapping) mappings_[file.data.mapping_id.value_or(0)] = file.data.mapping;
  parts_.irregular.erase(place);
  if (source->Spans() || !file.delete_files.empty() || !file.inlined.empty())
    parts_.irregular[place] = source.get();
  all_.resize(std::max(all_.size(), place + 1));
  items_.resize(all_.size());
  items_[place] = iceberg::DataItem(*source, place);
  all_[place] = std::move(source);
}

void Sources::ReadDeletions(const Request& request, SnapshotId floor) {
  std::vector<std::pair<Source*, SnapshotId>> unread;
  for (const auto& [place, part] : parts_.irregular) {
    const auto& source = all_[place];
    if (source->file.delete_files.empty() && source->file.inlined.empty()) continue;
    const auto tag = request.tagged.lower_bound(source->begin);
    const SnapshotId from = tag == request.tagged.end() ? floor : std::min(*tag, floor);
    if (from < source->end && from < source->deleted_from.value_or(iceberg::kNever))
      unread.emplace_back(source.get(), from);
  }
  ForEachOnOwnThreads(
      ThreadsForFiles(request.context, request.table->folder), unread.size(), [&](size_t place) {
        const auto [source, from] = unread[place];
        source->deleted = VersionsOf(DeletionsOf(request.context, *request.table, *source, from));
        source->deleted_from = from;
      });
}

void Sources::ReadBirths(const Request& request, std::set<SnapshotId> newest) {
  const auto is_needed = [&](const Source* source) {
    const auto tag = request.tagged.lower_bound(source->begin);
    const SnapshotId grown = std::min(source->last_birth, source->end);
    return std::ssize(newest) < request.newest || *newest.begin() < grown ||
           (tag != request.tagged.end() && *tag < grown);
  };
  std::vector<Source*> unread;
  for (const auto& [place, part] : parts_.irregular) {
    if (part->Spans() && part->births.empty()) unread.push_back(all_[place].get());
  }
  // The newest first, since their snapshots may push the others out of those that are served.
  std::ranges::sort(unread, {}, &Source::last_birth);
  const size_t threads = ThreadsForFiles(request.context, request.table->folder);
  while (!unread.empty()) {
    std::vector<Source*> some;
    for (; !unread.empty() && some.size() < threads; unread.pop_back()) {
      if (is_needed(unread.back())) some.push_back(unread.back());
    }
    ForEachOnOwnThreads(threads, some.size(), [&](size_t place) {
      std::map<SnapshotId, int64_t> births;
      auto last = births.end();
      ForEachBirth(request.context, request.table, *some[place], [&](SnapshotId birth) {
        if (last == births.end() || last->first != birth) last = births.try_emplace(birth).first;
        ++last->second;
      });
      some[place]->births = std::move(births);
    });
    for (const Source* source : some) {
      for (const auto& [birth, rows] : source->births) {
        if (birth <= request.through.id) newest.insert(birth);
        if (std::ssize(newest) > request.newest) newest.erase(newest.begin());
      }
    }
  }
}

void Sources::Update(const Request& request) {
  Load(request);
  // Reading can only add newer points.
  const std::set<SnapshotId> newest = iceberg::ChoosePoints(
      iceberg::ChangePoints(parts_, request.shapes, request.through.id), request.newest, {});
  ReadDeletions(request, std::ssize(newest) < request.newest ? SnapshotId() : *newest.begin());
  ReadBirths(request, newest);
}

}  // namespace lochan::engine
