#include "catalog/migration/migrate.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "catalog/layout.h"
#include "catalog/migration/old_rows.h"
#include "catalog/read/snapshots.h"
#include "core/text.h"

// Development versions changed shape without changing their number, so the steps follow from the
// tables and columns that are found.
namespace lochan {
namespace {

constexpr std::string_view kStagedPrefix = "lochan_new_";
constexpr std::string_view kRetiredPrefix = "lochan_old_";

// What holds the rows of one of the present format's tables. Empty if nothing does.
std::optional<std::string> OldTableFor(const CatalogShape& shape, const std::string& table) {
  if (shape.contains(table)) return table;
  std::string former = "ducklake_file_column_statistics";
  if (table == "ducklake_file_column_stats" && shape.contains(former)) return former;
  return std::nullopt;
}

std::optional<std::string> OldColumnFor(const std::set<std::string>& columns,
                                        const std::string& column) {
  if (columns.contains(column)) return column;
  if (column == "schema_version" && columns.contains("schema_snapshot")) return "schema_snapshot";
  return std::nullopt;
}

// Every version added its columns at the end, so they come out in the specification's order.
Statements AlterTables(const Backend& backend, const CatalogShape& shape) {
  Statements statements;
  for (const auto& [table, columns] : SpecifiedTables()) {
    const auto old = OldTableFor(shape, table);
    if (!old) {
      statements.push_back(CreateCatalogTable(backend, table));
      continue;
    }
    if (old != table)
      statements.push_back({std::format("ALTER TABLE @{} RENAME TO {}", *old, table)});
    const auto alter = [&](const std::string& change) {
      statements.push_back({std::format("ALTER TABLE @{} {}", table, change)});
    };
    const std::set<std::string>& found = shape.at(*old);
    if (found.contains(kPartialFileInfo)) alter(std::format("DROP COLUMN {}", kPartialFileInfo));
    for (const SpecifiedColumn& column : columns) {
      const auto source = OldColumnFor(found, column.name);
      if (!source) {
        alter("ADD COLUMN " + DefineColumn(backend, column));
      } else if (source != column.name) {
        alter(std::format("RENAME COLUMN {} TO {}", *source, column.name));
      }
    }
  }
  std::ranges::move(CreateCatalogIndexes(backend), std::back_inserter(statements));
  return statements;
}

Statements CopyToStagedTables(const Backend& backend, const CatalogShape& shape) {
  Statements statements = CreateCatalogTables(backend, kStagedPrefix);
  for (const auto& [table, columns] : SpecifiedTables()) {
    const auto old = OldTableFor(shape, table);
    if (!old) continue;
    std::vector<std::string> values;
    for (const SpecifiedColumn& column : columns) {
      const auto source = OldColumnFor(shape.at(*old), column.name);
      values.push_back(source ? Quote(*source) : "NULL");
    }
    statements.push_back({std::format("INSERT INTO @{}{} SELECT {} FROM @{}", kStagedPrefix, table,
                                      Join(values, ", "), *old)});
  }
  return statements;
}

Statements SwapInStagedTables(const CatalogShape& shape) {
  Statements statements(1);
  std::vector<std::string> moves;
  for (const auto& [table, columns] : SpecifiedTables()) {
    if (const auto old = OldTableFor(shape, table)) {
      moves.push_back(std::format("@{0} TO @{1}{0}", *old, kRetiredPrefix));
      statements.push_back({std::format("DROP TABLE @{}{}", kRetiredPrefix, *old)});
    }
    moves.push_back(std::format("@{0}{1} TO @{1}", kStagedPrefix, table));
  }
  statements[0].sql = "RENAME TABLE " + Join(moves, ", ");
  return statements;
}

CatalogShape ReadShape(Session& session) {
  return ReadCatalogShape(session.Run({session.backend().ListColumns()})[0]);
}

// Of a migration that was cut short.
void DropStagedTables(ConnectionPool& pool, const Patience& patience) {
  Session session(pool, Session::Mode::kWrite, patience);
  Statements statements;
  for (const auto& [table, columns] : ReadShape(session)) {
    if (table.starts_with(kStagedPrefix) || table.starts_with(kRetiredPrefix))
      statements.push_back({"DROP TABLE " + CatalogTable(table)});
  }
  session.Finish(std::move(statements));
}

void MigrateByCopying(Session& session, const OldCatalog& old) {
  const Rows latest = session.Run({SelectLatestSnapshot()})[0];
  Statements statements = CopyToStagedTables(session.backend(), old.shape);
  std::ranges::move(ConvertOldRows(session, old, kStagedPrefix), std::back_inserter(statements));
  statements.push_back(SelectLatestSnapshot());
  if (session.Run(std::move(statements)).back() != latest) {
    throw Error(ErrorKind::kConflict,
                "Another writer committed while the catalog was being migrated, so it stays as it "
                "was. Stop the lake's other writers, and attach it again");
  }
  session.Finish(SwapInStagedTables(old.shape));
}

}  // namespace

std::optional<std::string> ReadFormatVersion(Session& session) {
  // Only these two columns are in every version of the format.
  const Rows rows =
      session.Run({{R"(SELECT "value" FROM @ducklake_metadata WHERE "key" = 'version')"}})[0];
  if (rows.empty() || rows[0][0].text() == nullptr) return std::nullopt;
  return *rows[0][0].text();
}

bool CanMigrateFrom(std::string_view version) {
  constexpr auto kVersions = std::to_array<std::string_view>({"0.1", "0.2", "0.3", "0.4"});
  return std::ranges::count(kVersions, version.substr(0, version.find("-dev"))) > 0;
}

void Migrate(ConnectionPool& pool, const Patience& patience) {
  const bool in_place = pool.backend().AltersInTransactions();
  if (!in_place) DropStagedTables(pool, patience);
  Session session(pool, Session::Mode::kWrite, patience);
  const std::string version = ReadFormatVersion(session).value_or("");
  if (!CanMigrateFrom(version)) return;
  const OldCatalog old{version, ReadShape(session)};
  if (!in_place) {
    MigrateByCopying(session, old);
    return;
  }
  // DuckDB cannot alter a table whose rows the same transaction has changed, so rows come last.
  Statements statements = AlterTables(session.backend(), old.shape);
  std::ranges::move(ConvertOldRows(session, old, ""), std::back_inserter(statements));
  session.Finish(std::move(statements));
}

}  // namespace lochan
