#include "engine/scan/statistics.h"

#include "engine/attach/transaction.h"
#include "engine/errors.h"
#include "engine/scan/extra_statistics.h"
#include "engine/scan/table_scan.h"
#include "engine/settings.h"
#include "engine/streams/hot_scan.h"
#include "engine/types/logical_type.h"
#include "engine/types/row_facts.h"

namespace lochan::engine {
namespace {

// Past these, bounds on every column of a query cost more to gather than they save.
constexpr int64_t kMostFilesForBounds = 1000;
constexpr int64_t kMostInlinedRowsForBounds = 2000;

// The nanoseconds in one unit of the type, or 1 for a number. Empty for the other types.
std::optional<int64_t> UnitOf(TypeId type) {
  using enum TypeId;
  switch (type) {
    case kInt8:
    case kInt16:
    case kInt32:
    case kInt64:
    case kUint8:
    case kUint16:
    case kUint32:
    case kUint64:
    case kDecimal:
    case kTimestampNs:
      return 1;
    case kTime:
    case kTimestamp:
    case kTimestampTz:
      return 1000;
    case kTimestampMs:
      return 1'000'000;
    case kTimestampS:
      return 1'000'000'000;
    case kDate:
      return 86'400'000'000'000;
    default:
      return std::nullopt;
  }
}

// NULL if the type has no such value.
Value BoundValue(const Column& leaf, const Scalar& bound) {
  const LogicalType type = ToLogicalType(leaf);
  if (const double* number = std::get_if<double>(&bound))
    return Value::DOUBLE(*number).DefaultCastAs(type);
  if (leaf.type.id == TypeId::kBoolean) return Value::BOOLEAN(std::get<Int128>(bound) != 0);
  if (leaf.type.id == TypeId::kUuid)
    return Value::UUID(UUID::FromBlob(const_data_ptr_cast(std::get<std::string>(bound).data())));
  const auto unit = UnitOf(leaf.type.id);
  if (!unit || std::get<Int128>(bound) % *unit != 0) return Value();
  const Int128 units = std::get<Int128>(bound) / *unit;
  Value value =
      Value::HUGEINT(hugeint_t(static_cast<int64_t>(units >> 64), static_cast<uint64_t>(units)));
  static const std::map<PhysicalType, LogicalType> kSigned = {
      {PhysicalType::INT16, LogicalType::SMALLINT},
      {PhysicalType::INT32, LogicalType::INTEGER},
      {PhysicalType::INT64, LogicalType::BIGINT},
      {PhysicalType::INT128, LogicalType::HUGEINT}};
  if (!value.DefaultTryCastAs(type.IsIntegral() ? type : kSigned.at(type.InternalType())))
    return Value();
  value.Reinterpret(type);
  return value;
}

class ColumnSummary {
 public:
  ColumnSummary(LakeTransaction& transaction, const TableState& state, idx_t place)
      : transaction_(transaction), state_(state) {
    if (state.contents.inlined.empty()) return;
    const Columns column = {state.table->columns.at(place)};
    RowFacts facts;
    TableState inlined{.table = state.table, .contents = {{}, state.contents.inlined}};
    ReadAll(transaction.client(), MakeScanSpec(std::move(inlined), {ColumnIndex(place)}),
            [&](DataChunk& rows) { facts.Add(column, rows); });
    inlined_ = facts.Stats(column);
  }

  BaseStatistics Of(const Column& field, bool is_top) const {
    BaseStatistics stats = BaseStatistics::CreateUnknown(ToLogicalType(field));
    if (field.type.id == TypeId::kList) {
      ListStats::SetChildStats(stats, Of(field.children[0], false).ToUnique());
    } else if (field.type.IsNested()) {
      BaseStatistics& fields =
          field.type.id == TypeId::kMap ? ListStats::GetChildStats(stats) : stats;
      for (size_t i = 0; i < field.children.size(); ++i)
        StructStats::SetChildStats(fields, i, Of(field.children[i], false));
    } else if (HasExtraStats(field.type)) {
      auto parts = transaction_.Ranges(*state_.table, field.id, state_.contents.files);
      if (const auto found = inlined_.find(field.id); found != inlined_.end())
        parts.push_back(RangeOf(field.type, found->second));
      return ExtraStatisticsOf(field, parts);
    } else {
      const ValueRange range = RangeOfLeaf(field);
      if (is_top && !range.may_be_null) stats.Set(StatsInfo::CANNOT_HAVE_NULL_VALUES);
      if (range.min && range.max && !range.may_be_nan)
        SetBounds(field, *range.min, *range.max, stats);
    }
    return stats;
  }

 private:
  ValueRange RangeOfLeaf(const Column& leaf) const {
    ValueRange all{.may_be_null = false, .may_be_ordinary = false};
    for (const ValueRange& range :
         transaction_.Ranges(*state_.table, leaf.id, state_.contents.files))
      Include(all, range);
    if (const auto found = inlined_.find(leaf.id); found != inlined_.end())
      Include(all, RangeOf(leaf.type, found->second));
    return all;
  }

