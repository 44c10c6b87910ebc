#include "core/text.h"
#include "engine/attach/request.h"
#include "engine/errors.h"
#include "engine/functions/lake_function.h"
#include "engine/search/defined_index.h"
#include "engine/search/folders.h"
#include "engine/search/outside_indexes.h"
#include "engine/steward/table_text.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

// After the columns with which each function's rows begin.
void EmitOfIndex(Call& call, const DefinedIndex& index, const vector<Value>& rest) {
  vector<Value> row = {ValueOrNull(index.schema()), index.owner(), index.column(),
                       ToString(index.definition().kind)};
  row.insert(row.end(), rest.begin(), rest.end());
  call.Emit(row);
}

std::optional<IndexKind> GivenKind(const Call& call) {
  const auto name = call.NamedText("kind");
  return name ? std::optional(ParseIndexKind(*name)) : std::nullopt;
}

// The first argument is one, if there is a `format`.
std::optional<std::string> GivenFolder(const Call& call) {
  const auto format = call.NamedText("format");
  if (!format) return std::nullopt;
  if (call.argument_count() == 0 || call.Named("schema"))
    Fail(ErrorKind::kInvalid, "`format` goes with a folder, in place of a table and its schema");
  if (call.transaction().caller())
    Fail(ErrorKind::kForbidden, "The server does not read folders outside the lake");
  if (FoldCase(*format) == "parquet") return LocateFolder(*call.context().db, call.Text(0));
  if (auto folder = OutsideFolderOf(call.context(), *format, call.Text(0))) return folder;
  Fail(ErrorKind::kUnsupported, "The format of a folder must be 'parquet', 'delta' or 'iceberg'");
}

std::optional<TimeRange> GivenRange(const Call& call, const Table* table) {
  if (!call.Named("since") && !call.Named("until")) return std::nullopt;
  if (table == nullptr)
    Fail(ErrorKind::kUnsupported, "A folder is indexed whole. Name a narrower one, or a table");
  const auto column_name = call.NamedText("time_column");
  const Column& column = RequireTimeColumn(*table, column_name);
  const auto time = [&](const char* name) -> std::optional<Instant> {
    const auto given = call.Named(name);
    if (!given) return std::nullopt;
    Value value = given->CastAs(call.context(), LogicalType::TIMESTAMP_TZ);
    // As the caller's clock shows it, which is how a filter compares it with such a column.
    if (column.type.id != TypeId::kTimestampTz)
      value = value.CastAs(call.context(), LogicalType::TIMESTAMP).DefaultCastAs(value.type());
    return InstantFrom(call.context(), value);
  };
  const auto [since, until] = std::pair(time("since"), time("until"));
  if (since && until && *since >= *until)
    Fail(ErrorKind::kInvalid, "`since` must be before `until`");
  return TimeRange{column.id, since, until};
}

// By the table or the folder, the column, the schema and the kind, as far as those are given.
std::vector<DefinedIndex> ChosenIndexes(const Call& call) {
  LakeTransaction& transaction = call.transaction();
  const auto folder = GivenFolder(call);
  const auto schema_name = call.NamedText("schema");
  const auto schema = schema_name ? RequireSchema(transaction, *schema_name) : nullptr;
  const auto table = call.argument_count() > 0 && !folder
                         ? RequireTable(transaction, schema_name, call.Text(0))
                         : nullptr;
  const auto kind = GivenKind(call);
  std::vector<DefinedIndex> chosen = DefinedIndex::All(transaction);
  std::erase_if(chosen, [&](const DefinedIndex& index) {
    return (folder && (index.schema() || index.owner() != folder)) ||
           (schema && index.schema() != schema->name) ||
           (table && index.subject().table != table->id) ||
           (kind && index.definition().kind != kind) ||
           (call.argument_count() > 1 && FoldCase(index.column()) != FoldCase(call.Text(1)));
  });
  if (chosen.empty() && call.argument_count() > 1) {
    Fail(ErrorKind::kNotFound,
         "\"{}\" has no {}index on \"{}\". lochan_indexes() lists those that exist", call.Text(0),
         kind ? ToString(*kind) + " " : "", call.Text(1));
  }
  return chosen;
}

void EmitRefreshed(Call& call, const DefinedIndex& index, const Refreshed& done) {
  EmitOfIndex(call, index,
              {done.files_indexed, done.files_left, done.objects_merged, done.objects_lost});
}

void FailIfAny(const std::vector<std::string>& failures) {
  if (failures.empty()) return;
  Fail(ErrorKind::kUnavailable, "{} could not be indexed, and the others were. The first: {}",
       Counted(std::ssize(failures), "file"), failures[0]);
}

