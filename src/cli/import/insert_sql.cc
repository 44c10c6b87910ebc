#include "cli/import/insert_sql.h"

#include <format>

namespace lochan::cli {
namespace {

// True if the value comes back the same from the table's type, and otherwise an error.
std::string RoundTripCheck(const ColumnCopy& copy) {
  const auto& [value, source, target] = copy;
  auto stored = std::format("TRY_CAST({} AS {})", value, target.type);
  // Numbers are compared by their digits, so that 0.1 is the same as a FLOAT, DOUBLE or DECIMAL.
  if (source.is_numeric && target.is_numeric) stored = std::format("CAST({} AS VARCHAR)", stored);
  const auto complaint = std::format(
      " does not fit column {}, which is {}; mend the value, or "
      "import into a new table",
      QuoteName(target.name), target.type);
  return std::format(
      "CASE WHEN TRY_CAST({0} AS {1}) IS NOT DISTINCT FROM CAST({2} AS {1}) THEN true "
      "ELSE error('the value ' || CAST(CAST({2} AS {1}) AS VARCHAR) || {3}) END",
      stored, source.type, value, QuoteText(complaint));
}

}  // namespace

std::string ExactInsertSql(const TableName& table, const std::vector<ColumnCopy>& copies,
                           const std::string& from) {
  std::string names;
  std::string values;
  std::string checks = "true";
  for (const auto& copy : copies) {
    const char* comma = names.empty() ? "" : ", ";
    names += comma + QuoteName(copy.target.name);
    values += comma + std::format("CAST({} AS {})", copy.value, copy.target.type);
    if (!copy.source.type.empty() && copy.source.type != copy.target.type) {
      checks += " AND " + RoundTripCheck(copy);
    }
  }
  return std::format("INSERT INTO {} ({}) SELECT {} FROM {} WHERE {}", QuoteName(table), names,
                     values, from, checks);
}

}  // namespace lochan::cli
