#include "engine/iceberg/files.h"

#include "engine/files/parquet_input.h"

namespace lochan::engine {

PositionsByFile ReadPositionDeletes(ClientContext& context, ParquetReader& reader) {
  const auto refuse = [&] {
    Fail(ErrorKind::kCorrupt, "\"{}\" does not hold a path and a position in each row",
         reader.GetFileName());
  };
  const vector<LogicalType> types = {LogicalType::VARCHAR, LogicalType::BIGINT};
  for (size_t place = 0; const FieldId field : {kDeletePathField, kDeletePositionField}) {
    const idx_t column = FindColumn(reader, field).value_or(reader.columns.size());
    if (column == reader.columns.size() || reader.columns[column].type != types[place++]) refuse();
    SelectColumn(reader, ColumnIndex(column));
  }
  ParquetRows rows(context, reader);
  DataChunk chunk;
  chunk.Initialize(context, types);
  PositionsByFile positions;
  auto last = positions.end();
  while (rows.Next(chunk)) {
    chunk.Flatten();
    for (Vector& column : chunk.data) {
      if (VectorOperations::HasNull(column, chunk.size())) refuse();
    }
    for (idx_t row = 0; row < chunk.size(); ++row) {
      const string_t& path = FlatVector::GetData<string_t>(chunk.data[0])[row];
      if (last == positions.end() ||
          last->first != std::string_view(path.GetData(), path.GetSize()))
        last = positions.try_emplace(path.GetString()).first;
      last->second.push_back(FlatVector::GetData<int64_t>(chunk.data[1])[row]);
    }
  }
  return positions;
}

}  // namespace lochan::engine
