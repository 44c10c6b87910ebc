#include "engine/write/reshape.h"

#include "engine/scan/table_scan.h"
#include "engine/scan/virtual_columns.h"
#include "engine/write/table_sinks.h"

namespace lochan::engine {

void ReshapePendingRows(LakeTransaction& transaction, const std::shared_ptr<const Table>& altered) {
  TableState pending{.table = altered};
  transaction.Change(*altered, [&](TableChanges& changes) {
    pending.contents.inlined = changes.new_inlined;
    // They speak of columns that may be gone, or of another type.
    if (!changes.searches.empty()) changes.searches = {Predicate()};
  });
  if (pending.contents.inlined.empty()) return;

  TableSinks sinks(transaction, altered, pending.EstimateRows(), /*takes_row_ids=*/true);
  TableSinks::Feeds feeds;
  ReadAll(transaction.client(),
          MakeScanSpec(std::move(pending), AllColumns(*altered, {kRowIdColumn})),
          [&](DataChunk& scanned) {
            DataChunk rows;
            rows.InitializeEmpty(scanned.GetTypes());
            rows.Reference(scanned);
            rows.data.pop_back();
            sinks.Append(feeds, rows, scanned.data.back());
          });
  sinks.HandOver(feeds);
  sinks.Finish();
  transaction.Change(*altered, [&](TableChanges& changes) {
    changes.new_inlined.clear();
    changes.new_inlined_stats.clear();
    sinks.AddTo(changes);
  });
}

}  // namespace lochan::engine
