#include "engine/search/folder_scans.h"

#include "duckdb/common/multi_file/multi_file_states.hpp"
#include "duckdb/optimizer/optimizer_extension.hpp"
#include "duckdb/planner/operator/logical_filter.hpp"
#include "engine/errors.h"
#include "engine/scan/expression_predicate.h"
#include "engine/search/folders.h"
#include "engine/search/narrowing.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

struct FolderNarrowing {
  std::map<std::string, std::vector<RowRange>> by_path;
  decltype(Narrowing::account) account;
  table_function_to_string_t describe = nullptr;  // DuckDB's own.
};

class NarrowedParquetReader final : public ParquetReader {
 public:
  NarrowedParquetReader(ClientContext& context, const ParquetReader& whole,
                        std::vector<RowRange> wanted)
      : ParquetReader(context, whole.file, whole.parquet_options, whole.metadata),
        wanted_(std::move(wanted)) {
    file_list_idx = whole.file_list_idx;
  }

  // Each call deals out the next group, under the scan's lock.
  bool TryInitializeScan(ClientContext& context, GlobalTableFunctionState& shared,
                         LocalTableFunctionState& own) override {
    while (ParquetReader::TryInitializeScan(context, shared, own)) {
      const int64_t first = row_;
      row_ += GetFileMetadata()->row_groups.at(group_++).num_rows;
      if (std::ranges::binary_search(wanted_, RowRange{first, row_})) return true;
    }
    return false;
  }

 private:
  std::vector<RowRange> wanted_;
  size_t group_ = 0;
  int64_t row_ = 0;
};

class NarrowedFilesReader final : public MultiFileReader {
 public:
  NarrowedFilesReader(const MultiFileReader& plain,
                      std::shared_ptr<const FolderNarrowing> narrowing)
      : MultiFileReader(plain), narrowing_(std::move(narrowing)) {}

  const FolderNarrowing& narrowing() const { return *narrowing_; }
  unique_ptr<MultiFileReader> Copy() const override {
    return make_uniq<NarrowedFilesReader>(*this, narrowing_);
  }

  ReaderInitializeType InitializeReader(MultiFileReaderData& file, const MultiFileBindData& bound,
                                        const vector<MultiFileColumnDefinition>& columns,
                                        const vector<ColumnIndex>& column_ids,
                                        optional_ptr<TableFilterSet> filters,
                                        ClientContext& context,
                                        MultiFileGlobalState& state) override {
    const auto found = narrowing_->by_path.find(file.reader->GetFileName());
    if (found != narrowing_->by_path.end()) {
      if (found->second.empty()) return ReaderInitializeType::SKIP_READING_FILE;
      file.reader = make_shared_ptr<NarrowedParquetReader>(
          context, file.reader->Cast<ParquetReader>(), found->second);
    }
    return MultiFileReader::InitializeReader(file, bound, columns, column_ids, filters, context,
                                             state);
  }

 private:
  std::shared_ptr<const FolderNarrowing> narrowing_;
};

// Only a column that comes from the files by its name has the id of that name. The scan's own
// names may be aliases.
Table ShapeOfScan(const LogicalGet& get, const MultiFileBindData& bound) {
  Table shape;
  for (idx_t i = 0; i < bound.columns.size(); ++i) {
    const std::string& name = bound.columns[i].name;
    Column& column = shape.columns.emplace_back(FieldId{-1}, name, Type{TypeId::kVariant});
    const auto& from_paths = bound.reader_bind.hive_partitioning_indexes;
    const LogicalType& type = get.returned_types[i];
    const bool is_plain = type.InternalType() == PhysicalType::VARCHAR || type.IsIntegral() ||
                          type == LogicalType::UUID;
    if (!is_plain || name == "file_row_number" ||
        bound.reader_bind.filename_idx == optional_idx(i) ||
        std::ranges::count(from_paths, i, &HivePartitioningIndex::index) > 0)
      continue;
    FieldId unused;
    column = MakeColumn(name, type, unused);
    column.id = FolderIndex::IdOfColumn(column.name);
  }
  return shape;
}

Predicate PredicateOfScan(ClientContext& context, const LogicalGet& get,
                          const LogicalOperator* above, const Table& shape) {
  Predicate all;
  const auto& read = get.GetColumnIds();
  for (const auto& [column, filter] : get.table_filters.filters) {
    const auto place = std::ranges::find(read, column, &ColumnIndex::GetPrimaryIndex);
    if (place == read.end() || column >= shape.columns.size() || shape.columns[column].id.value < 0)
      continue;
    const BoundColumnRefExpression reference(get.returned_types[column],
                                             ColumnBinding(get.table_index, place - read.begin()));
    all.operands.push_back(ToPredicate(context, *filter->ToExpression(reference), get, shape));
  }
  if (above == nullptr || above->type != LogicalOperatorType::LOGICAL_FILTER) return all;
  for (const auto& filter : above->expressions)
    all.operands.push_back(ToPredicate(context, *filter, get, shape));
  return all;
}

