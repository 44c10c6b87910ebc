// Finds the literals of a regular expression. DuckDB keeps its RE2 to itself, and a second one
// might read a pattern otherwise, so this knows the plain syntax and gives up on the rest.

#include <algorithm>
#include <set>

#include "search/patterns.h"
#include "search/tokens.h"

namespace lochan::search {
namespace {

constexpr size_t kMostSpellings = 16;
constexpr size_t kLongestSpelling = 1024;
constexpr int kDeepestGroup = 64;
constexpr size_t kLongestRegex = size_t{16} << 10U;

struct GiveUp : std::exception {};

// What part of an expression matches: one of the spellings, in a text that meets the conditions.
struct Spelled {
  std::set<std::string> spellings = {""};
  std::vector<Predicate> conditions;

  static Spelled Of(std::string text) { return {{std::move(text)}}; }
  static Spelled Anything() { return Of({kGap}); }
  size_t longest() const { return std::ranges::max(spellings, {}, &std::string::size).size(); }
};

class RegexReader {
 public:
  RegexReader(FieldId field, std::string_view pattern, Case letters)
      : field_(field), rest_(pattern), letters_(letters) {}

  Predicate Read(bool is_of_whole) {
    const Spelled edge = Spelled::Of(is_of_whole ? std::string(1, kEdge) : "");
    Spelled whole = Followed(Followed(edge, ReadChoices(0)), edge);
    if (!rest_.empty()) throw GiveUp();
    return ConditionOf(std::move(whole));
  }

 private:
  Predicate ConditionOf(Spelled part) const {
    std::vector<Predicate> choices;
    choices.reserve(part.spellings.size());
    for (const std::string& spelling : part.spellings)
      choices.push_back(LiteralPredicate(field_, spelling, letters_));
    part.conditions.push_back(Predicate::Any(std::move(choices)));
    return Predicate::All(std::move(part.conditions));
  }

  Spelled Followed(Spelled first, Spelled second) const {
    if (first.spellings.size() * second.spellings.size() > kMostSpellings ||
        first.longest() + second.longest() > kLongestSpelling) {
      std::vector<Predicate> conditions = std::move(first.conditions);
      conditions.push_back(ConditionOf({std::move(first.spellings)}));
      first = {{{kGap}}, std::move(conditions)};
    }
    Spelled both{{}, std::move(first.conditions)};
    std::ranges::move(second.conditions, std::back_inserter(both.conditions));
    for (const std::string& left : first.spellings) {
      for (const std::string& right : second.spellings) both.spellings.insert(left + right);
    }
    return both;
  }

  Spelled Either(std::vector<Spelled> choices) const {
    if (choices.size() == 1) return std::move(choices[0]);
    Spelled any{{}};
    bool is_plain = true;
    for (const Spelled& choice : choices) {
      any.spellings.insert(choice.spellings.begin(), choice.spellings.end());
      is_plain &= choice.conditions.empty();
    }
    if (is_plain && any.spellings.size() <= kMostSpellings) return any;
    std::vector<Predicate> conditions;
    conditions.reserve(choices.size());
    for (Spelled& choice : choices) conditions.push_back(ConditionOf(std::move(choice)));
    return {{{kGap}}, {Predicate::Any(std::move(conditions))}};
  }

  // It starts with one, and ends with one.
  Spelled OnceOrMore(Spelled part) const {
    Spelled last{part.spellings};
    return Followed(Followed(std::move(part), Spelled::Anything()), std::move(last));
  }

  bool Take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view TakeAnyOf(std::string_view bytes) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_not_of(bytes));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void TakeThrough(std::string_view end) {
    const size_t found = rest_.find(end);
    if (found == std::string_view::npos) throw GiveUp();
    rest_.remove_prefix(found + end.size());
  }

  std::string TakeCharacter() {
    if (rest_.empty()) throw GiveUp();
    size_t size = 1;
    while (size < rest_.size() && (static_cast<uint8_t>(rest_[size]) & 0xC0U) == 0x80) ++size;
    std::string taken(rest_.substr(0, size));
    rest_.remove_prefix(size);
    return taken;
  }

  Spelled ReadChoices(int depth) {
    if (depth > kDeepestGroup) throw GiveUp();
    std::vector<Spelled> choices;
    for (bool has_more = true; has_more; has_more = Take("|")) {
      std::vector<Spelled> atoms;
      while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') ReadInto(atoms, depth);
      Spelled& all = choices.emplace_back();
      for (Spelled& atom : atoms) all = Followed(std::move(all), std::move(atom));
    }
    return Either(std::move(choices));
  }

