#include "engine/upkeep/copy_rows.h"

#include "engine/scan/table_scan.h"
#include "engine/scan/virtual_columns.h"
#include "engine/types/logical_type.h"
#include "engine/write/row_sink.h"

namespace lochan::engine {

std::vector<NewFile> CopyRows(LakeTransaction& transaction, TableState source,
                              const Destination& destination, Placement placement, Dating dating) {
  Columns columns = source.table->columns;
  columns.push_back(RowIdColumn());
  vector<ColumnIndex> read = AllColumns(*source.table, {kRowIdColumn});
  if (dating == Dating::kKeepDates) {
    columns.push_back(SnapshotIdColumn());
    read.emplace_back(kSnapshotColumn);
  }
  Destination single = destination;
  single.options.per_thread = false;
  RowSink sink(transaction, std::move(single), std::move(columns), std::move(placement), {});
  RowSink::Feed feed;
  ReadAll(transaction.client(), MakeScanSpec(std::move(source), std::move(read)),
          [&](DataChunk& rows) { sink.Append(feed, rows, {}); });
  sink.HandOver(feed, {});
  std::vector<NewFile> files = sink.Finish().files;
  for (NewFile& file : files) {
    file.data.id = transaction.NewFileId();
    file.is_rewrite = dating == Dating::kStartAnew;
  }
  return files;
}

}  // namespace lochan::engine
