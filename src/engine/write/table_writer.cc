#include "engine/write/table_writer.h"

#include "catalog/layout.h"
#include "engine/ddl/edits.h"
#include "engine/scan/table_scan.h"
#include "engine/scan/virtual_columns.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {

TableWriter::TableWriter(ClientContext& context, const WritePlan& plan,
                         const vector<LogicalType>& result_types)
    : context_(context),
      plan_(plan),
      transaction_(LakeTransaction::Of(context, *plan.catalog)),
      table_(plan.table),
      returned_(context, result_types) {
  if (plan.new_table) {
    table_ = std::make_shared<const Table>(
        DefineTable(transaction_, plan.new_table->schema.name, plan.new_table->Base()));
  }
  const Backend& backend = transaction_.catalog().lake().backend();
  const RowSink::Inlining inlining{
      &backend, CanInline(backend, table_->columns) ? transaction_.InlineLimit(*table_) : 0};
  const Destination destination = transaction_.DestinationOf(*table_, context);
  fresh_ = std::make_unique<RowSink>(destination, table_->columns, inlining);
  if (plan.address.empty()) return;
  Columns with_row_ids = table_->columns;
  with_row_ids.push_back(RowIdColumn());
  updated_ = std::make_unique<RowSink>(destination, std::move(with_row_ids), inlining);
}

void TableWriter::Return(DataChunk& rows, const char* action) {
  DataChunk result;
  result.InitializeEmpty(returned_.Types());
  for (size_t i = 0; i < table_->columns.size(); ++i) result.data[i].Reference(rows.data[i]);
  if (plan_.returns_action) result.data.back().Reference(Value(action));
  result.SetCardinality(rows);
  const std::scoped_lock lock(returned_mutex_);
  returned_.Append(result);
}

void TableWriter::Accept(DataChunk& rows, const char* action) {
  for (size_t i = 0; i < table_->columns.size(); ++i) {
    if (!table_->columns[i].nullable && VectorOperations::HasNull(rows.data[i], rows.size())) {
      throw ConstraintException("NOT NULL constraint failed: %s.%s", table_->name,
                                table_->columns[i].name);
    }
  }
  changed_rows_ += static_cast<int64_t>(rows.size());
  if (plan_.returns_rows) Return(rows, action);
}

void TableWriter::Delete(DataChunk& claimed_input) {
  changed_rows_ += static_cast<int64_t>(claimed_input.size());
  if (plan_.returns_rows) deleted_.Mark(claimed_input, plan_.address);
}

void TableWriter::Insert(Feeds& feeds, DataChunk& rows) {
  Accept(rows, "INSERT");
  fresh_->Append(feeds.fresh, rows, feeds.place);
}

void TableWriter::Update(Feeds& feeds, DataChunk& rows, Vector& row_ids) {
  Accept(rows, "UPDATE");
  // A provisional id means nothing after the commit, so it must not reach a file.
  SelectionVector committed(rows.size());
  SelectionVector provisional(rows.size());
  idx_t committed_count = 0;
  for (idx_t i = 0; i < rows.size(); ++i) {
    if (FlatVector::GetData<int64_t>(row_ids)[i] < kFirstProvisionalId) {
      committed.set_index(committed_count++, i);
    } else {
      provisional.set_index(i - committed_count, i);
    }
  }
  DataChunk with_ids;
  with_ids.InitializeEmpty(rows.GetTypes());
  with_ids.Reference(rows);
  with_ids.data.emplace_back(row_ids);
  if (committed_count < rows.size()) {
    with_ids.Slice(committed, committed_count);
    rows.Slice(provisional, rows.size() - committed_count);
    fresh_->Append(feeds.fresh, rows, feeds.place);
  }
  updated_->Append(feeds.updated, with_ids, feeds.place);
}

void TableWriter::HandOver(Feeds& feeds) {
  if (updated_) updated_->HandOver(feeds.updated, feeds.place);
  fresh_->HandOver(feeds.fresh, feeds.place);
}

// DuckDB gives a DELETE only the rows' addresses, so we read the files that they lie in again.
void TableWriter::ReturnDeletedRows() {
  TableState state = transaction_.Read(table_);
  FileEntries files = state.contents.files;
  std::erase_if(files, [&](const auto& file) { return !deleted_.HasRowsOf(file->data.id); });
  vector<ColumnIndex> columns;
  std::vector<idx_t> address;
  for (size_t i = 0; i < table_->columns.size(); ++i) columns.emplace_back(i);
  for (column_t column : kRowAddress) {
    address.push_back(columns.size());
    columns.emplace_back(column);
  }
  TableScan scan(MakeScanSpec(std::move(state), std::move(columns)), files);
  TableScan::Reader reader;
  DataChunk rows;
  rows.Initialize(context_, scan.spec().types);
  while (scan.Next(context_, reader, rows)) {
    deleted_.KeepMarked(rows, address);
    Return(rows, "DELETE");
  }
}

void TableWriter::Finish() {
  RowSink::Stored updated = updated_ ? updated_->Finish() : RowSink::Stored();
  RowSink::Stored fresh = fresh_->Finish();
  if (plan_.returns_rows &&
      std::ranges::count(plan_.actions, MergeActionType::MERGE_DELETE, &RowAction::type) > 0)
    ReturnDeletedRows();
  if (plan_.new_table && !AddTable(transaction_, *table_, plan_.new_table->Base().on_conflict))
    return;
  transaction_.Change(*table_, [&](TableChanges& changes) {
    // An updated row keeps its id, so its old version goes before the new one comes.
    claimed_.DeleteFrom(changes, [&]() -> const TableContents& {
      return *transaction_.CommittedContents(*table_);
    });
    const auto new_file_id = [&] { return transaction_.NewFileId(); };
    AddStored(std::move(updated), changes, new_file_id);
    AddStored(std::move(fresh), changes, new_file_id);
  });
}

}  // namespace lochan::engine
