#include "catalog/read/snapshots.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>

#include "catalog/for_ids.h"
#include "catalog/row_reader.h"

namespace lochan {
namespace {

constexpr std::string_view kSnapshotColumns =
    "snapshot_id, snapshot_time, schema_version, next_catalog_id, next_file_id";

Snapshot TakeSnapshot(RowReader& row) {
  return {row.Get<SnapshotId>(), row.Time(), row.Get<SchemaVersion>(), row.Get<ObjectId>(),
          row.Get<FileId>()};
}

std::optional<Snapshot> FirstSnapshot(const Rows& rows) {
  if (rows.empty()) return std::nullopt;
  RowReader row(rows[0], "ducklake_snapshot");
  return TakeSnapshot(row);
}

Statement SelectLastSnapshot(std::string_view where, Cells parameters) {
  return {std::format("SELECT {} FROM @ducklake_snapshot {} ORDER BY snapshot_id DESC LIMIT 1",
                      kSnapshotColumns, where),
          std::move(parameters)};
}

// Snapshots this far apart are taken to be in the order of their times.
constexpr int64_t kNeighbours = 256;

struct DatedId {
  int64_t id = 0;
  Instant time;
};

Statement SelectTimeFrom(int64_t id) {
  return {
      "SELECT snapshot_time FROM @ducklake_snapshot WHERE snapshot_id >= ? ORDER BY snapshot_id "
      "LIMIT 1",
      {id}};
}

Instant ReadTime(const Rows& rows) { return RowReader(rows.at(0), "ducklake_snapshot").Time(); }

// Ids strictly between the two. Even steps bound the rounds whatever the times are, and the pair
// around a straight line's guess ends the search at once where commits came at a steady pace.
std::set<int64_t> ChooseProbes(const DatedId& low, const DatedId& high, Instant time) {
  constexpr int64_t kWays = 8;
  const int64_t width = high.id - low.id;
  std::set<int64_t> ids;
  for (int64_t way = 1; way < kWays; ++way) ids.insert(low.id + (way * (width / kWays)));
  if (low.time >= high.time) return ids;
  const std::chrono::duration<double> before = std::clamp(time, low.time, high.time) - low.time;
  const int64_t guess =
      low.id + std::llround(before / (high.time - low.time) * static_cast<double>(width));
  for (int64_t id : {guess - (kNeighbours / 2), guess + (kNeighbours / 2)})
    ids.insert(std::clamp(id, low.id + 1, high.id - 1));
  return ids;
}

struct Vicinity {
  SnapshotId first;
  SnapshotId last;
  SnapshotId latest;
};

// Ids around the place where the snapshots pass `time`, with room for disorder on each side.
Vicinity Locate(Session& session, Instant time) {
  const auto ends = session.Run({SelectLatestSnapshot(), SelectTimeFrom(0)});
  const Snapshot latest = ReadLatestSnapshot(ends[0]);
  DatedId low{0, ReadTime(ends[1])};
  DatedId high{latest.id.value, latest.time};
  while (high.id - low.id > kNeighbours) {
    const std::set<int64_t> ids = ChooseProbes(low, high, time);
    Statements probes;
    std::ranges::transform(ids, std::back_inserter(probes), SelectTimeFrom);
    std::vector<Rows> times = session.Run(std::move(probes));
    for (auto id = ids.rbegin(); id != ids.rend(); ++id, times.pop_back()) {
      const DatedId probe{*id, ReadTime(times.back())};
      (probe.time > time ? high : low) = probe;
      if (probe.time <= time) break;
    }
  }
  return {{low.id - kNeighbours}, {high.id + kNeighbours}, latest.id};
}

// A condition on the id is to follow.
std::string SelectRecordsById() {
  return std::format(
      "SELECT {}, changes_made, author, commit_message, commit_extra_info FROM @ducklake_snapshot "
      "LEFT JOIN @ducklake_snapshot_changes USING (snapshot_id) WHERE snapshot_id",
      kSnapshotColumns);
}

std::vector<SnapshotRecord> ReadRecords(const std::vector<Rows>& results) {
  std::vector<SnapshotRecord> records;
  for (const Rows& rows : results) {
    for (const Cells& cells : rows) {
      RowReader row(cells, "ducklake_snapshot");
      SnapshotRecord& record = records.emplace_back();
      record.snapshot = TakeSnapshot(row);
      record.changes.AddText(row.MaybeText().value_or(""));
      record.note = {row.MaybeText(), row.MaybeText(), row.MaybeText()};
    }
  }
  return records;
}

}  // namespace

Statement SelectLatestSnapshot() { return SelectLastSnapshot("", {}); }

Snapshot ReadLatestSnapshot(const Rows& rows) {
  if (const auto snapshot = FirstSnapshot(rows)) return *snapshot;
  throw Error(ErrorKind::kCorrupt,
              "The catalog is damaged: it has no snapshot. Restore it from a backup");
}

Statement SelectSnapshotId(SnapshotId snapshot) {
  return {"SELECT 1 FROM @ducklake_snapshot WHERE snapshot_id = ?", {snapshot}};
}

void RequireUnexpired(const Rows& rows, SnapshotId snapshot) {
  if (!rows.empty()) return;
  throw Error(ErrorKind::kNotFound,
              "Snapshot {} was expired while it was being read. Start again from a newer one",
              snapshot.value);
}

Statement SelectOptions() {
  return {R"(SELECT "key", "value", "scope", scope_id FROM @ducklake_metadata)"};
}

Options ReadOptions(const Rows& rows) {
  Options options;
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_metadata");
    Option option{row.Text(), row.Text(), OptionScope::kLake, std::nullopt};
    if (const auto scope = row.MaybeText()) {
      option.scope = scope == "schema" ? OptionScope::kSchema : OptionScope::kTable;
      option.scope_id = row.Get<ObjectId>();
    }
    options.Set(std::move(option));
  }
  return options;
}

