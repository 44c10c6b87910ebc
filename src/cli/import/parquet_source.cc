#include <format>

#include "cli/import/insert_sql.h"
#include "cli/import/source.h"

namespace lochan::cli {
namespace {

// DuckDB takes every path for a pattern.
std::string PatternFor(const std::string& path) {
  std::string pattern;
  for (const char c : path) {
    pattern += c == '*' || c == '?' || c == '[' ? std::string{'[', c, ']'} : std::string{c};
  }
  return pattern;
}

class ParquetSource : public Source {
 public:
  explicit ParquetSource(const InputFile& file)
      : scan_(std::format("read_parquet({}, hive_partitioning = false)",
                          QuoteText(PatternFor(file.path())))) {}

  std::vector<ResultColumn> Columns(Connection& connection) override {
    auto result = connection.Query(std::format("FROM {} LIMIT 0", scan_));
    result.Next();
    return result.columns();
  }

  int64_t Insert(Connection& connection, const TableName& table,
                 const std::vector<ResultColumn>& targets) override {
    std::vector<ColumnCopy> copies;
    for (const auto& column : Columns(connection)) {
      copies.push_back({QuoteName(column.name), column, targets.at(copies.size())});
    }
    return connection.Execute(ExactInsertSql(table, copies, scan_));
  }

 private:
  std::string scan_;
};

}  // namespace

std::unique_ptr<Source> OpenParquet(const InputFile& file) {
  return std::make_unique<ParquetSource>(file);
}

}  // namespace lochan::cli
