#include "engine/scan/statistics.h"

#include "engine/attach/transaction.h"
#include "engine/scan/extra_statistics.h"
#include "engine/scan/table_scan.h"
#include "engine/types/logical_type.h"
#include "engine/types/row_facts.h"

namespace lochan::engine {
namespace {

// Past these, bounds on every column of a query cost more to gather than they save.
constexpr size_t kMostFilesForBounds = 1000;
constexpr int64_t kMostInlinedRowsForBounds = 2000;

void Include(ValueRange& all, const ValueRange& more) {
  all.may_be_null |= more.may_be_null;
  all.may_be_nan |= more.may_be_nan;
  if (!more.may_be_ordinary) return;
  if (!std::exchange(all.may_be_ordinary, true)) {
    all.min = more.min;
    all.max = more.max;
    return;
  }
  if (all.min && (!more.min || std::is_lt(Compare(*more.min, *all.min)))) all.min = more.min;
  if (all.max && (!more.max || std::is_gt(Compare(*more.max, *all.max)))) all.max = more.max;
}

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

// Bounds on numbers and times are values that occur, unless a file has lost rows.
class ExactBounds final : public PartitionRowGroup {
 public:
  ExactBounds(LakeTransaction& transaction, TableState state)
      : transaction_(transaction), state_(std::move(state)) {}

  unique_ptr<BaseStatistics> GetColumnStatistics(const StorageIndex& index) override {
    const idx_t place = index.GetPrimaryIndex();
    if (place >= state_.table->columns.size() || !UnitOf(state_.table->columns[place].type.id))
      return nullptr;
    return ColumnSummary(transaction_, state_, place)
        .Of(state_.table->columns[place], true)
        .ToUnique();
  }

  bool MinMaxIsExact(const BaseStatistics& /*stats*/, const StorageIndex& /*index*/) override {
    return true;
  }

 private:
  LakeTransaction& transaction_;
  TableState state_;
};

// Whether the catalog's counts alone tell how many of the file's rows are live.
bool IsCountable(const FileEntry& file, SnapshotId snapshot) {
  if (file.data.partial_max > snapshot) return false;
  // The two kinds of deletion may name the same row.
  return !file.delete_file ||
         (file.inlined_deletions.empty() && !(file.delete_file->partial_max > snapshot));
}

}  // namespace

unique_ptr<BaseStatistics> ColumnStatisticsOf(ClientContext& context, const ScanBinding& binding,
                                              column_t column) {
  // With bounds, DuckDB could drop a statement's search for rows, which its commit must check.
  if (IsVirtualColumn(column) || binding.entry->is_target()) return nullptr;
  LakeTransaction& transaction = LakeTransaction::Of(context, *binding.catalog);
  if (!binding.at && transaction.HasChanged(*binding.table)) return nullptr;
  const auto contents = transaction.CommittedContents(*binding.table, binding.at);
  int64_t inlined_rows = 0;
  for (const auto& batch : contents->inlined) inlined_rows += std::ssize(batch->rows);
  if (contents->files.size() > kMostFilesForBounds || inlined_rows > kMostInlinedRowsForBounds)
    return nullptr;
  const TableState state{.table = binding.table, .contents = *contents};
  return ColumnSummary(transaction, state, column)
      .Of(binding.table->columns.at(column), true)
      .ToUnique();
}

vector<PartitionStatistics> ExactStatisticsOf(ClientContext& context, const ScanBinding& binding) {
  if (!binding.filter_text.empty() || binding.entry->is_target()) return {};
  LakeTransaction& transaction = LakeTransaction::Of(context, *binding.catalog);
  TableState state = transaction.Read(binding.table, binding.at);
  const FileEntries& files = state.contents.files;
  if (!std::ranges::all_of(files,
                           [&](const auto& file) { return IsCountable(*file, state.snapshot); }))
    return {};
  PartitionStatistics whole;
  whole.count = state.EstimateRows();
  whole.count_type = CountType::COUNT_EXACT;
  // The writer of an added file may have rounded its bounds.
  const bool is_intact = std::ranges::none_of(files, [](const auto& file) {
    return file->delete_file || !file->inlined_deletions.empty() || file->data.mapping_id;
  });
  if (is_intact && !binding.at && !transaction.HasChanged(*binding.table)) {
    whole.partition_row_group = make_shared_ptr<ExactBounds>(transaction, std::move(state));
  }
  return {whole};
}

}  // namespace lochan::engine