DefinedIndex GivenIndex(const Call& call) {
  const auto folder = GivenFolder(call);
  const auto table =
      folder ? nullptr : RequireTable(call.transaction(), call.NamedText("schema"), call.Text(0));
  const auto range = GivenRange(call, table.get());
  const auto find_in = folder && IsOutsideFolder(*folder) ? FindOutsideColumn : FindColumnInFolder;
  const Column column =
      folder ? find_in(call.context(), *folder, call.Text(1)) : RequireColumn(*table, call.Text(1));
  const IndexKind kind = GivenKind(call).value_or(IndexKind::kText);
  if (!CanIndex(column.type, kind)) {
    Fail(ErrorKind::kInvalid,
         "Column \"{}\" is of type {}. A text index is for VARCHAR and JSON, and kind => 'key' for "
         "VARCHAR, BLOB, UUID and integers of up to 64 bits",
         call.Text(1), TypeText(column));
  }
  if (folder)
    return {call.transaction(), {*folder, column.name, column.type, kind, call.Flag("exact")}};
  return {call.transaction(), table, {column.id, kind, call.Flag("exact"), range}};
}

void CreateIndex(Call& call) {
  const DefinedIndex index = GivenIndex(call);
  index.Define();
  const bool builds = !call.Named("build") || call.Flag("build");
  Refreshed done = index.Refresh(std::nullopt, {.dry_run = !builds});
  if (!builds) std::swap(done.files_indexed, done.files_left);
  FailIfAny(done.failures);
  EmitRefreshed(call, index, done);
}

void DropIndex(Call& call) {
  for (const DefinedIndex& index : ChosenIndexes(call)) {
    index.Drop();
    EmitOfIndex(call, index, {});
  }
}

void RefreshIndexes(Call& call) {
  const RefreshOptions options{call.Flag("verify"), call.Flag("dry_run")};
  if (call.argument_count() == 0 && !call.Named("schema") && !options.dry_run)
    DefinedIndex::RemoveObjectsOfNone(call.transaction());
  std::vector<std::string> failures;
  for (const DefinedIndex& index : ChosenIndexes(call)) {
    const Refreshed done = index.Refresh(GivenRange(call, index.table()), options);
    std::ranges::copy(done.failures, std::back_inserter(failures));
    EmitRefreshed(call, index, done);
  }
  FailIfAny(failures);
}

void ListIndexes(Call& call) {
  const auto time = [](const std::optional<Instant>& given) {
    return given ? ToValue(*given) : Value();
  };
  for (const DefinedIndex& index : ChosenIndexes(call)) {
    if (index.table() != nullptr && !call.transaction().ReadingReach(*index.table()).is_whole)
      continue;
    const DefinedIndex::Coverage found = index.Survey();
    const TimeRange range = index.definition().range.value_or(TimeRange());
    EmitOfIndex(call, index,
                {Value::BOOLEAN(index.definition().is_exact), time(range.since), time(range.until),
                 found.files, found.files_indexed,
                 found.bytes == 0
                     ? 1.0
                     : static_cast<double>(found.bytes_indexed) / static_cast<double>(found.bytes),
                 found.objects, found.object_bytes, found.bytes_indexed});
  }
}

}  // namespace

std::vector<LakeFunction> IndexFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType flag = LogicalType::BOOLEAN;
  const LogicalType count = LogicalType::BIGINT;
  const LogicalType time = LogicalType::TIMESTAMP_TZ;
  const auto naming = [&](const child_list_t<LogicalType>& rest) {
    child_list_t<LogicalType> columns = {
        {"schema_name", text}, {"table_name", text}, {"column_name", text}, {"kind", text}};
    columns.insert(columns.end(), rest.begin(), rest.end());
    return columns;
  };
  const auto refreshed = naming({{"files_indexed", count},
                                 {"files_left", count},
                                 {"objects_merged", count},
                                 {"objects_lost", count}});
  const LogicalType bound = LogicalType::ANY;  // DuckDB would read a text in UTC.
  const auto ranged = [&](const char* one_flag, const char* another) {
    return named_parameter_type_map_t{{"schema", text},      {"kind", text},   {"since", bound},
                                      {"until", bound},      {one_flag, flag}, {another, flag},
                                      {"time_column", text}, {"format", text}};
  };
  return {{.name = "lochan_create_index",
           .arguments = {text, text},
           .named = ranged("exact", "build"),
           .columns = refreshed,
           .run = CreateIndex,
           .writes = true},
          {.name = "lochan_refresh_indexes",
           .arguments = {text, text},
           .optional_arguments = 2,
           .named = ranged("verify", "dry_run"),
           .columns = refreshed,
           .run = RefreshIndexes,
           .writes = true},
          {.name = "lochan_drop_index",
           .arguments = {text, text},
           .named = {{"schema", text}, {"kind", text}, {"format", text}},
           .columns = naming({}),
           .run = DropIndex,
           .writes = true},
          {.name = "lochan_indexes",
           .arguments = {text},
           .optional_arguments = 1,
           .named = {{"schema", text}, {"format", text}},
           .columns = naming({{"exact", flag},
                              {"since", time},
                              {"until", time},
                              {"files", count},
                              {"files_indexed", count},
                              {"coverage", LogicalType::DOUBLE},
                              {"objects", count},
                              {"size_bytes", count},
                              {"indexed_bytes", count}}),
           .run = ListIndexes}};
}

}  // namespace lochan::engine
