#include "engine/search/corpus.h"

#include "engine/attach/transaction.h"
#include "engine/scan/file_cursor.h"
#include "engine/scan/table_scan.h"
#include "search/tokens.h"

namespace lochan::engine {
namespace {

// So that a file that spans snapshots gives all its rows.
TableState Timeless(TableState table) {
  table.snapshot = {INT64_MAX};
  return table;
}

class TableColumn final : public StoredColumn {
 public:
  TableColumn(ClientContext& context, TableState table, size_t place, const DataFile& file)
      : context_(context),
        entry_{file},
        spec_(MakeScanSpec(Timeless(std::move(table)), {ColumnIndex(place)})),
        file_(std::make_shared<OpenFile>(context, spec_, entry_)) {}

  ParquetReader& reader() override { return *file_->reader; }

  void ReadGroup(int64_t first_row, const std::function<void(Vector&, idx_t)>& take) override {
    const auto cursor = ReadFile(context_, spec_, file_, 0, first_row, first_row + 1);
    DataChunk rows;
    for (rows.Initialize(context_, spec_.types); cursor->Next(rows); rows.Reset())
      take(rows.data[0], rows.size());
  }

 private:
  ClientContext& context_;
  FileEntry entry_;
  ScanSpec spec_;
  std::shared_ptr<const OpenFile> file_;
};

Predicate PredicateOf(const Table& table, const std::optional<TimeRange>& range) {
  const Column* column = range ? FindField(table.columns, range->column) : nullptr;
  if (!range || column == nullptr || !IsOfTimes(*column)) return {};
  Predicate within;
  const auto add = [&](Predicate::Kind kind, const std::optional<Instant>& time) {
    if (!time) return;
    within.operands.push_back(
        Predicate::On(column->id, kind, Int128{time->time_since_epoch().count()} * 1000));
  };
  add(Predicate::Kind::kGreaterOrEqual, range->since);
  add(Predicate::Kind::kLess, range->until);
  return within;
}

}  // namespace

IndexableFile IndexableFileOf(const DataFile& file) {
  // Not by its folder, so that it outlasts a move.
  return {file.id,
          search::HashOfKey(std::format("{}/{}/{}", FileNameOf(file.path.text), file.size_bytes,
                                        file.record_count)),
          file.size_bytes};
}

TypeId FormOfValues(const Column& column) {
  const TypeId id = column.type.id;
  if (id == TypeId::kJson) return TypeId::kVarchar;
  const bool is_integer = CanIndex(column.type, IndexKind::kKey) && id != TypeId::kVarchar &&
                          id != TypeId::kBlob && id != TypeId::kUuid;
  return is_integer ? TypeId::kInt64 : id;
}

uint64_t SaltOf(const Column& column) {
  return search::HashOfKey(ToString(Type{FormOfValues(column)}) +
                           (column.initial_default ? "=" + *column.initial_default : ""));
}

std::unique_ptr<StoredColumn> OpenColumn(ClientContext& context, TableState table, size_t place,
                                         const DataFile& file) {
  return std::make_unique<TableColumn>(context, std::move(table), place, file);
}

FileEntries FilesWithin(LakeTransaction& transaction, const std::shared_ptr<const Table>& table,
                        std::span<const std::optional<TimeRange>> ranges) {
  Predicate within;
  for (const auto& range : ranges) within.operands.push_back(PredicateOf(*table, range));
  FileEntries files =
      transaction.Prune(transaction.ReadMatching(table, std::nullopt, within), within);
  std::erase_if(files, [](const auto& file) { return file->data.id.IsProvisional(); });
  std::ranges::sort(files, {}, [](const auto& file) { return file->data.id; });
  return files;
}

Corpus CorpusOf(ClientContext& context, const std::shared_ptr<const Table>& table,
                const IndexDefinition& index, FileEntries files) {
  Corpus corpus{{table->id, index.column, index.kind}, index.is_exact, table->folder};
  const size_t place =
      std::ranges::find(table->columns, index.column, &Column::id) - table->columns.begin();
  const uint64_t salt = SaltOf(table->columns.at(place));
  for (const auto& file : files)
    corpus.files.emplace_back(IndexableFileOf(file->data)).fingerprint ^= salt;
  corpus.open = [&context, table, place, files = std::move(files)](size_t file) {
    return OpenColumn(context, {table}, place, files[file]->data);
  };
  return corpus;
}

}  // namespace lochan::engine
