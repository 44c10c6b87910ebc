#include "engine/iceberg/commit/client_file.h"

#include "engine/adopt/footer_stats.h"
#include "engine/adopt/inspect_file.h"
#include "engine/adopt/partition_of_file.h"
#include "engine/errors.h"
#include "engine/iceberg/serve/stored_form.h"
#include "engine/outside/stored_columns.h"
#include "engine/scan/conform.h"
#include "engine/scan/table_scan.h"
#include "engine/types/logical_type.h"
#include "engine/types/row_facts.h"
#include "formats/iceberg/types.h"

namespace lochan::engine {
namespace {

// The lake would take a later or a reserved id for a column of its own.
bool HasOnlyGivenIds(const StoredField& field, FieldId next) {
  return field.id && *field.id < next &&
         std::ranges::all_of(
             field.children, [&](const StoredField& part) { return HasOnlyGivenIds(part, next); });
}

void CheckColumn(ClientContext& context, const Table& table, const Columns& served, size_t place,
                 NewFile& file) {
  const Columns own = {table.columns[place]};
  const Column& column = own[0];
  const bool is_narrower = ToLogicalType(column) != ToLogicalType(served[place]);
  const auto known = file.stats.find(column.id);
  const bool may_lack =
      !column.nullable && (known == file.stats.end() || known->second.null_count != 0);
  if (!is_narrower && !may_lack) return;
  TableState state{std::make_shared<const Table>(Table{.folder = table.folder, .columns = served})};
  state.contents.files = {std::make_shared<const FileEntry>(FileEntry{file.data})};
  RowFacts facts;
  DataChunk narrow;
  narrow.Initialize(context, ToLogicalTypes(own));
  ReadAll(context, MakeScanSpec(std::move(state), {ColumnIndex(place)}), [&](DataChunk& rows) {
    if (may_lack && VectorOperations::HasNull(rows.data[0], rows.size())) {
      Fail(ErrorKind::kInvalid, "NOT NULL constraint failed: {}.{} is NULL in \"{}\"", table.name,
           column.name, file.data.path.text);
    }
    if (!is_narrower) return;
    narrow.Reset();
    // Only the connection's own casts know JSON.
    Vector tried(narrow.data[0].GetType(), rows.size());
    std::string failure;
    if (!VectorOperations::TryCast(context, rows.data[0], tried, rows.size(), &failure) ||
        !CastExactly(rows.data[0], narrow.data[0], rows.size())) {
      Fail(ErrorKind::kInvalid,
           "Column \"{}\" is {} in the lake, and \"{}\" has a value that is not", column.name,
           ToLogicalType(column).ToString(), file.data.path.text);
    }
    narrow.SetCardinality(rows);
    facts.Add(own, narrow);
  });
  for (auto& [field, stats] : facts.Stats(own)) file.stats[field] = std::move(stats);
}

}  // namespace

shared_ptr<ParquetReader> OpenClientFile(ClientContext& context,
                                         const formats::iceberg::ManifestEntry& entry) {
  shared_ptr<ParquetReader> reader = OpenForeignFile(context, entry.path);
  if (std::cmp_not_equal(reader->NumRows(), entry.rows)) {
    Fail(ErrorKind::kInvalid, "\"{}\" has {} rows, and the commit's manifest says {}", entry.path,
         reader->NumRows(), entry.rows);
  }
  return reader;
}

NewFile InspectClientFile(ClientContext& context, const Table& table,
                          const formats::iceberg::ManifestEntry& entry, StoredPath path) {
  const auto reader = OpenClientFile(context, entry);
  NewFile file{.is_borrowed = true};
  file.data.path = std::move(path);
  file.data.record_count = entry.rows;
  file.data.size_bytes = static_cast<int64_t>(reader->GetHandle().GetFileSize());
  file.data.footer_bytes = static_cast<int64_t>(reader->metadata->footer_size);

  formats::OutsideSchema schema{formats::iceberg::InServedTypes(table.columns)};
  Columns as_written = schema.columns;
  const std::function<void(Columns&)> loosen = [&](Columns& columns) {
    for (Column& column : columns) {
      schema.stored_as[column.id] = {column.name, column.id.value};
      column.initial_default.reset();
      column.nullable = true;
      loosen(column.children);
    }
  };
  loosen(as_written);
  const auto has_given_ids = [&](const MultiFileColumnDefinition& column) {
    return HasOnlyGivenIds(StoredFieldOf(column), table.NextFieldId());
  };
  if (!std::ranges::all_of(reader->columns, has_given_ids) ||
      !InspectStoredForm(table, as_written, {}, file.data, *reader).fits) {
    Fail(ErrorKind::kInvalid,
         "\"{}\" does not have the field ids and the types of the table \"{}\"", entry.path,
         table.name);
  }
  ColumnMatch match = MatchStoredColumns(schema, *reader);
  for (const Column& column : table.columns) {
    if (std::ranges::count(match.mapping, column.id, &MappedField::target) == 0)
      match.constants.emplace(column.id, InitialDefault(column));
  }
  file.stats = FooterStats(table, *reader, match);
  for (auto& [field, stats] : file.stats) {
    const auto nans = entry.metrics.Count(formats::iceberg::Metrics::Kind::kNans, field);
    if (nans && FindField(table.columns, field)->type.IsFloat()) stats.contains_nan = *nans > 0;
  }
  for (size_t place = 0; place < table.columns.size(); ++place)
    CheckColumn(context, table, schema.columns, place, file);
  PlaceInPartition(context, table, file);
  return file;
}

}  // namespace lochan::engine
