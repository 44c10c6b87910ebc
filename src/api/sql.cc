#include "lochan/sql.h"

#include <format>

#include "api/impl.h"
#include "engine/embed/database.h"

namespace lochan::inline v1 {
namespace {

std::string Enclose(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

}  // namespace

std::vector<ScriptStatement> SplitScript(std::string_view script) {
  return embed::ParseScript(script);
}

std::string QuoteName(std::string_view name) { return Enclose(name, '"'); }

std::string QuoteName(const TableName& name) {
  return std::format("{}.{}.{}", api::kAlias, QuoteName(name.schema), QuoteName(name.table));
}

std::string QuoteText(std::string_view text) { return Enclose(text, '\''); }

}  // namespace lochan::inline v1
