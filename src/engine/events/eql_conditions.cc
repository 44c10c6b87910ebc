#include "engine/events/eql_conditions.h"

#include <algorithm>
#include <format>
#include <map>

#include "core/text.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

using Sort = EqlOperand::Sort;
using TokenKind = EqlTokens::Kind;

constexpr int kDeepestExpression = 100;

const Column* FindNamed(const Columns& columns, const std::string& name) {
  const auto found = std::ranges::find_if(
      columns, [&](const Column& column) { return FoldCase(column.name) == FoldCase(name); });
  return found == columns.end() ? nullptr : &*found;
}

// As a flat key, as OpenTelemetry's attributes are, or else as a path.
std::string SqlWithinJson(const std::string& json, std::span<const std::string> parts) {
  const auto step = [](std::string_view key) {
    std::string escaped = "/";
    for (const char byte : key)
      escaped += byte == '~' ? "~0" : (byte == '/' ? "~1" : std::string{byte});
    return escaped;
  };
  std::string path;
  for (const std::string& part : parts) path += step(part);
  const auto at = [&](const std::string& pointer) {
    return std::format("json_extract_string({}, {})", json, Quote(pointer, '\''));
  };
  return std::format("coalesce({}, {})", at(step(Join(parts, "."))), at(path));
}

Sort SortOf(const Column& column) {
  if (column.type.id == TypeId::kList) return Sort::kList;
  return ToLogicalType(column).IsNumeric() ? Sort::kNumber : Sort::kOther;
}

std::optional<EqlOperand> FindAmong(const Columns& columns, const std::string& parent,
                                    std::span<const std::string> parts) {
  for (size_t count = parts.size(); count > 0; --count) {
    const Column* column = FindNamed(columns, Join(parts.first(count), "."));
    if (column == nullptr) continue;
    const std::string sql =
        parent.empty() ? Quote(column->name)
                       : std::format("struct_extract({}, {})", parent, Quote(column->name, '\''));
    if (count == parts.size()) return EqlOperand{sql, SortOf(*column)};
    if (column->type.id == TypeId::kJson)
      return EqlOperand{SqlWithinJson(sql, parts.subspan(count)), Sort::kInJson};
    if (column->type.id == TypeId::kStruct)
      return FindAmong(column->children, sql, parts.subspan(count));
  }
  return std::nullopt;
}

std::string LikePatternOf(std::string_view wildcards) {
  std::string pattern;
  for (const char byte : wildcards) {
    if (byte == '%' || byte == '_' || byte == '\\') pattern += '\\';
    pattern += byte == '*' ? '%' : (byte == '?' ? '_' : byte);
  }
  return pattern;
}

std::string NumberSql(const EqlOperand& operand) {
  return operand.sort == Sort::kInJson ? std::format("TRY_CAST({} AS DOUBLE)", operand.sql)
                                       : operand.sql;
}

// Beside a number or another of its kind, a value inside JSON is the number that it spells. Whole
// ones keep all their digits.
std::string ComparisonSql(const EqlOperand& left, std::string_view sign, const EqlOperand& right) {
  const auto compare = [&](const auto& sql_of) {
    return std::format("({} {} {})", sql_of(left), sign, sql_of(right));
  };
  const auto as_is = [](const EqlOperand& side) { return side.sql; };
  const int in_json = int{left.sort == Sort::kInJson} + int{right.sort == Sort::kInJson};
  const bool has_number = left.sort == Sort::kNumber || right.sort == Sort::kNumber;
  if (in_json == 0 || (in_json == 1 && !has_number)) return compare(as_is);
  const auto all_spell = [&](const char* pattern) {
    const auto spells = [&](const EqlOperand& side) {
      return side.sort == Sort::kInJson
                 ? std::format("regexp_full_match({}, '{}')", side.sql, pattern)
                 : "true";
    };
    return spells(left) + " AND " + spells(right);
  };
  const auto as_whole = [](const EqlOperand& side) {
    return side.sort == Sort::kInJson ? std::format("TRY_CAST({} AS HUGEINT)", side.sql) : side.sql;
  };
  return std::format("(CASE WHEN {} THEN {} WHEN {} THEN {} ELSE {} END)",
                     all_spell(R"(-?(0|[1-9]\d{0,19}))"), compare(as_whole),
                     all_spell(R"(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?)"), compare(NumberSql),
                     has_number ? compare(NumberSql) : compare(as_is));
}

}  // namespace

std::optional<EqlOperand> EqlExpressions::FindField(std::span<const std::string> parts) const {
  return FindAmong(table_.columns, "", parts);
}

