#pragma once

#include <optional>
#include <vector>

#include "engine/scan/conform.h"
#include "engine/scan/source.h"

namespace lochan::engine {

// A data file that is ready for a scan: its reader gives the stored columns that the scan needs,
// of live rows only. Several threads may read it at once.
struct OpenFile {
  // Where one of the scan's columns comes from.
  struct Feed {
    std::optional<idx_t> stored;  // Its place in the reader's chunks, if the file has it.
    Value constant;               // What every row has, if the file does not.
    StoredField field;
    bool is_same_shape = false;
    bool is_filtered = false;  // By the reader.
  };

  OpenFile(ClientContext& context, const ScanSpec& spec, const FileEntry& file);

  const FileEntry& entry;
  shared_ptr<ParquetReader> reader;
  vector<LogicalType> stored_types;
  std::vector<Feed> feeds;        // One for each of the scan's columns.
  std::optional<idx_t> position;  // The place of the rows' positions, if they are read.

 private:
  idx_t Select(ColumnIndex column);
  std::optional<idx_t> SelectReserved(FieldId field);
  void SelectPositions();
  Feed PlanColumn(ClientContext& context, const ScanSpec& spec, idx_t place, const Column& column);
  void HideLaterRows(SnapshotId snapshot);
  void PushFilter(idx_t stored, unique_ptr<TableFilter> filter) const;
};

}  // namespace lochan::engine
