#pragma once

#include <span>

#include "engine/events/eql_tokens.h"
#include "engine/events/event_queries.h"

namespace lochan::engine {

struct EqlOperand {
  // A value inside JSON is text in SQL, whatever it spells.
  enum class Sort : uint8_t { kOther, kNumber, kInJson, kList };

  std::string sql;
  Sort sort = Sort::kOther;
};

// Reads the expressions of an EQL query, and gives each as SQL.
class EqlExpressions {
 public:
  EqlExpressions(EqlTokens& tokens, const Table& table) : tokens_(tokens), table_(table) {}

  std::string Condition() { return Disjunction().sql; }
  EventKey Field();
  // A column's name may have dots. Beyond it, a name goes into a struct or into JSON. Empty if the
  // table has no such field.
  std::optional<EqlOperand> FindField(std::span<const std::string> parts) const;

 private:
  EqlOperand Chain(std::initializer_list<std::string_view> signs, EqlOperand::Sort result,
                   EqlOperand (EqlExpressions::*operand)());
  EqlOperand Disjunction();
  EqlOperand Conjunction();
  EqlOperand Negation();
  EqlOperand Comparison();
  std::string Lookup(const EqlOperand& left, const std::string& keyword);
  EqlOperand Sum();
  EqlOperand Product();
  EqlOperand Primary();
  EqlOperand Unsigned();
  EqlOperand Call(const std::string& name);
  std::string TakeName();
  std::vector<std::string> PathFrom(std::string first);
  EqlOperand RequireField(std::span<const std::string> parts, bool is_optional);

  EqlTokens& tokens_;
  const Table& table_;
  int depth_ = 0;
};

}  // namespace lochan::engine
