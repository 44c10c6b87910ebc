#include "engine/delta/export_files.h"

#include "catalog/own/folder_indexes.h"
#include "engine/adopt/footer_stats.h"
#include "engine/errors.h"
#include "engine/files/parquet_input.h"
#include "engine/files/whole_files.h"
#include "engine/scan/field_ids.h"
#include "engine/scan/table_scan.h"
#include "engine/types/logical_type.h"
#include "engine/write/file_series.h"

namespace lochan::engine {
namespace {

std::string DescribeLiveRows(const TableState& state, const FileEntry& file) {
  const auto through = [&](const StoredFile& stored) {
    return std::min(stored.partial_max.value_or(SnapshotId()), state.snapshot).value;
  };
  std::string text = std::format("{} {} {}", file.data.id.value, FileNameOf(file.data.path.text),
                                 through(file.data));
  if (file.delete_file)
    text +=
        std::format(" {} {}", FileNameOf(file.delete_file->path.text), through(*file.delete_file));
  for (const Deletion& row : file.inlined_deletions) {
    if (row.snapshot <= state.snapshot) text += std::format(" {}", row.position);
  }
  return text;
}

// Not by their ids, which a catalog that was put back from a copy gives to other rows.
std::string DescribeValues(ClientContext& context, const TableState& state) {
  std::string text;
  ReadAll(context, MakeScanSpec(state, AllColumns(*state.table, {})), [&](DataChunk& rows) {
    for (idx_t row = 0; row < rows.size(); ++row) {
      for (const Vector& column : rows.data) text += column.GetValue(row).ToSQLString() + ",";
    }
    text = std::to_string(IdOfText(text)) + ";";
  });
  return text;
}

// DuckDB reads times of any unit as microseconds, but other readers do not.
bool HasOnlyMicroseconds(const ParquetColumnSchema& stored) {
  const LogicalTypeId type = stored.type.id();
  if (type == LogicalTypeId::TIMESTAMP || type == LogicalTypeId::TIMESTAMP_TZ)
    return stored.type_info == ParquetExtraTypeInfo::UNIT_MICROS;
  return std::ranges::all_of(stored.children, HasOnlyMicroseconds);
}

std::optional<NewFile> TryToLinkPart(const Destination& destination, const Columns& columns,
                                     const TableState& part) {
  if (part.contents.files.empty()) return std::nullopt;
  const FileEntry& entry = *part.contents.files[0];
  if (entry.delete_file || !entry.inlined_deletions.empty() || entry.data.encryption_key ||
      entry.data.partial_max > part.snapshot)
    return std::nullopt;
  const auto reader = OpenParquet(destination.context, *part.table, entry.data);
  ProvideFieldIds(*part.table, entry.data, *reader);
  ColumnMatch match;
  for (const Column& column : columns) {
    const auto place = FindColumn(*reader, column.id);
    if (!place) {
      const bool has_namesake = std::ranges::any_of(reader->columns, [&](const auto& stored) {
        return StringUtil::CIEquals(stored.name, column.name);
      });
      if (has_namesake || column.initial_default ||
          ValueFromPath(entry.data, reader->GetFileName(), column))
        return std::nullopt;
      match.constants.emplace(column.id, ToLogicalType(column));
      continue;
    }
    const ParquetColumnSchema& stored = reader->root_schema->children.at(*place);
    if (stored.name != column.name || !HasOnlyMicroseconds(stored) ||
        !IsSameShape(StoredFieldOf(reader->columns[*place]), column))
      return std::nullopt;
    match.stored_leaves[column.id] = &stored;
  }
  NewFile file{entry.data, FooterStats({.columns = columns}, *reader, match)};
  file.data.path = DataFilePath(NewUuid(destination.files.environment()));
  LinkWholeFile(destination.context, destination.files, reader->GetFileName(),
                file.data.path.Under(destination.folder), /*ending=*/{});
  return file;
}

std::vector<NewFile> WritePart(const Destination& destination, const Columns& columns,
                               const TableState& part) {
  ClientContext& context = destination.context;
  const vector<LogicalType> types = ToLogicalTypes(columns);
  FileSeries series(destination, columns);
  RowBuffer buffer;
  const auto hand_over = [&] {
    series.Add(std::exchange(buffer, {}));
    series.Work();
  };
  ReadAll(context, MakeScanSpec(part, AllColumns(*part.table, {})), [&](DataChunk& rows) {
    DataChunk cast;
    cast.Initialize(context, types);
    for (size_t i = 0; i < types.size(); ++i) {
      std::string failure;
      if (VectorOperations::DefaultTryCast(rows.data[i], cast.data[i], rows.size(), &failure))
        continue;
      Fail(ErrorKind::kUnsupported, "Column \"{}\" has a value that Delta cannot hold: {}",
           columns[i].name, failure);
    }
    cast.SetCardinality(rows);
    if (!buffer.rows) buffer.rows = make_uniq<ColumnDataCollection>(context, types);
    buffer.facts.Add(columns, cast);
    buffer.rows->Append(cast);
    if (IsFullGroup(buffer, destination.options)) hand_over();
  });
  if (buffer.rows) hand_over();
  return series.Finish();
}

}  // namespace

std::vector<ExportPart> CutIntoParts(ClientContext& context, const TableState& whole) {
  std::string layout = whole.table->uuid;
  ForEachField(whole.table->columns, [&](const Column& field, const Column*) {
    layout += std::format("\n{} {} {} {}", field.id.value, ToString(field.type), field.name,
                          field.initial_default ? "=" + *field.initial_default : "");
  });
  const int64_t layout_id = IdOfText(layout);
  std::vector<ExportPart> parts;
  const auto add = [&](TableContents contents, const std::string& rows) {
    parts.push_back({{whole.table, whole.snapshot, std::move(contents)},
                     std::format("{:015x}{:015x}", layout_id, IdOfText(rows))});
  };
  for (const auto& file : whole.contents.files) add({{file}}, DescribeLiveRows(whole, *file));
  if (whole.contents.inlined.empty()) return parts;
  const TableState inlined{whole.table, whole.snapshot, {{}, whole.contents.inlined}};
  add(inlined.contents, DescribeValues(context, inlined));
  return parts;
}

ExportedPart ExportPartTo(const Destination& destination, const Columns& columns,
                          const TableState& part) {
  if (auto link = TryToLinkPart(destination, columns, part)) return {{*std::move(link)}, true};
  return {WritePart(destination, columns, part)};
}

}  // namespace lochan::engine
