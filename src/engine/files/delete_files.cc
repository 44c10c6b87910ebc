#include "engine/files/delete_files.h"

#include "engine/errors.h"
#include "engine/files/deletion_vectors.h"
#include "engine/files/parquet_input.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {

std::vector<Deletion> ReadDeleteFile(ClientContext& context, const Table& table,
                                     const DeleteFile& file) {
  if (StringUtil::CIEquals(file.format, kDeletionVectorFormat))
    return ReadDeletionVector(context, table, file);
  const auto reader = OpenParquet(context, table, file);
  const auto refuse = [&] {
    Fail(ErrorKind::kCorrupt,
         "The lake's delete file \"{}\" does not hold row positions. Restore it from a backup",
         reader->GetFileName());
  };
  // By name, since writers differ in the field ids that they give.
  vector<LogicalType> types;
  for (const std::string& name : {std::string("pos"), SnapshotIdColumn().name}) {
    const auto found = std::ranges::find(reader->columns, name, &MultiFileColumnDefinition::name);
    if (found == reader->columns.end()) break;
    if (found->type != LogicalType::BIGINT) refuse();
    SelectColumn(*reader, ColumnIndex(found - reader->columns.begin()));
    types.push_back(found->type);
  }
  if (types.empty()) refuse();

  ParquetRows rows(context, *reader);
  DataChunk chunk;
  chunk.Initialize(context, types);
  std::vector<Deletion> deletions;
  while (rows.Next(chunk)) {
    chunk.Flatten();
    for (Vector& column : chunk.data) {
      if (VectorOperations::HasNull(column, chunk.size())) refuse();
    }
    const auto* positions = FlatVector::GetData<int64_t>(chunk.data[0]);
    const auto* snapshots =
        types.size() > 1 ? FlatVector::GetData<int64_t>(chunk.data[1]) : nullptr;
    for (idx_t i = 0; i < chunk.size(); ++i) {
      deletions.push_back({positions[i], snapshots != nullptr
                                             ? SnapshotId{snapshots[i]}
                                             : file.begin_snapshot.value_or(SnapshotId{})});
    }
  }
  Normalize(deletions);
  return deletions;
}

std::vector<Deletion> ReadAllDeletions(ClientContext& context, const Table& table,
                                       const FileHistory& history) {
  std::vector<Deletion> deletions = history.inlined;
  for (const DeleteFile& file : history.delete_files) {
    const auto stored = ReadDeleteFile(context, table, file);
    deletions.insert(deletions.end(), stored.begin(), stored.end());
    Normalize(deletions);
  }
  return deletions;
}

DeleteFile WriteDeleteFile(const Destination& destination, const DataFile& from,
                           std::span<const Deletion> deletions, bool dated) {
  if (!dated && destination.options.deletion_vectors)
    return WriteDeletionVector(destination, deletions);
  return WritePositions(destination, DeleteFilePath(NewUuid(destination.files.environment())),
                        from.path.Under(destination.folder), deletions, dated);
}

DeleteFile WritePositions(const Destination& destination, StoredPath path,
                          const std::string& data_file, std::span<const Deletion> deletions,
                          bool dated) {
  Columns columns = {{kDeletePathField, "file_path", {TypeId::kVarchar}},
                     {kDeletePositionField, "pos", {TypeId::kInt64}}};
  if (dated) columns.push_back(SnapshotIdColumn());
  ParquetOutput output(destination, std::move(path), columns, {});

  ColumnDataCollection group(destination.context, ToLogicalTypes(columns));
  DataChunk chunk;
  chunk.Initialize(destination.context, group.Types());
  chunk.data[0].Reference(Value(data_file));
  for (auto rest = deletions; !rest.empty(); rest = rest.subspan(chunk.size())) {
    chunk.SetCardinality(std::min<idx_t>(rest.size(), STANDARD_VECTOR_SIZE));
    for (idx_t i = 0; i < chunk.size(); ++i) {
      FlatVector::GetData<int64_t>(chunk.data[1])[i] = rest[i].position;
      if (dated) FlatVector::GetData<int64_t>(chunk.data[2])[i] = rest[i].snapshot.value;
    }
    group.Append(chunk);
    if (group.Count() >= DEFAULT_ROW_GROUP_SIZE || chunk.size() == rest.size()) {
      output.Append(*output.Encode(group));
      group.Reset();
    }
  }

  StatsByField no_stats;
  DeleteFile file{output.Close(no_stats)};
  if (dated) {
    const auto [first, last] = std::ranges::minmax(deletions, {}, &Deletion::snapshot);
    file.begin_snapshot = first.snapshot;
    file.partial_max = last.snapshot;
  }
  return file;
}

}  // namespace lochan::engine