std::string EqlExpressions::TakeName() {
  const TokenKind kind = tokens_.next().kind;
  if (kind != TokenKind::kWord && kind != TokenKind::kQuotedName) tokens_.Fail("expected a field");
  return tokens_.Take().text;
}

std::vector<std::string> EqlExpressions::PathFrom(std::string first) {
  std::vector<std::string> parts = {std::move(first)};
  while (tokens_.TakeIf(".")) {
    if (parts.size() == kDeepestExpression) tokens_.Fail("the field is nested too deeply");
    parts.push_back(TakeName());
  }
  return parts;
}

EqlOperand EqlExpressions::RequireField(std::span<const std::string> parts, bool is_optional) {
  const auto found = FindField(parts);
  if (!found && !is_optional)
    tokens_.Fail(std::format("\"{}\" has no field {}", table_.name, Join(parts, ".")));
  return found.value_or(EqlOperand{"NULL"});
}

EventKey EqlExpressions::Field() {
  const bool is_optional = tokens_.TakeIf("?");
  const std::vector<std::string> parts = PathFrom(TakeName());
  return {RequireField(parts, is_optional).sql, Join(parts, "."), is_optional};
}

EqlOperand EqlExpressions::Chain(std::initializer_list<std::string_view> signs, Sort result,
                                 EqlOperand (EqlExpressions::*operand)()) {
  EqlOperand first = (this->*operand)();
  const auto is_next = [&](std::string_view sign) { return tokens_.IsAt(sign); };
  if (std::ranges::none_of(signs, is_next)) return first;
  const auto sql_of = [&](const EqlOperand& one) {
    return result == Sort::kNumber ? NumberSql(one) : one.sql;
  };
  std::string sql = sql_of(first);
  while (std::ranges::any_of(signs, is_next)) {
    const std::string sign = tokens_.Take().text;
    // Integers divide to integers.
    sql += std::format(" {} {}", sign == "/" ? "//" : sign, sql_of((this->*operand)()));
  }
  return {"(" + sql + ")", result};
}

EqlOperand EqlExpressions::Disjunction() {
  return Chain({"or"}, Sort::kOther, &EqlExpressions::Conjunction);
}
EqlOperand EqlExpressions::Conjunction() {
  return Chain({"and"}, Sort::kOther, &EqlExpressions::Negation);
}
EqlOperand EqlExpressions::Sum() {
  return Chain({"+", "-"}, Sort::kNumber, &EqlExpressions::Product);
}
EqlOperand EqlExpressions::Product() {
  return Chain({"*", "/", "%"}, Sort::kNumber, &EqlExpressions::Primary);
}

// A test of a field that is missing is false, and so its opposite is true.
EqlOperand EqlExpressions::Negation() {
  if (++depth_ > kDeepestExpression) tokens_.Fail("the condition is nested too deeply");
  EqlOperand found = tokens_.TakeIf("not")
                         ? EqlOperand{std::format("({} IS NOT TRUE)", Negation().sql)}
                         : Comparison();
  --depth_;
  return found;
}

EqlOperand EqlExpressions::Comparison() {
  // An operand's SQL is repeated, so that of nested comparisons would grow exponentially.
  constexpr size_t kLongestSql = size_t{16} << 20U;
  const auto checked = [&](std::string sql) {
    if (sql.size() > kLongestSql) tokens_.Fail("the condition is too large");
    return EqlOperand{std::move(sql)};
  };
  EqlOperand left = Sum();
  if (tokens_.IsAt("=")) tokens_.Fail("write == or : for equality");
  for (const std::string_view sign : {"==", "!=", "<=", ">=", "<", ">"}) {
    if (!tokens_.TakeIf(sign)) continue;
    const bool is_of_null = tokens_.IsAt("null");
    const EqlOperand right = Sum();
    if (sign == "==" && is_of_null) return {std::format("({} IS NULL)", left.sql)};
    return checked(ComparisonSql(left, sign == "!=" ? "IS DISTINCT FROM" : sign, right));
  }
  const bool is_negated = tokens_.TakeIf("not");
  for (const char* keyword : {"in", "in~", ":", "like", "like~", "regex", "regex~"}) {
    if (!tokens_.TakeIf(keyword)) continue;
    const std::string found = Lookup(left, keyword);
    return checked(is_negated ? std::format("({} IS NOT TRUE)", found) : found);
  }
  if (is_negated) tokens_.Fail("expected `in`");
  return left;
}