void NarrowByLake(ClientContext& context, Lake& lake, const Table& shape,
                  const Predicate& predicate, MultiFileList& list, FolderNarrowing& narrowing) {
  std::map<std::pair<ObjectId, std::string>, std::vector<IndexDefinition>> by_folder;
  for (const FolderIndex& index : LoadFolderIndexesBriefly(context, lake)) {
    const Column* column = FindField(shape.columns, index.subject().column);
    if (column != nullptr && FormOfValues(*column) == FormOfValues({.type = index.type}))
      by_folder[{index.subject().table, index.folder}].push_back(index.definition());
  }
  OutsideFiles outside(context);
  for (const auto& [place, indexes] : by_folder) {
    std::vector<OpenFileInfo> files = list.GetAllFiles();
    std::erase_if(files, [&, &folder = place.second](const OpenFileInfo& file) {
      return !outside.Locate(file.path).starts_with(folder);
    });
    if (files.empty()) continue;
    const auto describe = [&] {
      std::vector<IndexableFile> described;
      described.reserve(files.size());
      for (const OpenFileInfo& file : files) described.push_back(outside.Describe(file));
      return described;
    };
    Narrowing found =
        Narrow(context, lake, {place.first, shape.columns, indexes, describe}, predicate);
    for (size_t i = 0; auto& groups : found.groups) {
      if (groups) narrowing.by_path[files[i].path] = *std::move(groups);
      ++i;
    }
    narrowing.account = std::move(found.account);
  }
}

InsertionOrderPreservingMap<string> DescribeNarrowedScan(TableFunctionToStringInput& input) {
  const auto& reader = *input.bind_data->Cast<MultiFileBindData>().multi_file_reader;
  const FolderNarrowing& narrowing = dynamic_cast<const NarrowedFilesReader&>(reader).narrowing();
  InsertionOrderPreservingMap<string> lines;
  lines["Function"] = StringUtil::Upper(input.table_function.name);
  if (narrowing.describe != nullptr) lines = narrowing.describe(input);
  for (const auto& [name, text] : narrowing.account) lines[name] = text;
  return lines;
}

void NarrowScan(ClientContext& context, LogicalGet& get, const LogicalOperator* above) {
  auto* bound = dynamic_cast<MultiFileBindData*>(get.bind_data.get());
  if (bound == nullptr || !bound->reader_bind.schema.empty() || !bound->multi_file_reader) return;
  const MultiFileReader& plain = *bound->multi_file_reader;
  const Table shape = ShapeOfScan(get, *bound);
  const Predicate predicate = PredicateOfScan(context, get, above, shape);
  if (typeid(plain) != typeid(MultiFileReader) || !HasNeedle(predicate)) return;
  auto narrowing = std::make_shared<FolderNarrowing>();
  ForEachAttachedLake(context, [&](Lake& lake) {
    NarrowByLake(context, lake, shape, predicate, *bound->file_list, *narrowing);
  });
  if (narrowing->account.empty()) return;
  // A file that is left out is not even opened, but moves the numbers of the others.
  if (std::ranges::count(get.GetColumnIds(), MultiFileReader::COLUMN_IDENTIFIER_FILE_INDEX,
                         &ColumnIndex::GetPrimaryIndex) == 0) {
    vector<OpenFileInfo> files = bound->file_list->GetAllFiles();
    std::erase_if(files, [&](const OpenFileInfo& file) {
      const auto found = narrowing->by_path.find(file.path);
      return found != narrowing->by_path.end() && found->second.empty();
    });
    bound->file_list = make_shared_ptr<SimpleMultiFileList>(std::move(files));
    MultiFileReader::PruneReaders(*bound, *bound->file_list);
  }
  narrowing->describe = std::exchange(get.function.to_string, DescribeNarrowedScan);
  bound->multi_file_reader = make_uniq<NarrowedFilesReader>(plain, std::move(narrowing));
}

void NarrowScansIn(ClientContext& context, LogicalOperator& plan, const LogicalOperator* above) {
  for (const auto& child : plan.children) NarrowScansIn(context, *child, &plan);
  if (plan.type != LogicalOperatorType::LOGICAL_GET) return;
  auto& get = plan.Cast<LogicalGet>();
  if (get.function.name != "read_parquet" && get.function.name != "parquet_scan") return;
  try {
    NarrowScan(context, get, above);
  } catch (const std::exception& error) {
    if (context.interrupted) throw InterruptException();
    DUCKDB_LOG_WARNING(context, "Lochan could not look for an index: " + MessageOf(error));
  }
}

}  // namespace

void RegisterFolderScans(DBConfig& config) {
  OptimizerExtension extension;
  // DuckDB plans such a scan anew each time that it runs.
  extension.optimize_function = [](OptimizerExtensionInput& input,
                                   unique_ptr<LogicalOperator>& plan) {
    NarrowScansIn(input.context, *plan, nullptr);
  };
  OptimizerExtension::Register(config, std::move(extension));
}

}  // namespace lochan::engine