Statement SelectChangesAfter(SnapshotId snapshot) {
  // With a bound on each side, a planner expects few rows, and takes the key.
  return {
      "SELECT snapshot_id, changes_made FROM @ducklake_snapshot_changes WHERE snapshot_id > ? AND "
      "snapshot_id < ?",
      {snapshot, INT64_MAX}};
}

std::optional<ChangeSet> ReadChanges(const Rows& rows, SnapshotId after, SnapshotId through) {
  ChangeSet changes;
  int64_t seen = 0;
  for (const Cells& cells : rows) {
    RowReader row(cells, "ducklake_snapshot_changes");
    if (row.Get<SnapshotId>() > through) continue;
    changes.AddText(row.MaybeText().value_or(""));
    ++seen;
  }
  if (seen != through.value - after.value) return std::nullopt;
  return changes;
}

std::optional<Snapshot> FindSnapshot(Session& session, SnapshotId id) {
  return FirstSnapshot(session.Finish({SelectLastSnapshot("WHERE snapshot_id = ?", {id})})[0]);
}

std::optional<Snapshot> FindSnapshot(Session& session, Instant time) {
  const SnapshotId last = Locate(session, time).last;
  const std::string where =
      "WHERE snapshot_id <= ? AND " + session.backend().NoLaterThan("snapshot_time");
  return FirstSnapshot(session.Finish({SelectLastSnapshot(where, {last, FormatInstant(time)})})[0]);
}

std::vector<SnapshotRecord> ListSnapshots(Session& session, SnapshotId first, SnapshotId last,
                                          int64_t limit) {
  return ReadRecords(
      session.Finish({{SelectRecordsById() + " BETWEEN ? AND ? ORDER BY snapshot_id LIMIT ?",
                       {first, last, limit}}}));
}

std::vector<SnapshotRecord> ListSnapshots(Session& session, const std::set<SnapshotId>& ids) {
  return ReadRecords(session.Finish(ForIds(SelectRecordsById(), ids)));
}

void ForEachSnapshot(ConnectionPool& pool, SnapshotId first, SnapshotId last,
                     const Patience& patience,
                     const std::function<void(const SnapshotRecord&)>& visit) {
  constexpr int64_t kPageSize = 10'000;
  while (first <= last) {
    std::vector<SnapshotRecord> page;
    {
      Session session(pool, Session::Mode::kRead, patience);
      page = ListSnapshots(session, first, last, kPageSize);
    }
    if (page.empty()) return;
    for (const SnapshotRecord& record : page) visit(record);
    first = page.back().snapshot.id.Next();
  }
}

void ForEachSnapshotBackwards(ConnectionPool& pool, SnapshotId last, const Patience& patience,
                              const std::function<bool(const SnapshotRecord&)>& visit) {
  constexpr int64_t kInPage = 256;
  while (true) {
    Session session(pool, Session::Mode::kRead, patience);
    const Rows ids =
        session.Run({{"SELECT snapshot_id FROM @ducklake_snapshot WHERE snapshot_id <= ? "
                      "ORDER BY snapshot_id DESC LIMIT ?",
                      {last, kInPage}}})[0];
    if (ids.empty()) return;
    const auto first = RowReader(ids.back(), "ducklake_snapshot").Get<SnapshotId>();
    const auto page = ListSnapshots(session, first, last, kInPage);
    if (!std::all_of(page.rbegin(), page.rend(), visit)) return;
    last.value = first.value - 1;
  }
}

SnapshotId FirstSnapshotSince(ConnectionPool& pool, Instant time, const Patience& patience) {
  const Instant before = time - std::chrono::microseconds(1);
  Session session(pool, Session::Mode::kRead, patience);
  const Vicinity around = Locate(session, before);
  const auto results =
      session.Finish({{std::format("SELECT snapshot_id FROM @ducklake_snapshot WHERE snapshot_id "
                                   ">= ? AND NOT ({}) ORDER BY snapshot_id LIMIT 1",
                                   pool.backend().NoLaterThan("snapshot_time")),
                       {around.first, FormatInstant(before)}}});
  return results[0].empty() ? around.latest.Next()
                            : RowReader(results[0][0], "ducklake_snapshot").Get<SnapshotId>();
}

}  // namespace lochan