std::string EqlExpressions::Lookup(const EqlOperand& left, const std::string& keyword) {
  const std::string& text = left.sql;
  const bool ignores_case = keyword == ":" || keyword.ends_with('~');
  const auto choice = [&] {
    if (keyword.starts_with("in"))
      return ignores_case ? std::format("lower({}) = lower({})", text, Sum().sql)
                          : ComparisonSql(left, "=", Sum());
    if (tokens_.next().kind != TokenKind::kString) tokens_.Fail("expected a string");
    const std::string pattern = tokens_.Take().text;
    if (keyword.starts_with("regex")) {
      return std::format("regexp_full_match({}, {}, '{}')", text, Quote(pattern, '\''),
                         ignores_case ? "si" : "s");
    }
    return std::format("{} {} {} ESCAPE '\\'", text, ignores_case ? "ILIKE" : "LIKE",
                       Quote(LikePatternOf(pattern), '\''));
  };
  if (keyword.starts_with("in") && !tokens_.IsAt("(")) tokens_.Fail("expected a list in brackets");
  const bool is_list = tokens_.TakeIf("(");
  std::string sql = choice();
  while (is_list && tokens_.TakeIf(",")) sql += " OR " + choice();
  if (is_list) tokens_.Expect(")");
  return "(" + sql + ")";
}

EqlOperand EqlExpressions::Primary() {
  bool is_minus = false;
  while (tokens_.IsAt("-") || tokens_.IsAt("+")) is_minus ^= tokens_.Take().text == "-";
  if (!is_minus) return Unsigned();
  return {std::format("(- {})", NumberSql(Unsigned())), Sort::kNumber};
}

EqlOperand EqlExpressions::Unsigned() {
  if (tokens_.TakeIf("(")) {
    EqlOperand inner = Disjunction();
    tokens_.Expect(")");
    return inner;
  }
  const TokenKind kind = tokens_.next().kind;
  if (kind == TokenKind::kString) return {Quote(tokens_.Take().text, '\'')};
  if (kind == TokenKind::kNumber) {
    const std::string number = tokens_.Take().text;
    return {number.find('.') == std::string::npos ? number : number + "0::DOUBLE", Sort::kNumber};
  }
  if (tokens_.IsAt("true") || tokens_.IsAt("false") || tokens_.IsAt("null"))
    return {tokens_.Take().text};
  const bool is_optional = tokens_.TakeIf("?");
  const std::string name = TakeName();
  if (kind == TokenKind::kWord && tokens_.IsAt("(")) return Call(name);
  return RequireField(PathFrom(name), is_optional);
}

EqlOperand EqlExpressions::Call(const std::string& name) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) > 0;
  };
  const bool is_arithmetic = is_among({"add", "subtract", "multiply", "divide", "modulo"});
  // By their names and the numbers of their arguments.
  static const std::map<std::pair<std::string_view, size_t>, std::string_view> kFunctions = {
      {{"add", 2}, "({} + {})"},
      {{"subtract", 2}, "({} - {})"},
      {{"multiply", 2}, "({} * {})"},
      {{"divide", 2}, "({} // {})"},
      {{"modulo", 2}, "({} % {})"},
      {{"length", 1}, "length({})"},
      {{"string", 1}, "CAST({} AS VARCHAR)"},
      {{"number", 1}, "TRY_CAST({} AS DOUBLE)"},
      {{"startsWith", 2}, "prefix({}, {})"},
      {{"startsWith~", 2}, "prefix(lower({}), lower({}))"},
      {{"endsWith", 2}, "suffix({}, {})"},
      {{"endsWith~", 2}, "suffix(lower({}), lower({}))"},
      {{"stringContains", 2}, "contains({}, {})"},
      {{"stringContains~", 2}, "contains(lower({}), lower({}))"},
      {{"indexOf", 2}, "nullif(strpos({}, {}) - 1, -1)"},
      {{"indexOf~", 2}, "nullif(strpos(lower({}), lower({})) - 1, -1)"},
  };
  std::vector<std::string> arguments;
  tokens_.Expect("(");
  for (bool has_more = true; has_more; has_more = tokens_.TakeIf(","))
    arguments.push_back(is_arithmetic ? NumberSql(Disjunction()) : Condition());
  const auto found = kFunctions.find({name, arguments.size()});
  if (name != "concat" && found == kFunctions.end())
    tokens_.Fail(std::format("there is no function {} of {}", name,
                             Counted(std::ssize(arguments), "argument")));
  tokens_.Expect(")");
  if (name == "concat") return {std::format("('' || {})", Join(arguments, " || "))};
  const bool gives_number = is_arithmetic || is_among({"length", "number", "indexOf", "indexOf~"});
  return {std::vformat(found->second, std::make_format_args(arguments.front(), arguments.back())),
          gives_number ? Sort::kNumber : Sort::kOther};
}

}  // namespace lochan::engine
