#include "engine/adopt/inspect_file.h"

#include "core/partitioning.h"
#include "engine/adopt/footer_stats.h"
#include "engine/errors.h"
#include "engine/files/hive_path.h"
#include "engine/scan/table_scan.h"
#include "engine/types/logical_type.h"
#include "engine/types/row_facts.h"
#include "engine/write/partition_keys.h"

namespace lochan::engine {

shared_ptr<ParquetReader> OpenForeignFile(ClientContext& context, const std::string& path) {
  try {
    return make_shared_ptr<ParquetReader>(context, OpenFileInfo(path), ParquetOptions());
  } catch (const std::exception& error) {
    const ExceptionType type = ErrorData(error).Type();
    if (type == ExceptionType::INTERRUPT || type == ExceptionType::OUT_OF_MEMORY ||
        type == ExceptionType::PERMISSION || type == ExceptionType::HTTP)
      throw;
    Fail(ErrorKind::kInvalid, "Cannot add \"{}\": {}. Name only whole, unencrypted Parquet files",
         path, MessageOf(error));
  }
}

namespace {

// One file, while its rows are checked against what is claimed of them.
class RowInspector {
 public:
  RowInspector(ClientContext& context, std::shared_ptr<const Table> table, NewFile& file)
      : context_(context), table_(std::move(table)), file_(file) {}

  void Run(const ColumnMatch& match, bool hive_partitioning) {
    if (table_->partitioning) CheckPartition(*table_->partitioning, hive_partitioning);
    for (const Column& column : table_->columns) {
      bool lacks_stats = false;
      ForEachField({column}, [&](const Column& field, const Column*) {
        // Without bounds, only a reading shows that each time is within the range of nanoseconds.
        lacks_stats |= HasExtraStats(field.type) ||
                       (field.type.id == TypeId::kTimestampNs &&
                        match.stored_leaves.contains(field.id) && !file_.stats[field.id].min);
      });
      if (lacks_stats) GatherStats(column);
      if (!column.nullable) CheckNotNull(column);
    }
  }

 private:
  void Read(const Column& column, const std::function<void(DataChunk&)>& take) {
    TableState state{.table = table_};
    state.contents.files = {std::make_shared<const FileEntry>(FileEntry{file_.data, {}, {}})};
    const auto place = std::ranges::find(table_->columns, column.id, &Column::id);
    ReadAll(context_,
            MakeScanSpec(std::move(state), {ColumnIndex(place - table_->columns.begin())}), take);
  }

  void GatherStats(const Column& column) {
    const Columns columns = {column};
    RowFacts facts;
    Read(column, [&](DataChunk& rows) { facts.Add(columns, rows); });
    for (auto& [field, stats] : facts.Stats(columns)) {
      const Type type = FindField(columns, field)->type;
      if (HasExtraStats(type)) file_.stats[field] = std::move(stats);
    }
  }

  void CheckNotNull(const Column& column) {
    const auto known = file_.stats.find(column.id);
    if (known != file_.stats.end() && known->second.null_count == 0) return;
    Read(column, [&](DataChunk& rows) {
      if (!VectorOperations::HasNull(rows.data[0], rows.size())) return;
      Fail(ErrorKind::kInvalid,
           "NOT NULL constraint failed: {}.{} would be NULL in rows of \"{}\". Drop the "
           "constraint, or INSERT the other rows",
           table_->name, column.name, file_.data.path.text);
    });
  }

  [[noreturn]] void RefusePartition(std::string_view why) const {
    Fail(ErrorKind::kInvalid,
         "File \"{}\" contains an invalid partition value for the table configuration: {}. Move it "
         "to the folders of its partition, or INSERT its rows",
         file_.data.path.text, why);
  }

  // Scans skip a file by its partition values, so they must hold for every row.
  void CheckPartition(const Partitioning& partitioning, bool hive_partitioning) {
    const std::string& path = file_.data.path.text;
    const std::vector<std::string> names = PartitionNames(*table_);
    file_.data.partition_id = partitioning.id;
    for (size_t i = 0; const PartitionKey& key : partitioning.keys) {
      const std::string& name = names[i++];
      if (!hive_partitioning) RefusePartition("hive_partitioning is off");
      const auto folder = FindHiveFolder(path, name);
      if (!folder) RefusePartition(std::format("its path has no folder {}=…", name));
      if (key.transform == Transform::kUnknown ||
          std::ranges::count(table_->columns, key.field, &Column::id) == 0) {
        Fail(ErrorKind::kUnsupported,
             "Lochan cannot compute the partition key {} of \"{}\". Give the table another "
             "partitioning",
             name, table_->name);
      }
      const Value value = HiveValue(path, *folder, PartitionKeyType(*table_, key));
      if (!HoldsForEveryRow(key, value))
        RefusePartition(std::format("not all of its rows belong in {}={}", name, folder->text));
      file_.data.partition_values.push_back(value.IsNull() ? std::nullopt
                                                           : std::optional(value.ToString()));
    }
  }

  bool HoldsForEveryRow(const PartitionKey& key, const Value& value) {
    const Column& column = *FindField(table_->columns, key.field);
    // Its writer took these in a zone of its own, and scans do not rely on them.
    if (IsDatePart(key.transform) && column.type.id == TypeId::kTimestampTz) return true;
    bool holds = true;
    Read(column, [&](DataChunk& rows) {
      Vector keys(value.type(), rows.size());
      ComputePartitionKey(key, rows.data[0], keys, rows.size());
      Vector claimed(value);
      SelectionVector differing(rows.size());
      holds &= VectorOperations::DistinctFrom(keys, claimed, nullptr, rows.size(), &differing,
                                              nullptr) == 0;
    });
    return holds;
  }

  ClientContext& context_;
  std::shared_ptr<const Table> table_;
  NewFile& file_;
};

}  // namespace

NewFile InspectFile(ClientContext& context, const std::shared_ptr<const Table>& table,
                    const std::string& path, const MatchOptions& options) {
  const auto reader = OpenForeignFile(context, path);
  const ColumnMatch match = MatchColumns(*table, *reader, options);
  NewFile file{.stats = FooterStats(*table, *reader, match), .is_borrowed = true};
  file.data.path = {path, /*is_relative=*/false};
  file.data.record_count = static_cast<int64_t>(reader->NumRows());
  file.data.size_bytes = static_cast<int64_t>(reader->GetHandle().GetFileSize());
  file.data.footer_bytes = static_cast<int64_t>(reader->metadata->footer_size);
  file.data.mapping = std::make_shared<const NameMapping>(match.mapping);
  if (file.data.record_count > 0)
    RowInspector(context, table, file).Run(match, options.hive_partitioning);
  return file;
}

}  // namespace lochan::engine
