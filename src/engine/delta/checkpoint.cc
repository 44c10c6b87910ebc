#include "engine/delta/checkpoint.h"

#include "core/json_writing.h"
#include "engine/errors.h"
#include "engine/files/parquet_input.h"

namespace lochan::engine {
namespace {

// A flat vector's values as JSON.
class ActionWriter {
 public:
  explicit ActionWriter(std::string& out) : out_(out) {}

  void Append(Vector& values, idx_t row) {
    if (FlatVector::IsNull(values, row)) {
      out_ += "null";
      return;
    }
    switch (values.GetType().id()) {
      case LogicalTypeId::STRUCT:
        return AppendFields(StructType::GetChildTypes(values.GetType()), values, row);
      case LogicalTypeId::LIST:
      case LogicalTypeId::MAP:
        return AppendItems(values, FlatVector::GetData<list_entry_t>(values)[row]);
      case LogicalTypeId::VARCHAR: {
        const string_t& text = FlatVector::GetData<string_t>(values)[row];
        return AppendJsonString({text.GetData(), text.GetSize()}, out_);
      }
      case LogicalTypeId::BIGINT:
        return AppendJsonNumber(FlatVector::GetData<int64_t>(values)[row], out_);
      case LogicalTypeId::INTEGER:
        return AppendJsonNumber(int64_t{FlatVector::GetData<int32_t>(values)[row]}, out_);
      default:
        return AppendJsonString(values.GetValue(row).ToString(), out_);
    }
  }

 private:
  void AppendFields(const child_list_t<LogicalType>& types, Vector& values, idx_t row) {
    out_ += '{';
    bool has_stats = false;
    for (size_t place = 0; place < types.size(); ++place) {
      const std::string& name = types[place].first;
      Vector& field = *StructVector::GetEntries(values)[place];
      // These say again what their namesakes say.
      if (FlatVector::IsNull(field, row) || name == "partitionValues_parsed" ||
          (has_stats && name == "stats_parsed"))
        continue;
      has_stats |= name == "stats" && field.GetType() == LogicalType::VARCHAR;
      if (out_.back() != '{') out_ += ',';
      AppendJsonString(name, out_);
      out_ += ':';
      Append(field, row);
    }
    out_ += '}';
  }

  void AppendItems(Vector& values, const list_entry_t& items) {
    const bool is_map = values.GetType().id() == LogicalTypeId::MAP;
    out_ += is_map ? '{' : '[';
    for (idx_t item = items.offset; item < items.offset + items.length; ++item) {
      if (item > items.offset) out_ += ',';
      Append(is_map ? MapVector::GetKeys(values) : ListVector::GetEntry(values), item);
      if (!is_map) continue;
      out_ += ':';
      Append(MapVector::GetValues(values), item);
    }
    out_ += is_map ? '}' : ']';
  }

  std::string& out_;
};

// Flatten() leaves alone what lies below a vector that is flat.
void FlattenThroughout(Vector& values, idx_t count) {
  values.Flatten(count);
  if (values.GetType().InternalType() == PhysicalType::LIST)
    FlattenThroughout(ListVector::GetEntry(values), ListVector::GetListSize(values));
  if (values.GetType().id() != LogicalTypeId::STRUCT) return;
  for (const auto& field : StructVector::GetEntries(values)) FlattenThroughout(*field, count);
}

std::unique_ptr<ParquetReader> OpenCheckpoint(ClientContext& context, const OpenFileInfo& file) {
  try {
    // A table that took another's place has checkpoints of the same names.
    DropFromCache(context, file.path);
    return std::make_unique<ParquetReader>(context, file, ParquetOptions());
  } catch (const std::exception& error) {
    const ExceptionType type = ErrorData(error).Type();
    if (type == ExceptionType::INTERRUPT || type == ExceptionType::OUT_OF_MEMORY ||
        type == ExceptionType::PERMISSION || type == ExceptionType::HTTP)
      throw;
    Fail(ErrorKind::kCorrupt, "The Delta table's checkpoint \"{}\" cannot be read: {}", file.path,
         MessageOf(error));
  }
}

}  // namespace

void ReadCheckpointAsJson(ClientContext& context, const OpenFileInfo& file,
                          const std::function<void(std::string)>& take) {
  const auto reader = OpenCheckpoint(context, file);
  vector<LogicalType> types;
  std::vector<std::string> openings;
  for (idx_t place = 0; place < reader->columns.size(); ++place) {
    const auto& column = reader->columns[place];
    if (std::ranges::count(std::array{"add", "metaData", "protocol", "sidecar"}, column.name) == 0)
      continue;
    SelectColumn(*reader, ColumnIndex(place));
    types.push_back(column.type);
    openings.push_back(std::format("{{\"{}\":", column.name));
  }
  if (types.empty())
    Fail(ErrorKind::kCorrupt, "The Delta table's checkpoint \"{}\" has no actions", file.path);
  ParquetRows rows(context, *reader);
  DataChunk chunk;
  for (chunk.Initialize(context, types); rows.Next(chunk); chunk.Reset()) {
    std::string lines;
    for (size_t column = 0; column < types.size(); ++column) {
      FlattenThroughout(chunk.data[column], chunk.size());
      for (idx_t row = 0; row < chunk.size(); ++row) {
        if (FlatVector::IsNull(chunk.data[column], row)) continue;
        lines += openings[column];
        ActionWriter(lines).Append(chunk.data[column], row);
        lines += "}\n";
      }
    }
    take(std::move(lines));
  }
  DropFromCache(context, file.path);
}

}  // namespace lochan::engine
