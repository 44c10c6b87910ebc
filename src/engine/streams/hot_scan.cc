#include "engine/streams/hot_scan.h"

#include "engine/errors.h"
#include "engine/settings.h"
#include "engine/streams/batch_cursor.h"
#include "engine/streams/disclosed_gaps.h"

namespace lochan::engine {
namespace {

struct DisclosedGaps final : public ClientContextState {
  static DisclosedGaps& Of(ClientContext& context) {
    return *context.registered_state->GetOrCreate<DisclosedGaps>("lochan_disclosed_gaps");
  }

  std::map<std::string, std::vector<std::string>> by_dataset;
};

class PieceCursor final : public RowCursor {
 public:
  PieceCursor(ClientContext& context, const ScanSpec& spec, const stream::HeldPiece& piece)
      : records_(ReadHotPiece(piece)), rows_(ReadBatches(context, spec, records_)) {}

  bool Next(DataChunk& rows) override { return rows_->Next(rows); }

 private:
  std::vector<std::string> records_;
  std::unique_ptr<RowCursor> rows_;
};

Scalar ScalarOfTime(Instant time) { return Int128{time.time_since_epoch().count()} * 1000; }

// What is known of some hot rows without reading them.
class KnownRanges {
 public:
  explicit KnownRanges(const Table& table) : table_(table) {}

  KnownRanges& Set(const std::string& name, TypeId type, Scalar min, Scalar max) {
    const auto column = std::ranges::find(table_.columns, name, &Column::name);
    if (column != table_.columns.end() && column->type.id == type)
      ranges_[column->id] = {.may_be_null = false, .min = std::move(min), .max = std::move(max)};
    return *this;
  }
  KnownRanges& SetTimes(const std::string& name, Instant min, Instant max) {
    return Set(name, TypeId::kTimestampTz, ScalarOfTime(min), ScalarOfTime(max));
  }

  bool MayMeet(const Predicate& predicate) const {
    return MayMatch(predicate, [&](FieldId field) {
      const auto found = ranges_.find(field);
      return found == ranges_.end() ? nullptr : &found->second;
    });
  }

 private:
  const Table& table_;
  std::map<FieldId, ValueRange> ranges_;
};

}  // namespace

std::optional<HotScan> HotScan::Of(LakeTransaction& transaction,
                                   const std::shared_ptr<const Table>& table,
                                   const std::optional<Snapshot>& at) {
  if (at || !IsDataset(*table) || transaction.catalog().attached().pinned ||
      StreamReadsOf(transaction.client()) == StreamReads::kDrained)
    return std::nullopt;
  return HotScan(transaction, table);
}

HotScan::HotScan(LakeTransaction& transaction, std::shared_ptr<const Table> table)
    : context_(transaction.client()),
      table_(std::move(table)),
      dataset_(DatasetName(*transaction.definitions(), *table_)),
      view_(transaction.Hot(/*is_fresh=*/false)) {}

int64_t HotScan::rows() const {
  int64_t rows = 0;
  for (const stream::Piece& piece : view_.reading().PiecesOf(dataset_)) rows += piece.rows;
  return rows;
}

void HotScan::DiscloseGaps() const {
  if (StreamReadsOf(context_) != StreamReads::kAvailable) return;
  std::vector<std::string> gaps;
  for (const HotView::Gap& gap : view_.GapsOf(dataset_)) {
    DUCKDB_LOG_WARNING(context_, gap.description);
    gaps.push_back(gap.description);
  }
  if (!gaps.empty()) DisclosedGaps::Of(context_).by_dataset[dataset_] = std::move(gaps);
}

std::vector<CursorMaker> HotScan::Open(const Predicate& predicate) const {
  constexpr Instant kEndOfTime = std::chrono::sys_days(std::chrono::year(9999) / 12 / 31);
  if (StreamReadsOf(context_) == StreamReads::kComplete) {
    std::vector<HotView::Gap> gaps = view_.GapsOf(dataset_);
    // A row's own time says nothing, since it may always come late.
    std::erase_if(gaps, [&](const HotView::Gap& gap) {
      return !KnownRanges(*table_)
                  .SetTimes(kReceivedColumn, gap.since, kEndOfTime)
                  .MayMeet(predicate);
    });
    std::string missing;
    for (const HotView::Gap& gap : gaps) missing += gap.description + ". ";
    if (!gaps.empty()) Fail(gaps[0].kind, "{}{}", missing, gaps[0].remedy);
  }
  const std::string time_column = Guard([&] { return DeclarationOf(*table_)->time_column; });
  std::vector<CursorMaker> cursors;
  for (const stream::HeldPiece& piece : view_.reading().PiecesOf(dataset_)) {
    const std::string& tenant = piece.lane.partition.tenant;
    if (!KnownRanges(*table_)
             .SetTimes(time_column, piece.times.earliest, piece.times.latest)
             .SetTimes(kReceivedColumn, piece.first_arrival, piece.last_arrival)
             .Set(kTenantColumn, TypeId::kVarchar, tenant, tenant)
             .MayMeet(predicate))
      continue;
    cursors.emplace_back([&piece](ClientContext& context, const ScanSpec& spec) {
      return std::make_unique<PieceCursor>(context, spec, piece);
    });
  }
  return cursors;
}

std::vector<std::string> TakeDisclosedGaps(ClientContext& context) {
  std::vector<std::string> all;
  for (auto& [dataset, gaps] : std::exchange(DisclosedGaps::Of(context).by_dataset, {}))
    std::ranges::move(gaps, std::back_inserter(all));
  return all;
}

}  // namespace lochan::engine
