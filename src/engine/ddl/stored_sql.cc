#include "engine/ddl/stored_sql.h"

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

// DuckDB prints the DOUBLE 1e3 as 1000.0, which it would read back as a DECIMAL.
class DoubleLiteral final : public ConstantExpression {
 public:
  explicit DoubleLiteral(const ConstantExpression& constant) : ConstantExpression(constant.value) {
    SetAlias(constant.GetAlias());
  }

  string ToString() const override {
    const std::string text = value.ToString();
    return text.find('e') == std::string::npos ? std::format("{}e0", text) : text;
  }
};

// Changes a parse tree so that it prints as it is to be stored.
class SqlPreparer {
 public:
  SqlPreparer(const std::string& alias, const Definitions& definitions)
      : alias_(alias), is_also_schema_(definitions.FindSchema(alias) != nullptr) {}

  void Visit(QueryNode& query) {
    ParsedExpressionIterator::EnumerateQueryNodeChildren(
        query, [&](unique_ptr<ParsedExpression>& expression) { Visit(expression); },
        [&](TableRef& source) {
          if (source.type == TableReferenceType::BASE_TABLE) {
            auto& table = source.Cast<BaseTableRef>();
            Hide(table.catalog_name, table.schema_name);
          }
        });
  }

  void Visit(unique_ptr<ParsedExpression>& expression) {
    switch (expression->GetExpressionClass()) {
      case ExpressionClass::SUBQUERY:
        Visit(*expression->Cast<SubqueryExpression>().subquery->node);
        break;
      case ExpressionClass::COLUMN_REF: {
        auto& names = expression->Cast<ColumnRefExpression>().column_names;
        if (names.size() >= 3 && !is_also_schema_ && StringUtil::CIEquals(names[0], alias_))
          names[0] = kLakePlaceholder;
        break;
      }
      case ExpressionClass::FUNCTION:
        Hide(expression->Cast<FunctionExpression>().catalog,
             expression->Cast<FunctionExpression>().schema);
        break;
      case ExpressionClass::CONSTANT: {
        const auto& constant = expression->Cast<ConstantExpression>();
        if (constant.value.type() == LogicalType::DOUBLE && !constant.value.IsNull())
          expression = make_uniq<DoubleLiteral>(constant);
        break;
      }
      default:
        break;
    }
    ParsedExpressionIterator::EnumerateChildren(
        *expression, [&](unique_ptr<ParsedExpression>& child) { Visit(child); });
  }

 private:
  // The parser takes the `lake` of `lake.t` for a schema.
  void Hide(std::string& catalog, std::string& schema) const {
    std::string& first = catalog.empty() && !is_also_schema_ ? schema : catalog;
    if (StringUtil::CIEquals(first, alias_)) first = kLakePlaceholder;
  }

  const std::string& alias_;
  bool is_also_schema_;
};

std::string UnderAlias(std::string_view sql, const std::string& alias) {
  return ReplaceUnquoted(sql, kPlaceholderAndDot, std::format("{}.", Quote(alias)));
}

unique_ptr<ParsedExpression> ParseOneExpression(const std::string& sql) {
  auto parsed = Parser::ParseExpressionList(sql);
  if (parsed.size() != 1) throw ParserException("it is not one expression");
  return std::move(parsed[0]);
}

template <typename Parse>
std::string Storable(const std::string& printed, const Parse& parse) {
  std::string sql =
      ReplaceUnquoted(printed, std::format("\"{}\".", kLakePlaceholder), kPlaceholderAndDot);
  try {
    parse(UnderAlias(sql, "lake"));
  } catch (const Exception& error) {
    Fail(ErrorKind::kUnsupported,
         "DuckDB cannot write this back as SQL to store ({}). Put it another way",
         MessageOf(error));
  }
  return sql;
}

std::string FailingSql(std::string_view owner, const Exception& error) {
  return std::format(
      "error({})",
      Quote(std::format("DuckDB cannot parse {}: {}. Replace or drop it", owner, MessageOf(error)),
            '\''));
}

}  // namespace

std::string StoreSql(const QueryNode& query, const std::string& alias,
                     const Definitions& definitions) {
  const auto copy = query.Copy();
  SqlPreparer(alias, definitions).Visit(*copy);
  return Storable(copy->ToString(), CreateViewInfo::ParseSelect);
}

std::string StoreSql(const ParsedExpression& expression, const std::string& alias,
                     const Definitions& definitions) {
  auto copy = expression.Copy();
  SqlPreparer(alias, definitions).Visit(copy);
  return Storable(copy->ToString(), ParseOneExpression);
}

unique_ptr<SelectStatement> LoadQuery(std::string_view sql, const std::string& alias,
                                      std::string_view owner) {
  try {
    return CreateViewInfo::ParseSelect(UnderAlias(sql, alias));
  } catch (const Exception& error) {
    return CreateViewInfo::ParseSelect(
        std::format("SELECT * FROM range({})", FailingSql(owner, error)));
  }
}

unique_ptr<ParsedExpression> LoadExpression(std::string_view sql, const std::string& alias,
                                            std::string_view owner) {
  try {
    return ParseOneExpression(UnderAlias(sql, alias));
  } catch (const Exception& error) {
    return ParseOneExpression(FailingSql(owner, error));
  }
}

}  // namespace lochan::engine
