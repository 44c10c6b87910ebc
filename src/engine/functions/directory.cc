#include "engine/steward/directory.h"

#include "core/text.h"
#include "engine/ddl/edits.h"
#include "engine/errors.h"
#include "engine/functions/lake_function.h"
#include "engine/progress.h"
#include "engine/steward/file_stats.h"
#include "engine/steward/table_text.h"

namespace lochan::engine {
namespace {

Value TagsValue(const Documentation& said) {
  return ListValueOf(said.tags.value_or(std::vector<std::string>()));
}

std::string_view OrEmpty(const std::optional<std::string>& text) {
  return text ? std::string_view(*text) : std::string_view();
}

void ListSchemas(Call& call) {
  struct Count {
    std::string folder;
    int64_t tables = 0;
    int64_t views = 0;
    int64_t elsewhere = 0;
  };
  const auto definitions = call.transaction().definitions();
  std::map<ObjectId, Count> counts;
  std::map<std::string, const Schema*> by_name;
  for (const auto& [id, schema] : definitions->schemas()) {
    counts[id].folder = schema->path.Under(call.lake().data_path());
    by_name[FoldCase(schema->name)] = schema.get();
  }
  for (const auto& [id, table] : definitions->tables()) {
    Count& count = counts[table->schema_id];
    ++count.tables;
    count.elsewhere += table->folder.starts_with(count.folder) ? 0 : 1;
  }
  for (const auto& [id, view] : definitions->views()) ++counts[view->schema_id].views;
  for (const auto& [name, schema] : by_name) {
    const auto& [folder, tables, views, elsewhere] = counts[schema->id];
    call.Emit({schema->name, WithoutCredentials(folder), tables, views, elsewhere});
  }
}

void ListTables(Call& call) {
  const auto at = call.ChosenSnapshot();
  const Directory directory(call.transaction(), at);
  const auto schema = call.NamedText("schema");
  const std::vector<Listed> all = call.argument_count() > 0
                                      ? std::vector{directory.Find(schema, call.Text(0))}
                                      : directory.List(schema);
  for (const Listed& listed : all) {
    ReportProgress(call.context(), "Counting rows", &listed - all.data(), all.size());
    const Documentation said = DocumentationOf(listed.member.tags);
    vector<Value> row = {listed.schema.name,
                         listed.member.name,
                         listed.kind(),
                         Value(),
                         Value(),
                         ValueOrNull(said.description),
                         ValueOrNull(said.owner),
                         TagsValue(said),
                         Value(),
                         Value()};
    if (const auto table = call.transaction().DefinitionsAt(at)->FindTable(listed.member.id)) {
      if (call.transaction().ReadingReach(*table).is_whole) {
        const TableSize size = MeasureTable(call.transaction(), call.transaction().Read(table, at));
        row[3] = size.rows;
        row[4] = size.bytes;
      }
      row[8] = ValueOrNull(PartitioningText(*table));
      row[9] = ValueOrNull(SortingText(*table));
    }
    call.Emit(row);
  }
}

void AppendColumnCells(const ListedColumn& listed, vector<Value>& row) {
  const Documentation said = listed.documentation();
  const Column* column = listed.column;
  row.insert(row.end(),
             {listed.name, listed.type(), Value::BOOLEAN(column == nullptr || column->nullable),
              column != nullptr ? ValueOrNull(DefaultText(*column)) : Value(),
              ValueOrNull(said.description), ValueOrNull(said.units)});
}

void DescribeColumns(Call& call) {
  const Directory directory(call.transaction(), call.ChosenSnapshot());
  for (const ListedColumn& column :
       directory.ColumnsOf(directory.Find(call.NamedText("schema"), call.Text(0)))) {
    vector<Value> row;
    AppendColumnCells(column, row);
    call.Emit(row);
  }
}

void ListDictionary(Call& call) {
  const Directory directory(call.transaction(), call.ChosenSnapshot());
  for (const Listed& listed : directory.List(call.NamedText("schema"))) {
    const Documentation said = DocumentationOf(listed.member.tags);
    const Value tags = said.tags ? Value(Join(*said.tags, ", ")) : Value();
    for (const ListedColumn& column : directory.ColumnsOf(listed)) {
      vector<Value> row = {listed.schema.name,      listed.member.name,
                           listed.kind(),           ValueOrNull(said.description),
                           ValueOrNull(said.owner), tags};
      AppendColumnCells(column, row);
      call.Emit(row);
    }
  }
}

void SearchTables(Call& call) {
  const SearchWords words(call.argument_count() > 0 ? call.Text(0) : "");
  const std::string field = FoldCase(call.NamedText("field").value_or("all"));
  if (std::ranges::count(std::array{"all", "name", "description", "owner", "tags"}, field) == 0)
    Fail(ErrorKind::kInvalid, "`field` is one of name, description, owner, tags and all");
  const auto seeks = [&](const char* part) { return field == "all" || field == part; };
  const Directory directory(call.transaction());
  for (const Listed& listed : directory.List(call.NamedText("schema"))) {
    const Documentation said = DocumentationOf(listed.member.tags);
    std::vector<std::string_view> texts;
    if (seeks("name")) texts.push_back(listed.member.name);
    if (seeks("description")) texts.push_back(OrEmpty(said.description));
    if (seeks("owner")) texts.push_back(OrEmpty(said.owner));
    if (seeks("tags") && said.tags) texts.insert(texts.end(), said.tags->begin(), said.tags->end());
    if (!words.AreIn(texts)) continue;
    call.Emit({listed.schema.name, listed.member.name, listed.kind(), ValueOrNull(said.description),
               ValueOrNull(said.owner), TagsValue(said)});
  }
}

void SearchColumns(Call& call) {
  const SearchWords words(call.Text(0));
  const Directory directory(call.transaction());
  std::vector<std::string_view> texts;
  for (const Listed& listed : directory.List(call.NamedText("schema"))) {
    for (const ListedColumn& column : directory.ColumnsOf(listed)) {
      const Documentation said = column.documentation();
      texts = {column.name, OrEmpty(said.description), OrEmpty(said.units)};
      if (!words.AreIn(texts)) continue;
      call.Emit({listed.schema.name, listed.member.name, column.name, column.type(),
                 ValueOrNull(said.description), ValueOrNull(said.units)});
    }
  }
}

void Document(Call& call) {
  const Documentation change{call.NamedText("description"), call.NamedText("owner"),
                             call.NamedText("units"), call.NamedList("tags")};
  const auto column_name = call.NamedText("column_name");
  if (!change.description && !change.owner && !change.units && !change.tags)
    Fail(ErrorKind::kInvalid,
         "Give a description, an owner, tags or units. Empty text removes one");
  if (column_name ? change.owner || change.tags : change.units.has_value())
    Fail(ErrorKind::kInvalid, "A table has an owner and tags, and a column has units");
  const auto apply = [&](Tags& tags) {
    const auto comment = ChangeComment(tags, change);
    SetComment(tags, ValueOrNull(comment));
    const Documentation said = DocumentationOf(tags);
    call.Emit({ValueOrNull(said.description), ValueOrNull(said.owner), TagsValue(said),
               ValueOrNull(said.units)});
  };
  LakeTransaction& transaction = call.transaction();
  const auto member = RequireTableOrView(transaction, call.NamedText("schema"), call.Text(0));
  const auto view = transaction.definitions()->FindView(member->id);
  if (view && column_name) {
    EditViewColumnTags(transaction, *view, *column_name, apply);
  } else if (view) {
    View edited = *view;
    apply(edited.tags);
    if (edited != *view) transaction.Edit([&](Definitions& all) { all.Put(std::move(edited)); });
  } else {
    const auto table = transaction.definitions()->FindTable(member->id);
    Table edited = *table;
    apply(column_name
              ? edited.columns[&RequireColumn(*table, *column_name) - table->columns.data()].tags
              : edited.tags);
    if (edited != *table) transaction.Edit([&](Definitions& all) { all.Put(std::move(edited)); });
  }
  call.NoteCommit();
}

}  // namespace

std::vector<LakeFunction> DirectoryFunctions() {
  using ResultColumns = child_list_t<LogicalType>;
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType texts = LogicalType::LIST(text);
  named_parameter_type_map_t at = Call::SnapshotParameters();
  at["schema"] = text;
  const ResultColumns of_column = {
      {"column_name", text},   {"column_type", text}, {"nullable", LogicalType::BOOLEAN},
      {"default_value", text}, {"description", text}, {"units", text}};
  ResultColumns of_dictionary = {{"schema_name", text},       {"table_name", text}, {"kind", text},
                                 {"table_description", text}, {"owner", text},      {"tags", text}};
  of_dictionary.insert(of_dictionary.end(), of_column.begin(), of_column.end());
  return {
      {.name = "lochan_schemas",
       .columns = {{"schema_name", text},
                   {"folder", text},
                   {"tables", LogicalType::BIGINT},
                   {"views", LogicalType::BIGINT},
                   {"tables_elsewhere", LogicalType::BIGINT}},
       .run = ListSchemas},
      {.name = "lochan_tables",
       .arguments = {text},
       .optional_arguments = 1,
       .named = at,
       .columns = {{"schema_name", text},
                   {"table_name", text},
                   {"kind", text},
                   {"row_count", LogicalType::BIGINT},
                   {"size_bytes", LogicalType::BIGINT},
                   {"description", text},
                   {"owner", text},
                   {"tags", texts},
                   {"partitioned_by", text},
                   {"sorted_by", text}},
       .run = ListTables},
      {.name = "lochan_describe",
       .arguments = {text},
       .named = at,
       .columns = of_column,
       .run = DescribeColumns},
      {.name = "lochan_dictionary", .named = at, .columns = of_dictionary, .run = ListDictionary},
      {.name = "lochan_search",
       .arguments = {text},
       .optional_arguments = 1,
       .named = {{"schema", text}, {"field", text}},
       .columns = {{"schema_name", text},
                   {"table_name", text},
                   {"kind", text},
                   {"description", text},
                   {"owner", text},
                   {"tags", texts}},
       .run = SearchTables},
      {.name = "lochan_search_columns",
       .arguments = {text},
       .named = {{"schema", text}},
       .columns = {{"schema_name", text},
                   {"table_name", text},
                   {"column_name", text},
                   {"column_type", text},
                   {"description", text},
                   {"units", text}},
       .run = SearchColumns},
      {.name = "lochan_document",
       .arguments = {text},
       .named = {{"schema", text},
                 {"column_name", text},
                 {"description", text},
                 {"owner", text},
                 {"tags", LogicalType::ANY},
                 {"units", text},
                 {"author", text},
                 {"message", text}},
       .columns = {{"description", text}, {"owner", text}, {"tags", texts}, {"units", text}},
       .run = Document,
       .writes = true},
  };
}

}  // namespace lochan::engine
