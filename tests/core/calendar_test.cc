#include "core/calendar.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace lochan {
namespace {

constexpr Int128 kSecond = 1'000'000'000;
constexpr Int128 kDay = 86400 * kSecond;

TEST(Calendar, CountsFromTheEpoch) {
  EXPECT_EQ(ParseTimestampNanos("1970-01-01"), 0);
  EXPECT_EQ(ParseTimestampNanos("2000-02-29 00:00:01.5"), (11016 * kDay) + (3 * kSecond / 2));
  EXPECT_EQ(ParseTimestampNanos("1969-12-31T23:59:59.999999999Z"), -1);
}

TEST(Calendar, AppliesOffsets) {
  for (const char* text : {"1970-01-01 00:00:00+00", "1970-01-01 05:30:00+05:30",
                           "1969-12-31 16:00:00-08", "1970-01-01 00:19:32+00:19:32"}) {
    EXPECT_EQ(ParseTimestampNanos(text), 0) << text;
  }
}

TEST(Calendar, ReachesTheEndsOfDuckDbsDates) {
  EXPECT_EQ(ParseTimestampNanos("5881580-07-10"), (INT32_MAX - 1) * kDay);
  EXPECT_EQ(ParseTimestampNanos("5877642-06-25 (BC)"), -(INT32_MAX - 1) * kDay);
  EXPECT_EQ(ParseTimestampNanos("0001-12-31 (BC) 24:00:00"), ParseTimestampNanos("0001-01-01"));
  EXPECT_GT(ParseTimestampNanos("infinity").value(), INT32_MAX * kDay);
  EXPECT_LT(ParseTimestampNanos("-infinity").value(), INT32_MIN * kDay);
  EXPECT_EQ(ParseInstant("infinity"), std::nullopt);
}

TEST(Calendar, RefusesWhatIsNoDate) {
  for (const char* text : {"", "2024", "1900-02-29", "2024-13-01", "2024-04-31", "2024-01-01 ",
                           "2024-01-01 10:60:00", "2024-01-01 10:00:00 CET",
                           "2024-01-01 00:00:00.0000000001", "99999999999999999999-01-01"}) {
    EXPECT_EQ(ParseTimestampNanos(text), std::nullopt) << text;
  }
}

TEST(Calendar, ReadsTimesOfDay) {
  EXPECT_EQ(ParseTimeNanos("01:02:03.000000004"), (3723 * kSecond) + 4);
  EXPECT_EQ(ParseTimeNanos("24:00:00"), kDay);
  EXPECT_EQ(ParseTimeNanos("01:02:03+02"), std::nullopt);
}

TEST(Calendar, WritesMicrosecondsInUtc) {
  EXPECT_EQ(FormatInstant(Instant(std::chrono::microseconds(1705321800'000050))),
            "2024-01-15 12:30:00.000050+00");
}

RC_GTEST_PROP(Calendar, InstantsComeBackFromTheirText, ()) {
  constexpr int64_t kMillennium = 31'556'952'000'000'000;
  const auto micros = *rc::gen::resize(100, rc::gen::inRange(-kMillennium, 8 * kMillennium));
  const auto read = ParseInstant(FormatInstant(Instant(std::chrono::microseconds(micros))));
  RC_ASSERT(read.value().time_since_epoch().count() == micros);
}

}  // namespace
}  // namespace lochan
