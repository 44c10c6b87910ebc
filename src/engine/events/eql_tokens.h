#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lochan::engine {

// Takes the text of an EQL query from the left. Its errors are kInvalid, and say where.
class EqlTokens {
 public:
  enum class Kind : uint8_t { kEnd, kWord, kQuotedName, kNumber, kString, kSign };
  struct Token {
    Kind kind = Kind::kEnd;
    std::string text;  // Without quotes and escapes. A word includes its `~`.
  };

  explicit EqlTokens(std::string_view query);

  const Token& next() const { return next_; }
  Token Take();
  // A word or a sign.
  bool IsAt(std::string_view text) const;
  bool TakeIf(std::string_view text);
  void Expect(std::string_view text);
  [[noreturn]] void Fail(std::string_view why) const;

 private:
  void Advance();
  void SkipBlanks();
  std::string TakeWhile(bool (*belongs)(char));
  std::string TakeUntil(std::string_view end);
  std::string TakeString();
  std::string TakeCodePoint();

  std::string_view query_;
  std::string_view rest_;
  size_t next_at_ = 0;
  Token next_;
};

}  // namespace lochan::engine