  void ReadInto(std::vector<Spelled>& atoms, int depth) {
    if (ReadRepeat(atoms)) return;
    if (Take("(")) return ReadGroup(atoms, depth);
    if (Take("\\Q")) {
      while (!rest_.empty() && !Take("\\E")) atoms.push_back(Spelled::Of(TakeCharacter()));
    } else if (Take("^") || Take("$") || Take("\\A") || Take("\\z")) {
      atoms.push_back(Spelled::Of({kEdge}));
    } else if (Take("\\b") || Take("\\B")) {
      atoms.emplace_back();
    } else if (Take("[")) {
      atoms.push_back(ReadClass());
    } else {
      atoms.push_back(Take(".") ? Spelled::Anything() : Spelled::Of(ReadCharacter()));
    }
  }

  bool ReadRepeat(std::vector<Spelled>& atoms) {
    constexpr std::string_view kDecimal = "0123456789";
    const char sign = rest_[0];
    bool may_be_none = sign != '+';
    if (sign == '{' && rest_.size() > 1 && kDecimal.find(rest_[1]) != std::string_view::npos) {
      Take("{");
      const std::string_view least = TakeAnyOf(kDecimal);
      const std::string_view most = Take(",") ? TakeAnyOf(kDecimal) : "";
      const auto is_odd = [](std::string_view n) {
        return n.size() > (n.starts_with('0') ? 1 : 4);
      };
      if (is_odd(least) || is_odd(most) || !Take("}")) throw GiveUp();
      may_be_none = least == "0";
    } else if (!Take("*") && !Take("+") && !Take("?")) {
      return false;
    }
    Take("?");
    if (atoms.empty()) throw GiveUp();
    Spelled& last = atoms.back();
    if (sign == '?') {
      last = Either({std::move(last), Spelled()});
    } else {
      last = may_be_none ? Spelled::Anything() : OnceOrMore(std::move(last));
    }
    return true;
  }

  void ReadGroup(std::vector<Spelled>& atoms, int depth) {
    if (Take("?P<") || Take("?<")) {
      TakeThrough(">");
    } else if (Take("?")) {
      // It lasts beyond its group, which only costs selectivity.
      if (TakeAnyOf("imsU-").find('i') != std::string_view::npos) letters_ = Case::kAny;
      if (Take(")")) return;
      if (!Take(":")) throw GiveUp();
    }
    atoms.push_back(ReadChoices(depth + 1));
    if (!Take(")")) throw GiveUp();
  }

  // A gap, if it is one of many, or is given by its number.
  std::string ReadCharacter() {
    if (!Take("\\")) return TakeCharacter();
    std::string sign = TakeCharacter();
    constexpr std::string_view kControlSigns = "afnrtv";
    if (const size_t control = kControlSigns.find(sign); control != std::string_view::npos)
      return {"\a\f\n\r\t\v"[control]};
    if (sign == "p" || sign == "P" || sign == "x") {
      if (Take("{")) {
        TakeThrough("}");
      } else {
        for (int left = sign == "x" ? 2 : 1; left > 0; --left) TakeCharacter();
      }
      return {kGap};
    }
    if (std::string_view("dDsSwWC").find(sign) != std::string_view::npos) return {kGap};
    if (IsTokenByte(sign[0]) || (sign[0] >= 'A' && sign[0] <= 'Z')) throw GiveUp();
    return sign;
  }

  Spelled ReadClass() {
    constexpr size_t kMostMembers = 4;
    bool is_small = !Take("^");
    Spelled members{{}};
    for (bool is_first = true; is_first || !Take("]"); is_first = false) {
      if (Take("[:")) {
        if (TakeAnyOf("^abcdefghijklmnopqrstuvwxyz").empty() || !Take(":]")) throw GiveUp();
        is_small = false;
        continue;
      }
      const bool is_class = rest_.size() > 1 && rest_[0] == '\\' &&
                            std::string_view("dDsSwWpP").find(rest_[1]) != std::string_view::npos;
      std::string member = ReadCharacter();
      Fold(member);
      members.spellings.insert(std::move(member));
      if (is_class || rest_.starts_with("-]") || !Take("-")) continue;
      ReadCharacter();
      is_small = false;
    }
    return is_small && members.spellings.size() <= kMostMembers ? members : Spelled::Anything();
  }

  FieldId field_;
  std::string_view rest_;
  Case letters_;
};

}  // namespace

Predicate RegexPredicate(FieldId field, std::string_view pattern, Case letters, bool is_of_whole) {
  try {
    if (pattern.size() <= kLongestRegex)
      return RegexReader(field, pattern, letters).Read(is_of_whole);
  } catch (const GiveUp&) {  // Every row is then tried.
  }
  return {};
}

}  // namespace lochan::search
