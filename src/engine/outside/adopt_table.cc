#include "engine/outside/adopt_table.h"

#include "catalog/own/folder_indexes.h"
#include "core/datasets.h"
#include "engine/ddl/arrangement.h"
#include "engine/ddl/edits.h"
#include "engine/errors.h"
#include "engine/functions/call.h"
#include "engine/outside/follow_files.h"
#include "engine/settings.h"
#include "engine/steward/file_stats.h"

namespace lochan::engine {
namespace {

int64_t HashOfLayout(const Columns& columns) {
  std::string text;
  ForEachField(columns, [&](const Column& field, const Column*) {
    text += std::format("{} {} {} {}\n", field.id.value, ToString(field.type), field.nullable,
                        field.name);
  });
  return IdOfText(text);
}

// With its place, if the lake's files are to be there.
int64_t HashOfContents(const OutsideTable& source, bool in_place) {
  const OutsideTable::Facts& facts = source.facts();
  std::string text =
      std::format("{} {}", HashOfLayout(facts.schema.columns), in_place ? facts.location : "");
  for (const auto& [id, stored] : facts.schema.stored_as) text += "\n" + stored.name;
  auto hash = static_cast<uint64_t>(IdOfText(text));
  for (const auto& file : source.files())
    hash ^= static_cast<uint64_t>(IdOfText(LinkEnding(source, *file) + source.DeletionsKey(*file)));
  return static_cast<int64_t>(hash);
}

Adoption::Marks MarksOf(LakeTransaction& transaction, const std::shared_ptr<const Table>& table) {
  Lake& lake = transaction.catalog().lake();
  return {HashOfLayout(table->columns),
          lake.ReadRowCounts(PatienceOf(transaction.client()))[table->id],
          MeasureTable(transaction, transaction.Read(table)).rows};
}

// A table keeps keys that its steward has given it, while they make sense.
void Arrange(LakeTransaction& transaction, Table& table, const formats::FollowedSchema& followed) {
  const auto is_gone = [&](const PartitionKey& key) {
    return FindField(table.columns, key.field) == nullptr;
  };
  if (table.partitioning && std::ranges::any_of(table.partitioning->keys, is_gone))
    table.partitioning.reset();
  const auto& wanted = followed.schema.partition_columns;
  if (!table.partitioning && !wanted.empty()) {
    table.partitioning = {transaction.NewObjectId()};
    for (const FieldId field : wanted) table.partitioning->keys.push_back({field});
  }
  if (const auto& keys = followed.schema.partition_keys; !table.partitioning && !keys.empty())
    table.partitioning = {transaction.NewObjectId(), keys};
  try {
    if (table.sorting) BindSortKeys(transaction, table);
  } catch (const Exception& error) {
    if (ErrorData(error).Type() != ExceptionType::BINDER) throw;
    table.sorting.reset();
  }
}

LineageRecord LineageOf(const OutsideTable& source, const Table& table) {
  LineageRecord record{table.id, "import", {.name = WithoutCredentials(source.facts().location)}};
  if (source.facts().version >= 0) record.source.snapshot = SnapshotId{source.facts().version};
  for (const Column& column : table.columns)
    record.columns.push_back({{column.name}, {column.name, column.id}});
  return record;
}

}  // namespace

std::string TableAdopter::NameOfSource(const OutsideTable& source) const {
  return std::format("{} {} {}", source.facts().format, source.facts().identity, request_.reading);
}

std::shared_ptr<const Table> TableAdopter::FindTable(LakeTransaction& transaction) const {
  const auto schema = RequireSchema(transaction, request_.schema);
  return transaction.definitions()->FindMember(schema->id, request_.table)
             ? RequireTable(transaction, request_.schema, request_.table)
             : nullptr;
}

std::optional<int64_t> TableAdopter::AdoptedVersion(LakeTransaction& transaction,
                                                    const OutsideTable& source) const {
  const auto table = FindTable(transaction);
  const auto adoption = table ? AdoptionOf(*table) : std::nullopt;
  if (!adoption || adoption->source != NameOfSource(source)) return std::nullopt;
  return adoption->version;
}

std::shared_ptr<const OutsideTable> TableAdopter::FindAdopted(const Adoption& adoption) const {
  auto found =
      last_ && last_->facts().version == adoption.version ? last_ : load_(adoption.version);
  return found && HashOfContents(*found, request_.in_place) == adoption.contents ? found : nullptr;
}

AdoptionStep TableAdopter::Adopt(LakeTransaction& transaction,
                                 const std::shared_ptr<const OutsideTable>& source) {
  if (transaction.options().Find("encrypted") == "true") {
    Fail(ErrorKind::kInvalid,
         "Every file of an encrypted lake has a key of its own, so none can be adopted. Copy the "
         "table with CREATE TABLE AS");
  }
  const auto before = FindTable(transaction);
  if (before && (before->id.IsProvisional() || transaction.HasChanged(*before)))
    Fail(ErrorKind::kInvalid, "This transaction has changed \"{}\". Commit first", before->name);
  if (before && IsDataset(*before))
    Fail(ErrorKind::kInvalid, "\"{}\" holds a stream. Name another table", before->name);
  const Adoption::Marks marks = before ? MarksOf(transaction, before) : Adoption::Marks();
  Adoption adoption = (before ? AdoptionOf(*before) : std::nullopt).value_or(Adoption());
  const bool is_of_source = adoption.source == NameOfSource(*source);
  const bool is_as_left = is_of_source && adoption.marks == marks;
  if (before && !is_as_left && !request_.replace) {
    Fail(ErrorKind::kInvalid,
         "Table \"{}\" {}. Name another, or pass replace => true to make it equal to the {} table",
         before->name,
         is_of_source ? "has been changed since it was imported"
                      : "exists, and was not imported from there with these options",
         source->facts().format);
  }
  const bool goes_on = is_as_left && !request_.replace;
  const int64_t contents = HashOfContents(*source, request_.in_place);
  if (goes_on && adoption.version == source->facts().version && adoption.contents == contents)
    return {.rows = marks.live_rows};
  if (!is_of_source || adoption.marks.layout != marks.layout) adoption.stored_names.clear();

  Table table = before ? *before
                       : DefineTable(transaction, request_.schema,
                                     CreateTableInfo("", request_.schema, request_.table));
  FieldId next = table.NextFieldId();
  const formats::FollowedSchema followed =
      formats::FollowSchema(source->facts().schema, table.columns, adoption.stored_names, next);
  table.columns = followed.schema.columns;
  table.ReserveFieldsBelow(next);
  for (const Column& column : table.columns) CheckColumnName(column.name);
  if (!source->facts().description.empty())
    table.tags.try_emplace(kCommentTag, source->facts().description);
  Arrange(transaction, table, followed);

  const auto shaped = std::make_shared<const Table>(table);
  const FileAdopter adopter(context_, transaction, *source, shaped, followed,
                            request_.in_place ? &borrowed_ : nullptr);
  const auto earlier = goes_on ? FindAdopted(adoption) : nullptr;
  FollowedFiles files =
      FollowFiles(context_, adopter, *source, earlier.get(),
                  before ? transaction.Read(before) : TableState{.table = shaped});

  AdoptionStep step{.files_added = std::ssize(files.added),
                    .files_removed = std::ssize(files.ended),
                    .rows = files.kept_rows};
  adoption = {NameOfSource(*source), source->facts().version, contents, {}, marks};
  for (const auto& [file, deleted] : files.added) {
    step.files_copied += file.is_borrowed ? 0 : 1;
    step.rows += file.data.record_count - std::ssize(deleted);
    adoption.marks.rows_given += file.data.record_count;
  }
  adoption.marks.live_rows = step.rows;
  adoption.marks.layout = HashOfLayout(table.columns);
  for (const auto& [id, stored] : followed.schema.stored_as)
    adoption.stored_names[id] = stored.name;
  SetAdoption(table, adoption);
  if (before) {
    transaction.Edit([&](Definitions& definitions) { definitions.Put(table); });
  } else {
    AddTable(transaction, table, OnCreateConflict::ERROR_ON_CONFLICT);
  }
  files.ApplyTo(transaction, table);
  transaction.AddLineage(LineageOf(*source, table));
  last_ = source;
  return step;
}

}  // namespace lochan::engine
