#include "engine/events/eql.h"

#include <format>
#include <map>

#include "core/text.h"
#include "engine/events/eql_conditions.h"

namespace lochan::engine {
namespace {

class SequenceReader {
 public:
  SequenceReader(std::string_view query, const Table& table, const std::string& category_field)
      : tokens_(query), expressions_(tokens_, table), category_field_(category_field) {}

  Sequence Read() {
    tokens_.Expect("sequence");
    shared_keys_ = Keys();
    if (tokens_.TakeIf("with")) sequence_.longest_span = Span();
    if (shared_keys_.empty()) shared_keys_ = Keys();
    while (tokens_.IsAt("[")) {
      const Sequence::Step step = Step();
      const int64_t runs = tokens_.TakeIf("with") ? Setting("runs") : 1;
      if (runs < 1 || runs > static_cast<int64_t>(kMostSteps - sequence_.steps.size()))
        tokens_.Fail(std::format("a sequence has from 2 to {} steps", kMostSteps));
      sequence_.steps.insert(sequence_.steps.end(), runs, step);
    }
    if (tokens_.IsAt("!")) tokens_.Fail("missing events are not supported");
    if (sequence_.steps.size() < 2) tokens_.Fail("expected another step in square brackets");
    if (tokens_.TakeIf("until")) sequence_.until = Step();
    if (tokens_.IsAt("|")) tokens_.Fail("pipes are not supported. Use ORDER BY and LIMIT");
    if (tokens_.next().kind != EqlTokens::Kind::kEnd) tokens_.Fail("expected the end");
    return std::move(sequence_);
  }

 private:
  std::vector<EventKey> Keys() {
    std::vector<EventKey> keys;
    for (bool has_more = tokens_.TakeIf("by"); has_more; has_more = tokens_.TakeIf(","))
      keys.push_back(expressions_.Field());
    return keys;
  }

  int64_t Setting(std::string_view name) {
    tokens_.Expect(name);
    tokens_.Expect("=");
    const auto number = ParseInteger(tokens_.next().text);
    if (tokens_.next().kind != EqlTokens::Kind::kNumber || !number || *number > INT32_MAX)
      tokens_.Fail("expected a whole number");
    tokens_.Take();
    return number.value_or(0);
  }

  std::chrono::microseconds Span() {
    using namespace std::chrono_literals;
    const int64_t count = Setting("maxspan");
    const std::map<std::string_view, std::chrono::microseconds> units = {
        {"micros", 1us}, {"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}};
    for (const auto& [name, unit] : units) {
      if (tokens_.TakeIf(name)) return std::min(count, INT64_MAX / unit.count()) * unit;
    }
    tokens_.Fail("expected a unit: d, h, m, s, ms or micros");
  }

  std::string Category() {
    if (tokens_.TakeIf("any")) return "true";
    const EqlTokens::Kind kind = tokens_.next().kind;
    if (kind != EqlTokens::Kind::kWord && kind != EqlTokens::Kind::kString)
      tokens_.Fail("expected `any`, or an event's category");
    std::vector<std::string> parts;
    for (const std::string_view part : SplitOutsideQuotes(category_field_, '.'))
      parts.emplace_back(part);
    const auto field = expressions_.FindField(parts);
    if (!field) {
      tokens_.Fail(
          std::format("there is no field {} for the category. Write `any`, or name one with "
                      "category_column =>",
                      category_field_));
    }
    const std::string category = Quote(tokens_.Take().text, '\'');
    if (field->sort == EqlOperand::Sort::kList)
      return std::format("list_contains({}, {})", field->sql, category);
    return std::format("{} = {}", field->sql, category);
  }

  Sequence::Step Step() {
    tokens_.Expect("[");
    const std::string category = Category();
    tokens_.Expect("where");
    Sequence::Step step{std::format("({} AND {})", category, expressions_.Condition()),
                        shared_keys_};
    tokens_.Expect("]");
    std::ranges::move(Keys(), std::back_inserter(step.keys));
    if (!sequence_.steps.empty() && step.keys.size() != sequence_.steps[0].keys.size())
      tokens_.Fail("each step needs as many keys after `by` as the first");
    return step;
  }

  EqlTokens tokens_;
  EqlExpressions expressions_;
  const std::string& category_field_;
  std::vector<EventKey> shared_keys_;
  Sequence sequence_;
};

}  // namespace

Sequence ParseEqlSequence(std::string_view query, const Table& table,
                          const std::string& category_field) {
  return SequenceReader(query, table, category_field).Read();
}

}  // namespace lochan::engine
