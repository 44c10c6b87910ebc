#include "core/predicate.h"

#include <gmock/gmock.h>

#include <limits>

#include "samples.h"

namespace lochan {
namespace {

using enum Predicate::Kind;

bool Keeps(Type type, const ColumnStats& stats, Predicate::Kind kind, const Scalar& constant = {}) {
  const ValueRange range = RangeOf(type, stats);
  return MayMatch(Predicate::On(kNumberField, kind, constant), [&](FieldId) { return &range; });
}

TEST(Predicate, BoundsRuleOutAllThatTheyCan) {
  const ColumnStats stats{.value_count = 9, .null_count = 0, .min = "3", .max = "5"};
  const auto kept = [&](Predicate::Kind kind) {
    std::string constants;
    for (int constant = 2; constant <= 6; ++constant) {
      if (Keeps(kBigint, stats, kind, Int128{constant})) constants += std::to_string(constant);
    }
    return constants;
  };
  EXPECT_EQ(kept(kEqual), "345");
  EXPECT_EQ(kept(kNotEqual), "23456");
  EXPECT_EQ(kept(kLess), "456");
  EXPECT_EQ(kept(kLessOrEqual), "3456");
  EXPECT_EQ(kept(kGreater), "234");
  EXPECT_EQ(kept(kGreaterOrEqual), "2345");
  EXPECT_EQ(kept(kIsNull), "");
  EXPECT_FALSE(Keeps(kBigint, {.min = "3", .max = "3"}, kNotEqual, Int128{3}));
}

TEST(Predicate, OnlyIsNullMatchesAColumnOfNulls) {
  const ColumnStats nulls{.value_count = 0, .null_count = 4};
  EXPECT_TRUE(Keeps(kBigint, nulls, kIsNull));
  EXPECT_FALSE(Keeps(kBigint, nulls, kIsNotNull));
  EXPECT_FALSE(Keeps(kBigint, nulls, kNotEqual, Int128{1}));
}

TEST(Predicate, MissingOrSenselessStatisticsRuleNothingOut) {
  EXPECT_TRUE(MayMatch(NumberIs(1), [](FieldId) { return nullptr; }));
  EXPECT_TRUE(Keeps(kBigint, {}, kIsNull));
  EXPECT_TRUE(Keeps(kBigint, {.min = "x", .max = "y"}, kEqual, Int128{1}));
  EXPECT_TRUE(Keeps(kBigint, {.min = "10", .max = "9"}, kEqual, Int128{1}));
}

TEST(Predicate, NanIsAboveTheBoundsUnlessKnownToBeAbsent) {
  EXPECT_TRUE(Keeps(kDouble, {.min = "1", .max = "2"}, kGreater, 5.0));
  EXPECT_FALSE(Keeps(kDouble, {.min = "1", .max = "2", .contains_nan = true}, kLess, 0.0));
  const ColumnStats without{.min = "1", .max = "2", .contains_nan = false};
  EXPECT_FALSE(Keeps(kDouble, without, kGreater, 5.0));
  EXPECT_FALSE(Keeps(kDouble, without, kEqual, std::numeric_limits<double>::quiet_NaN()));
}

TEST(Predicate, ABoundMayDateFromWhenTheColumnWasFloat32) {
  const ColumnStats stats{.min = "0.1", .max = "0.1", .contains_nan = false};
  EXPECT_TRUE(Keeps(kDouble, stats, kEqual, 0.1));
  EXPECT_TRUE(Keeps(kDouble, stats, kEqual, double{0.1F}));
  EXPECT_FALSE(Keeps(kDouble, stats, kGreater, double{0.1F}));
}

TEST(Predicate, ALongMaximumMayBeABarePrefix) {
  const std::string prefix(256, 'm');
  EXPECT_TRUE(Keeps(kVarchar, {.min = "a", .max = prefix}, kEqual, prefix + "é"));
  EXPECT_FALSE(Keeps(kVarchar, {.min = "a", .max = prefix}, kEqual, std::string("n")));
  EXPECT_FALSE(Keeps(kVarchar, {.min = "a", .max = "m"}, kEqual, std::string("mm")));
}

TEST(Predicate, CombinesItsOperands) {
  const ValueRange one = RangeOf(Scalar(Int128{1}));
  const RangeLookup lookup = [&](FieldId) { return &one; };
  EXPECT_TRUE(MayMatch(Predicate(), lookup));
  EXPECT_FALSE(MayMatch(Predicate::Any({}), lookup));
  EXPECT_TRUE(MayMatch(Predicate::Any({NumberIs(2), NumberIs(1)}), lookup));
  EXPECT_FALSE(MayMatch(Predicate::All({NumberIs(1), NumberIs(2)}), lookup));
  const auto nested = Predicate::All({NumberIs(1), Predicate::Any({Predicate::On({7}, kIsNull)})});
  EXPECT_EQ(nested.Fields(), (std::set<FieldId>{kNumberField, {7}}));
}

}  // namespace
}  // namespace lochan