  static void SetBounds(const Column& leaf, const Scalar& min, const Scalar& max,
                        BaseStatistics& stats) {
    if (leaf.type.id == TypeId::kVarchar) {
      StringStats::SetMin(stats, string_t(std::get<std::string>(min)));
      StringStats::SetMax(stats, string_t(std::get<std::string>(max)));
      return;
    }
    const Value low = BoundValue(leaf, min);
    const Value high = BoundValue(leaf, max);
    if (low.IsNull() || high.IsNull()) return;
    NumericStats::SetMin(stats, low);
    NumericStats::SetMax(stats, high);
  }

  LakeTransaction& transaction_;
  const TableState& state_;
  StatsByField inlined_;
};

// Whether the file's bounds on numbers and times are values of its live rows. The writer of an
// added file may have rounded them.
bool HasExactBounds(const std::shared_ptr<const FileEntry>& file) {
  return !file->delete_file && file->inlined_deletions.empty() && !file->data.mapping_id;
}

class ExactBounds final : public PartitionRowGroup {
 public:
  ExactBounds(LakeTransaction& transaction, std::shared_ptr<const Table> table)
      : transaction_(transaction), table_(std::move(table)) {}

  unique_ptr<BaseStatistics> GetColumnStatistics(const StorageIndex& index) override {
    const idx_t place = index.GetPrimaryIndex();
    if (place >= table_->columns.size() || !UnitOf(table_->columns[place].type.id)) return nullptr;
    const TableState state = ReadExtremes(table_->columns[place]);
    if (!std::ranges::all_of(state.contents.files, HasExactBounds)) return nullptr;
    auto stats =
        ColumnSummary(transaction_, state, place).Of(table_->columns[place], true).ToUnique();
    stats->Set(StatsInfo::CAN_HAVE_NULL_VALUES);
    return stats;
  }

  bool MinMaxIsExact(const BaseStatistics& /*stats*/, const StorageIndex& /*index*/) override {
    return true;
  }

 private:
  // Lists at least the files that hold the column's least and greatest values.
  TableState ReadExtremes(const Column& column) {
    const TableOutline outline = transaction_.Outline(*table_);
    if (!outline.unlisted) return transaction_.Read(table_);
    const ValueRange claimed = Guard([&] {
      return outline.unlisted->summaries->Overall({*table_, column.id}, outline.listed_from(),
                                                  PatienceOf(transaction_.client()));
    });
    if (!claimed.min || !claimed.max) return transaction_.Read(table_);
    const Predicate low = Predicate::On(column.id, Predicate::Kind::kLessOrEqual, *claimed.min);
    const Predicate high = Predicate::On(column.id, Predicate::Kind::kGreaterOrEqual, *claimed.max);
    TableState state = transaction_.ReadMatching(table_, std::nullopt, Predicate::Any({low, high}));
    // The files that the summaries speak of may be gone.
    const bool has_both =
        !transaction_.Prune(state, low).empty() && !transaction_.Prune(state, high).empty();
    return has_both ? std::move(state) : transaction_.Read(table_);
  }

  LakeTransaction& transaction_;
  std::shared_ptr<const Table> table_;
};

}  // namespace

unique_ptr<BaseStatistics> ColumnStatisticsOf(ClientContext& context, const ScanBinding& binding,
                                              column_t column) {
  // With bounds, DuckDB could drop a statement's search for rows, which its commit must check.
  if (IsVirtualColumn(column) || binding.entry->is_target()) return nullptr;
  LakeTransaction& transaction = LakeTransaction::Of(context, *binding.catalog);
  if (!transaction.ReadingReach(*binding.table).is_whole) return nullptr;
  if (!binding.at && transaction.HasChanged(*binding.table)) return nullptr;
  if (HotScan::Of(transaction, binding.table, binding.at)) return nullptr;
  const TableOutline outline = transaction.Outline(*binding.table, binding.at);
  const int64_t unlisted = outline.unlisted ? outline.unlisted->span.files : 0;
  if (std::ssize(outline.listed->files) + unlisted > kMostFilesForBounds ||
      outline.listed->CountInlined() > kMostInlinedRowsForBounds)
    return nullptr;
  const TableState state = transaction.Read(binding.table, binding.at);
  return ColumnSummary(transaction, state, column)
      .Of(binding.table->columns.at(column), true)
      .ToUnique();
}

vector<PartitionStatistics> ExactStatisticsOf(ClientContext& context, const ScanBinding& binding) {
  if (!binding.filters.text.empty() || binding.entry->is_target()) return {};
  LakeTransaction& transaction = LakeTransaction::Of(context, *binding.catalog);
  if (!transaction.ReadingReach(*binding.table).is_whole) return {};
  const auto hot = HotScan::Of(transaction, binding.table, binding.at);
  if (hot && hot->has_gaps()) return {};
  const int64_t hot_rows = hot ? hot->rows() : 0;
  const TableState state = transaction.ReadToCount(binding.table, binding.at);
  const FileEntries& files = state.contents.files;
  if (!std::ranges::all_of(files,
                           [&](const auto& file) { return IsCountable(*file, state.snapshot); }))
    return {};
  PartitionStatistics whole;
  whole.count = state.EstimateRows() + hot_rows;
  whole.count_type = CountType::COUNT_EXACT;
  if (hot_rows == 0 && std::ranges::all_of(files, HasExactBounds) && !binding.at &&
      !transaction.HasChanged(*binding.table))
    whole.partition_row_group = make_shared_ptr<ExactBounds>(transaction, binding.table);
  return {whole};
}

}  // namespace lochan::engine
