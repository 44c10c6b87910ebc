#include "engine/adopt/match_columns.h"

#include "core/widening.h"
#include "engine/errors.h"
#include "engine/files/hive_path.h"
#include "engine/scan/conform.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

using StoredColumns = vector<ParquetColumnSchema>;

// Parquet has no seconds, and DuckDB reads its milliseconds as microseconds, so the format lets a
// timestamp change its unit.
bool DiffersOnlyInUnit(TypeId type, LogicalTypeId stored) {
  using enum TypeId;
  if (stored == LogicalTypeId::TIMESTAMP_NS) return type == kTimestamp;
  return stored == LogicalTypeId::TIMESTAMP &&
         (type == kTimestampS || type == kTimestampMs || type == kTimestampNs);
}

class ColumnMatcher {
 public:
  ColumnMatcher(const Table& table, const ParquetReader& reader, const MatchOptions& options)
      : table_(table), reader_(reader), path_(reader.GetFileName()), options_(options) {}

  ColumnMatch Run() && {
    match_.mapping = MatchByName(table_.columns, reader_.root_schema->children, "");
    return std::move(match_);
  }

 private:
  NameMapping MatchByName(const Columns& columns, const StoredColumns& stored,
                          const std::string& prefix) {
    NameMapping mapping;
    for (const Column& column : columns) {
      const auto found = std::ranges::find_if(
          stored, [&](const auto& other) { return StringUtil::CIEquals(other.name, column.name); });
      const bool is_stored = found != stored.end();
      const auto folder = prefix.empty() && options_.hive_partitioning
                              ? FindHiveFolder(path_, column.name)
                              : std::nullopt;
      if (folder && !(is_stored && Fits(column, *found))) {
        match_.constants[column.id] = HiveValue(path_, *folder, ToLogicalType(column));
        mapping.push_back({folder->name, column.id, /*is_partition=*/true, {}});
      } else if (is_stored) {
        mapping.push_back(Match(column, *found, prefix + column.name));
      } else if (!options_.allow_missing) {
        Fail(ErrorKind::kInvalid,
             "Column \"{}{}\" exists in table \"{}\" but was not found in file \"{}\". Pass "
             "allow_missing => true to add the file without it",
             prefix, column.name, table_.name, path_);
      } else if (prefix.empty()) {
        match_.constants[column.id] = InitialDefault(column);
      }
    }
    if (!options_.ignore_extra_columns) RefuseExtra(columns, stored, prefix);
    return mapping;
  }

  void RefuseExtra(const Columns& columns, const StoredColumns& stored,
                   const std::string& prefix) const {
    for (const ParquetColumnSchema& other : stored) {
      if (std::ranges::any_of(columns, [&](const Column& own) {
            return StringUtil::CIEquals(own.name, other.name);
          }))
        continue;
      Fail(ErrorKind::kInvalid,
           "Column \"{}{}\" exists in file \"{}\" but not in table \"{}\". Add it to the table, or "
           "pass ignore_extra_columns => true",
           prefix, other.name, path_, table_.name);
    }
  }

  // Without regard to its parts.
  static bool Fits(const Column& column, const ParquetColumnSchema& stored) {
    if (column.type.IsNested()) return ToLogicalType(column).id() == stored.type.id();
    return HoldsExactly(column.type, stored.type) ||
           DiffersOnlyInUnit(column.type.id, stored.type.id());
  }

  MappedField Match(const Column& column, const ParquetColumnSchema& stored,
                    const std::string& name) {
    if (!Fits(column, stored)) {
      Fail(ErrorKind::kInvalid,
           "Column \"{}\" is {} in file \"{}\", which does not fit its type {} in table \"{}\". "
           "Widen the column, or INSERT the file's rows with a cast",
           name, stored.type.ToString(), path_, ToLogicalType(column).ToString(), table_.name);
    }
    MappedField field{stored.name, column.id, false, {}};
    if (column.type.id == TypeId::kStruct) {
      field.children = MatchByName(column.children, stored.children, name + ".");
    } else if (column.type.IsNested()) {
      const StoredColumns& parts =
          column.type.id == TypeId::kMap ? stored.children.at(0).children : stored.children;
      for (size_t i = 0; const Column& part : column.children)
        field.children.push_back(Match(part, parts.at(i++), name + "." + part.name));
    } else {
      if (stored.type.id() == LogicalTypeId::GEOMETRY) RequireNativeGeometry(stored, name);
      match_.stored_leaves[column.id] = &stored;
    }
    return field;
  }

  // To other readers of the lake, a GeoParquet 1 column is a plain blob.
  void RequireNativeGeometry(const ParquetColumnSchema& stored, const std::string& name) const {
    const auto& element = reader_.GetFileMetadata()->schema.at(stored.schema_index.GetIndex());
    if (element.__isset.logicalType && element.logicalType.__isset.GEOMETRY) return;
    Fail(ErrorKind::kInvalid,
         "Column \"{}\" of file \"{}\" does not have Parquet's own GEOMETRY type, which DuckLake "
         "needs. INSERT the file's rows, or write it with GEOPARQUET_VERSION 'V2'",
         name, path_);
  }

  const Table& table_;
  const ParquetReader& reader_;
  std::string path_;
  const MatchOptions& options_;
  ColumnMatch match_;
};

}  // namespace

bool HoldsExactly(Type type, const LogicalType& stored) {
  if (stored.id() == LogicalTypeId::SQLNULL) return true;
  const Type from = TypeOf("in the file", stored);
  // Nothing says in which zone such a time was meant.
  if (from.id == TypeId::kTimestamp && type.id == TypeId::kTimestampTz) return false;
  // It is how Lochan itself stores them.
  if (type.id == TypeId::kInt128 && from.id == TypeId::kDecimal) return from.scale == 0;
  return CanWiden(from, type);
}

ColumnMatch MatchColumns(const Table& table, const ParquetReader& reader,
                         const MatchOptions& options) {
  return ColumnMatcher(table, reader, options).Run();
}

}  // namespace lochan::engine
