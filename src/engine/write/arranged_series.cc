#include "engine/write/arranged_series.h"

#include <deque>

#include "core/partitioning.h"
#include "engine/types/logical_type.h"
#include "engine/write/file_series.h"
#include "engine/write/row_sorter.h"

namespace lochan::engine {
namespace {

class EncodeTask final : public BaseExecutorTask {
 public:
  EncodeTask(TaskExecutor& owner, FileSeries& files) : BaseExecutorTask(owner), files_(files) {}
  void ExecuteTask() override { files_.Work(); }

 private:
  FileSeries& files_;
};

class ArrangedSeries final : public GroupWriter {
 public:
  ArrangedSeries(LakeTransaction& transaction, const Destination& destination,
                 const Columns& columns, Placement placement)
      : destination_(destination),
        columns_(columns),
        types_(ToLogicalTypes(columns)),
        placement_(std::move(placement)),
        sorter_(transaction, columns, placement_),
        files_(destination, columns),
        partition_(placement_.partition) {}

  void Add(RowBuffer group) override {
    const std::scoped_lock lock(mutex_);
    const int64_t first =
        std::exchange(row_count_, row_count_ + static_cast<int64_t>(group.count()));
    waiting_.emplace_back(first, std::move(group.rows));
  }

  void Work() override {
    for (std::unique_lock lock(mutex_); !waiting_.empty(); lock.lock()) {
      const auto [first, rows] = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      sorter_.Add(*rows, first);
    }
  }

  std::vector<NewFile> Finish() override {
    Work();
    TaskExecutor helpers(destination_.context);
    try {
      sorter_.Drain([&](DataChunk& rows) { Take(rows, helpers); });
      EndGroup(helpers);
    } catch (const std::exception& error) {
      helpers.PushError(ErrorData(error));
    }
    helpers.WorkOnTasks();
    return files_.Finish();
  }

 private:
  // The rows that are in another partition than the one before them, and the first.
  std::vector<idx_t> RunStarts(DataChunk& rows) const {
    std::set<idx_t> starts = {0};
    const idx_t count = rows.size() - 1;
    const SelectionVector shifted(1, STANDARD_VECTOR_SIZE);
    SelectionVector differing(STANDARD_VECTOR_SIZE);
    for (idx_t key = columns_.size(); count > 0 && key < rows.ColumnCount(); ++key) {
      Vector next(rows.data[key], shifted, count);
      const idx_t found =
          VectorOperations::DistinctFrom(rows.data[key], next, nullptr, count, &differing, nullptr);
      for (idx_t i = 0; i < found; ++i) starts.insert(differing.get_index(i) + 1);
    }
    return {starts.begin(), starts.end()};
  }

  void EnterPartitionOf(DataChunk& rows, idx_t row, TaskExecutor& helpers) {
    PartitionValues values;
    for (idx_t key = columns_.size(); key < rows.ColumnCount(); ++key) {
      const Value value = rows.GetValue(key, row);
      values.push_back(value.IsNull() ? std::nullopt : std::optional(value.ToString()));
    }
    if (values == values_) return;
    EndGroup(helpers);
    values_ = values;
    partition_ = PartitionWith(*placement_.table, std::move(values), destination_.options);
  }

  void Take(DataChunk& rows, TaskExecutor& helpers) {
    if (helpers.HasError()) helpers.ThrowError();
    std::vector<idx_t> starts = RunStarts(rows);
    starts.push_back(rows.size());
    for (size_t i = 0; i + 1 < starts.size(); ++i) {
      EnterPartitionOf(rows, starts[i], helpers);
      DataChunk run;
      run.InitializeEmpty(types_);
      for (size_t column = 0; column < columns_.size(); ++column)
        run.data[column].Reference(rows.data[column]);
      run.SetCardinality(rows);
      if (starts.size() > 2) run.Slice(starts[i], starts[i + 1] - starts[i]);
      if (!group_.rows) group_.rows = make_uniq<ColumnDataCollection>(destination_.context, types_);
      group_.facts.Add(columns_, run);
      group_.rows->Append(run);
      if (IsFullGroup(group_, destination_.options)) EndGroup(helpers);
    }
  }

  // Other threads encode while this one merges, but it lends a hand when they fall behind.
  void EndGroup(TaskExecutor& helpers) {
    if (!group_.rows) return;
    group_.partition = partition_;
    files_.Add(std::exchange(group_, {}));
    if (files_.waiting() > 1) return files_.Work();
    helpers.ScheduleTask(make_uniq<EncodeTask>(helpers, files_));
  }

  const Destination& destination_;
  const Columns& columns_;
  vector<LogicalType> types_;
  Placement placement_;
  RowSorter sorter_;
  FileSeries files_;

  std::mutex mutex_;
  std::deque<std::pair<int64_t, unique_ptr<ColumnDataCollection>>> waiting_;
  int64_t row_count_ = 0;

  // Only for Finish().
  RowBuffer group_;
  PartitionValues values_;
  Partition partition_;
};

}  // namespace

Placement PlacementOf(std::shared_ptr<const Table> table) {
  // Under a partitioning that we cannot compute, files are in no partition, which is always right.
  const bool can_partition =
      table->partitioning &&
      std::ranges::all_of(table->partitioning->keys, [&](const PartitionKey& key) {
        return key.transform != Transform::kUnknown &&
               std::ranges::count(table->columns, key.field, &Column::id) > 0;
      });
  const bool is_sorted = table->sorting.has_value();
  return {std::move(table), can_partition, is_sorted, {}};
}

Partition PartitionWith(const Table& table, PartitionValues values, const WriteOptions& options) {
  // Not every catalog can hold such text.
  const auto has_nul = [](const auto& value) {
    return value && value->find('\0') != std::string::npos;
  };
  if (std::ranges::any_of(values, has_nul)) return {};
  std::string folder = options.hive_folders ? PartitionFolder(PartitionNames(table), values) : "";
  return {table.partitioning->id, std::move(values), std::move(folder)};
}

std::unique_ptr<GroupWriter> MakeArrangedSeries(LakeTransaction& transaction,
                                                const Destination& destination,
                                                const Columns& columns, Placement placement) {
  return std::make_unique<ArrangedSeries>(transaction, destination, columns, std::move(placement));
}

}  // namespace lochan::engine
