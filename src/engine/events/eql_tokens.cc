#include "engine/events/eql_tokens.h"

#include <charconv>

#include "core/error.h"
#include "core/text.h"
#include "engine/duckdb.h"

namespace lochan::engine {
namespace {

bool IsEqlDigit(char byte) { return byte >= '0' && byte <= '9'; }
bool IsEqlLetter(char byte) {
  return StringUtil::CharacterIsAlpha(byte) || IsEqlDigit(byte) || byte == '_' || byte == '@';
}

}  // namespace

EqlTokens::EqlTokens(std::string_view query) : query_(query), rest_(query) { Advance(); }

void EqlTokens::Fail(std::string_view why) const {
  constexpr size_t kShownBytes = 30;
  const std::string_view there = Excerpt(query_.substr(next_at_), kShownBytes);
  throw Error(ErrorKind::kInvalid, "EQL: {}, at {}", why,
              there.empty() ? "the end" : Quote(there, '\''));
}

EqlTokens::Token EqlTokens::Take() {
  Token taken = std::move(next_);
  Advance();
  return taken;
}

bool EqlTokens::IsAt(std::string_view text) const {
  return (next_.kind == Kind::kWord || next_.kind == Kind::kSign) && next_.text == text;
}

bool EqlTokens::TakeIf(std::string_view text) {
  if (!IsAt(text)) return false;
  Advance();
  return true;
}

void EqlTokens::Expect(std::string_view text) {
  if (!TakeIf(text)) Fail(std::format("expected `{}`", text));
}

std::string EqlTokens::TakeWhile(bool (*belongs)(char)) {
  std::string taken(rest_.begin(), std::ranges::find_if_not(rest_, belongs));
  rest_.remove_prefix(taken.size());
  return taken;
}

std::string EqlTokens::TakeUntil(std::string_view end) {
  const size_t found = rest_.find(end);
  if (found == std::string_view::npos) Fail(std::format("a closing {} is missing", end));
  std::string taken(rest_.substr(0, found));
  rest_.remove_prefix(found + end.size());
  return taken;
}

void EqlTokens::SkipBlanks() {
  while (true) {
    TakeWhile(StringUtil::CharacterIsSpace);
    next_at_ = query_.size() - rest_.size();
    if (rest_.starts_with("//")) {
      TakeWhile([](char byte) { return byte != '\n'; });
    } else if (rest_.starts_with("/*")) {
      rest_.remove_prefix(2);
      TakeUntil("*/");
    } else {
      return;
    }
  }
}

std::string EqlTokens::TakeCodePoint() {
  const std::string digits = TakeUntil("}");
  int point = 0;
  const char* end = digits.data() + digits.size();
  std::array<char, 4> bytes{};
  int size = 0;
  if (std::from_chars(digits.data(), end, point, 16).ptr != end || point <= 0 ||
      !Utf8Proc::CodepointToUtf8(point, size, bytes.data()))
    Fail("\\u{…} takes a character's number in hexadecimal");
  return {bytes.data(), static_cast<size_t>(size)};
}

std::string EqlTokens::TakeString() {
  constexpr std::string_view kEscapes = "nrt\\\"";
  std::string text;
  while (true) {
    text += TakeWhile([](char byte) { return byte != '"' && byte != '\\'; });
    if (rest_.starts_with('"')) return text + TakeUntil("\"");
    if (rest_.size() < 2) Fail("a closing \" is missing");
    if (rest_.starts_with("\\u{")) {
      rest_.remove_prefix(3);
      text += TakeCodePoint();
      continue;
    }
    const size_t escape = kEscapes.find(rest_[1]);
    if (escape == std::string_view::npos) Fail("a string has an unknown escape. Write \\\\ for \\");
    text += "\n\r\t\\\""[escape];
    rest_.remove_prefix(2);
  }
}

void EqlTokens::Advance() {
  const auto take = [&](std::string_view start) {
    const bool is_there = rest_.starts_with(start);
    if (is_there) rest_.remove_prefix(start.size());
    return is_there;
  };
  SkipBlanks();
  if (rest_.empty()) {
    next_ = {};
  } else if (take(R"(""")")) {
    next_ = {Kind::kString, TakeUntil(R"(""")")};
    while (take("\"")) next_.text += '"';
  } else if (take("\"")) {
    next_ = {Kind::kString, TakeString()};
  } else if (take("`")) {
    next_ = {Kind::kQuotedName, TakeUntil("`")};
    while (take("`")) next_.text += '`' + TakeUntil("`");
  } else if (IsEqlDigit(rest_[0])) {
    next_ = {Kind::kNumber, TakeWhile(IsEqlDigit)};
    if (take(".")) next_.text += '.' + TakeWhile(IsEqlDigit);
  } else if (IsEqlLetter(rest_[0])) {
    next_ = {Kind::kWord, TakeWhile(IsEqlLetter)};
    if (take("~")) next_.text += '~';
  } else {
    for (const char* sign : {"==", "!=", "<=", ">=", "<", ">", "=", ":", "(", ")", "[",
                             "]",  ",",  ".",  "+",  "-", "*", "/", "%", "?", "!", "|"}) {
      next_ = {Kind::kSign, sign};
      if (take(sign)) return;
    }
    Fail(rest_[0] == '\'' ? "strings take double quotes" : "this character has no meaning");
  }
}

}  // namespace lochan::engine
