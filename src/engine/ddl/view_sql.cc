#include "engine/ddl/view_sql.h"

#include "core/text.h"
#include "engine/errors.h"

namespace lochan::engine {
namespace {

constexpr const char* kLakePlaceholder = "{DUCKLAKE_CATALOG}";
constexpr const char* kPlaceholderAndDot = "{DUCKLAKE_CATALOG}.";

// Replaces each `from` that starts outside quotes.
std::string ReplaceUnquoted(std::string_view sql, std::string_view from, std::string_view to) {
  std::string result;
  char open_quote = 0;
  while (!sql.empty()) {
    if (open_quote == 0 && sql.starts_with(from)) {
      result += to;
      sql.remove_prefix(from.size());
      continue;
    }
    const char next = sql.front();
    if (next == open_quote) {
      open_quote = 0;
    } else if (open_quote == 0 && (next == '\'' || next == '"')) {
      open_quote = next;
    }
    result += next;
    sql.remove_prefix(1);
  }
  return result;
}

class LakeNameHider {
 public:
  LakeNameHider(const std::string& alias, const Definitions& definitions)
      : alias_(alias), is_also_schema_(definitions.FindSchema(alias) != nullptr) {}

  void Visit(QueryNode& query) {
    ParsedExpressionIterator::EnumerateQueryNodeChildren(
        query, [&](unique_ptr<ParsedExpression>& expression) { Visit(*expression); },
        [&](TableRef& source) {
          if (source.type != TableReferenceType::BASE_TABLE) return;
          auto& table = source.Cast<BaseTableRef>();
          Hide(table.catalog_name, table.schema_name);
        });
  }

 private:
  void Visit(ParsedExpression& expression) {
    if (expression.GetExpressionClass() == ExpressionClass::SUBQUERY) {
      Visit(*expression.Cast<SubqueryExpression>().subquery->node);
    } else if (expression.GetExpressionClass() == ExpressionClass::COLUMN_REF) {
      auto& names = expression.Cast<ColumnRefExpression>().column_names;
      if (names.size() >= 3 && !is_also_schema_ && StringUtil::CIEquals(names[0], alias_))
        names[0] = kLakePlaceholder;
    } else if (expression.GetExpressionClass() == ExpressionClass::FUNCTION) {
      auto& function = expression.Cast<FunctionExpression>();
      Hide(function.catalog, function.schema);
    }
    ParsedExpressionIterator::EnumerateChildren(expression,
                                                [&](ParsedExpression& child) { Visit(child); });
  }

  // The parser takes the `lake` of `lake.t` for a schema.
  void Hide(std::string& catalog, std::string& schema) const {
    std::string& first = catalog.empty() && !is_also_schema_ ? schema : catalog;
    if (StringUtil::CIEquals(first, alias_)) first = kLakePlaceholder;
  }

  const std::string& alias_;
  bool is_also_schema_;
};

}  // namespace

std::string StoreViewQuery(const SelectStatement& query, const std::string& alias,
                           const Definitions& definitions) {
  const auto copy = query.node->Copy();
  LakeNameHider(alias, definitions).Visit(*copy);
  std::string sql = ReplaceUnquoted(copy->ToString(), std::format("\"{}\".", kLakePlaceholder),
                                    kPlaceholderAndDot);
  try {
    CreateViewInfo::ParseSelect(ReplaceUnquoted(sql, kLakePlaceholder, "lake"));
  } catch (const Exception& error) {
    Fail(ErrorKind::kUnsupported,
         "DuckDB cannot write this view's query back as SQL ({}). Put it another way",
         MessageOf(error));
  }
  return sql;
}

unique_ptr<SelectStatement> LoadViewQuery(const View& view, const std::string& alias) {
  try {
    return CreateViewInfo::ParseSelect(
        ReplaceUnquoted(view.sql, kPlaceholderAndDot, std::format("{}.", Quote(alias))));
  } catch (const Exception& error) {
    const std::string message = std::format(
        "DuckDB cannot parse view \"{}\", which is in the {} dialect: {}. Replace or drop it",
        view.name, view.dialect, MessageOf(error));
    return CreateViewInfo::ParseSelect(
        std::format("SELECT * FROM range(error({}))", Quote(message, '\'')));
  }
}

}  // namespace lochan::engine
