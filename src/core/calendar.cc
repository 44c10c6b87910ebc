#include "core/calendar.h"

#include <cstdint>
#include <format>
#include <limits>

namespace lochan {
namespace {

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr Int128 kInfiniteNanos = static_cast<Int128>(1) << 120;

// Reads text from left to right, and remembers whether any step failed.
class TextCursor {
 public:
  explicit TextCursor(std::string_view text) : rest_(text) {}

  bool Accept(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void Expect(std::string_view word) { failed_ |= !Accept(word); }

  int64_t Number(int64_t least, int64_t most) {
    int64_t value = 0;
    failed_ |= !AtDigit();
    while (AtDigit() && value <= most) value = (value * 10) + TakeDigit();
    failed_ |= value < least || value > most;
    return value;
  }

  int64_t FractionNanos() {
    int64_t nanos = 0;
    for (int64_t unit = kNanosPerSecond / 10; unit > 0 && AtDigit(); unit /= 10) {
      nanos += unit * TakeDigit();
    }
    return nanos;
  }

  bool ReadWhole() const { return !failed_ && rest_.empty(); }

 private:
  bool AtDigit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

  int TakeDigit() {
    const int digit = rest_[0] - '0';
    rest_.remove_prefix(1);
    return digit;
  }

  std::string_view rest_;
  bool failed_ = false;
};

int64_t ReadClockNanos(TextCursor& cursor) {
  int64_t seconds = cursor.Number(0, 24) * 3600;
  if (cursor.Accept(":")) seconds += cursor.Number(0, 59) * 60;
  if (cursor.Accept(":")) seconds += cursor.Number(0, 59);
  return (seconds * kNanosPerSecond) + (cursor.Accept(".") ? cursor.FractionNanos() : 0);
}

// std::chrono's years end at 32767, so whole 400-year cycles are counted apart.
std::optional<int64_t> DaysSinceEpoch(int64_t year, int64_t month, int64_t day) {
  constexpr int64_t kDaysPerCycle = 146097;
  const std::chrono::year_month_day date(std::chrono::year(static_cast<int>(year % 400)),
                                         std::chrono::month(static_cast<unsigned>(month)),
                                         std::chrono::day(static_cast<unsigned>(day)));
  if (!date.ok()) return std::nullopt;
  return std::chrono::sys_days(date).time_since_epoch().count() + (year / 400 * kDaysPerCycle);
}

}  // namespace

std::optional<Int128> ParseTimestampNanos(std::string_view text) {
  if (text == "infinity") return kInfiniteNanos;
  if (text == "-infinity") return -kInfiniteNanos;
  TextCursor cursor(text);
  int64_t year = cursor.Number(0, 9'999'999);
  cursor.Expect("-");
  const int64_t month = cursor.Number(1, 12);
  cursor.Expect("-");
  const int64_t day = cursor.Number(1, 31);
  if (cursor.Accept(" (BC)")) year = 1 - year;
  int64_t nanos = 0;
  if (cursor.Accept(" ") || cursor.Accept("T")) {
    nanos = ReadClockNanos(cursor);
    if (cursor.Accept("+")) {
      nanos -= ReadClockNanos(cursor);
    } else if (cursor.Accept("-")) {
      nanos += ReadClockNanos(cursor);
    } else {
      cursor.Accept("Z");
    }
  }
  if (!cursor.ReadWhole()) return std::nullopt;
  const auto days = DaysSinceEpoch(year, month, day);
  if (!days) return std::nullopt;
  return (static_cast<Int128>(*days) * 86400 * kNanosPerSecond) + nanos;
}

std::optional<Int128> ParseTimeNanos(std::string_view text) {
  TextCursor cursor(text);
  const int64_t nanos = ReadClockNanos(cursor);
  if (!cursor.ReadWhole()) return std::nullopt;
  return nanos;
}

std::optional<Instant> ParseInstant(std::string_view text) {
  const auto nanos = ParseTimestampNanos(text);
  if (!nanos) return std::nullopt;
  const Int128 micros = *nanos / 1000;
  if (micros != static_cast<int64_t>(micros)) return std::nullopt;
  return Instant(std::chrono::microseconds(static_cast<int64_t>(micros)));
}

std::string FormatInstant(Instant instant) { return std::format("{:%F %T}+00", instant); }

}  // namespace lochan
