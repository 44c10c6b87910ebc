#include "engine/write/table_sinks.h"

#include "catalog/layout.h"
#include "engine/types/logical_type.h"
#include "engine/write/arranged_series.h"

namespace lochan::engine {

TableSinks::TableSinks(LakeTransaction& transaction, std::shared_ptr<const Table> table,
                       int64_t inline_limit, bool takes_row_ids)
    : transaction_(transaction) {
  const Destination destination = transaction.DestinationOf(*table, transaction.client());
  const bool sorts = destination.options.sort_on_insert;
  const RowSink::Inlining inlining{
      CanInline(transaction.catalog().lake().backend(), table->columns) ? inline_limit : 0, sorts};
  Columns columns = table->columns;
  Placement placement = PlacementOf(std::move(table));
  // Where small writes are inlined, the option spares only those, as the DuckLake manual has it.
  placement.by_sort_keys &= sorts || inline_limit > 0;
  fresh_ = std::make_unique<RowSink>(transaction, destination, columns, placement, inlining);
  if (!takes_row_ids) return;
  columns.push_back(RowIdColumn());
  kept_ = std::make_unique<RowSink>(transaction, destination, std::move(columns),
                                    std::move(placement), inlining);
}

void TableSinks::Append(Feeds& feeds, DataChunk& rows, Vector& row_ids) {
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
    Append(feeds, rows);
  }
  kept_->Append(feeds.kept, with_ids, feeds.place);
}

void TableSinks::HandOver(Feeds& feeds) {
  if (kept_) kept_->HandOver(feeds.kept, feeds.place);
  fresh_->HandOver(feeds.fresh, feeds.place);
}

void TableSinks::Finish() {
  if (kept_) stored_.push_back(kept_->Finish());
  stored_.push_back(fresh_->Finish());
}

void TableSinks::AddTo(TableChanges& changes) {
  for (RowSink::Stored& stored : stored_) AddStored(transaction_, std::move(stored), changes);
}

}  // namespace lochan::engine
