#include "cli/import/import_command.h"

#include <algorithm>
#include <deque>
#include <format>
#include <set>

#include "cli/import/ascii.h"
#include "cli/import/source.h"
#include "cli/interrupt.h"
#include "cli/open_lake.h"
#include "cli/terminal.h"

namespace lochan::cli {
namespace {

// Takes a name up to a dot, or one in double quotes, in which a quote is doubled.
std::string ConsumeName(std::string_view& text) {
  std::string name;
  if (!text.starts_with('"')) {
    name = text.substr(0, text.find('.'));
    text.remove_prefix(name.size());
    return name;
  }
  while (Consume(text, "\"")) {
    const size_t end = text.find('"');
    if (end == std::string_view::npos) return "";
    name += text.substr(0, end);
    text.remove_prefix(end + 1);
    if (text.starts_with('"')) name += '"';
  }
  return name;
}

TableName ParseTableName(std::string_view text) {
  TableName name{.table = ConsumeName(text)};
  if (Consume(text, ".")) name = {.schema = name.table, .table = ConsumeName(text)};
  if (name.schema.empty() || name.table.empty() || !text.empty()) {
    throw Error(
        ErrorKind::kInvalid,
        "Name the table as NAME or SCHEMA.NAME, with double quotes round a part that has a dot");
  }
  return name;
}

struct Input {
  explicit Input(const std::string& name) : file(name) {}

  // Runs `body`, and names the file in any error.
  template <typename Body>
  auto Blaming(const Body& body) const {
    try {
      return body();
    } catch (const Error& error) {
      throw Error(error.kind(), std::format("{}: {}", file.name(), error.what()));
    }
  }

  InputFile file;
  std::unique_ptr<Source> source;
  std::vector<ResultColumn> columns;
};

template <typename Columns>
auto FindColumn(Columns& columns, const std::string& name) {
  return std::ranges::find_if(columns, [&](auto& c) { return EqualsIgnoringCase(c.name, name); });
}

std::vector<ResultColumn> Describe(Connection& connection, const std::string& query) {
  auto result = connection.Query(query + " LIMIT 0");
  result.Next();
  return result.columns();
}

std::string CommonType(Connection& connection, const std::set<std::string>& types) {
  if (types.size() < 2) return types.empty() ? "VARCHAR" : *types.begin();
  std::string values;
  for (const auto& type : types) values += std::format(", CAST(NULL AS {})", type);
  try {
    return Describe(connection, std::format("SELECT coalesce(NULL{})", values))[0].type;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalid) throw;
    return "VARCHAR";
  }
}

// Every column of every file, in the order in which they first appear.
void CreateTable(Connection& connection, const TableName& table, const std::deque<Input>& inputs) {
  struct Wanted {
    std::string name;
    std::set<std::string> types;
  };
  std::vector<Wanted> columns;
  for (const auto& input : inputs) {
    input.source->ExplainTextColumns();
    for (const auto& column : input.columns) {
      auto wanted = FindColumn(columns, column.name);
      if (wanted == columns.end()) wanted = columns.insert(wanted, {column.name});
      if (!column.type.empty()) wanted->types.insert(column.type);
    }
  }
  if (columns.empty()) throw inputs[0].file.Problem("it has no rows to take columns from");

  std::string definitions;
  for (const auto& [name, types] : columns) {
    definitions += std::format("{} {}, ", QuoteName(name), CommonType(connection, types));
  }
  connection.Execute(std::format("CREATE TABLE {} ({})", QuoteName(table), definitions));
}

// Makes the schema and the table if they are missing.
std::vector<ResultColumn> TableColumns(Connection& connection, const TableName& table,
                                       const std::deque<Input>& inputs) {
  connection.Execute(std::format("CREATE SCHEMA IF NOT EXISTS lake.{}", QuoteName(table.schema)));
  const std::string query = "FROM " + QuoteName(table);
  try {
    return Describe(connection, query);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kNotFound) throw;
  }
  CreateTable(connection, table, inputs);
  return Describe(connection, query);
}

int64_t Load(Connection& connection, const Input& input, const TableName& table,
             const std::vector<ResultColumn>& table_columns) {
  std::vector<ResultColumn> targets;
  for (const auto& column : input.columns) {
    const auto target = FindColumn(table_columns, column.name);
    if (target == table_columns.end()) {
      throw Error(
          ErrorKind::kInvalid,
          std::format(
              "table {} has no column {}; rename it in the file, or import into a new table",
              QuoteName(table.table), QuoteName(column.name)));
    }
    targets.push_back(*target);
  }
  return input.source->Insert(connection, table, targets);
}

}  // namespace

void ImportCommand::Run(const std::string& location, OpenOptions open) const {
  const TableName name = ParseTableName(table);
  std::deque<Input> inputs(files.begin(), files.end());
  WatchForInterrupts();
  // Before the lake is opened, so that a bad file does not leave an empty one in a catalog.
  for (auto& input : inputs) input.source = OpenSource(input.file, options);

  open.mode = OpenMode::kCreate;
  auto connection = ConnectToLake(location, open);
  const CancelOnInterrupt cancel(connection);
  auto transaction = connection.Begin();
  for (auto& input : inputs) {
    input.columns = input.Blaming([&] { return input.source->Columns(connection); });
  }
  const auto columns = TableColumns(connection, name, inputs);
  int64_t rows = 0;
  for (const auto& input : inputs) {
    rows += input.Blaming([&] { return Load(connection, input, name, columns); });
  }
  ThrowIfInterrupted();
  transaction.Commit();

  for (const auto& input : inputs) std::ranges::for_each(input.file.notes(), Report);
  Print(std::format("Imported {} into {}\n", Counted(rows, "row"), Printable(table)));
}

}  // namespace lochan::cli
