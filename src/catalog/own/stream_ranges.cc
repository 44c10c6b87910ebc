#include "catalog/own/stream_ranges.h"

#include "catalog/commit/draft.h"
#include "catalog/own/stream_nodes.h"
#include "catalog/row_reader.h"

namespace lochan {
namespace {

std::vector<DrainedRange> SelectRanges(Session& session) {
  const auto results = session.Run(
      {{"SELECT dataset, tenant, shard, node, incarnation, first_sequence, last_sequence, "
        "total_rows, late_rows, last_arrival, watermark, snapshot_id, entry FROM "
        "@lochan_v1_stream_ranges"}});
  std::vector<DrainedRange> ranges;
  for (const Cells& cells : results[0]) {
    RowReader row(cells, "lochan_v1_stream_ranges");
    ranges.push_back({{{row.Text(), row.Text(), row.Integer()}, {row.Text(), row.Integer()}},
                      row.Integer(),
                      row.Integer(),
                      row.Integer(),
                      row.Integer(),
                      TakeMicros(row),
                      TakeMicros(row),
                      row.Get<SnapshotId>(),
                      row.Integer()});
  }
  return ranges;
}

}  // namespace

// A row is never changed, a new one comes after all others, and the last is never deleted.
Statement StreamRanges::SelectVersion() {
  return {
      "SELECT (SELECT count(*) FROM @lochan_v1_stream_ranges), snapshot_id, entry FROM "
      "@lochan_v1_stream_ranges ORDER BY snapshot_id DESC, entry DESC LIMIT 1"};
}

std::vector<DrainedRange> StreamRanges::Load(Session& session, const Rows& version) {
  if (version.empty()) return {};
  RowReader row(version[0], "lochan_v1_stream_ranges");
  const std::array wanted = {row.Integer(), row.Integer(), row.Integer()};
  std::unique_lock lock(mutex_);
  std::shared_ptr<const Loaded> loaded = last_;
  lock.unlock();
  if (loaded->version != wanted) {
    loaded = std::make_shared<Loaded>(wanted, SelectRanges(session));
    lock.lock();
    last_ = loaded;
  }
  return loaded->ranges;
}

Statements StreamRanges::Insert(std::span<const DrainedRange> ranges, SnapshotId snapshot) {
  Rows rows;
  for (const DrainedRange& range : ranges) {
    const auto& [partition, origin] = range.lane;
    rows.push_back({snapshot, range.entry, partition.dataset, partition.tenant, partition.shard,
                    origin.node, origin.incarnation, range.first, range.last, range.rows,
                    range.late_rows, Micros(range.last_arrival), Micros(range.watermark)});
  }
  return InsertRows("@lochan_v1_stream_ranges", std::move(rows));
}

Statement StreamRanges::Delete(const DrainedRange& range) {
  return {"DELETE FROM @lochan_v1_stream_ranges WHERE snapshot_id = ? AND entry = ?",
          {range.snapshot, range.entry}};
}

}  // namespace lochan
