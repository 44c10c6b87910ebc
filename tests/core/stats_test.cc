#include "core/stats.h"

#include <gmock/gmock.h>

#include "samples.h"

namespace lochan {
namespace {

ColumnStats Between(const std::string& min, const std::string& max) {
  return {.value_count = 2, .null_count = 0, .min = min, .max = max};
}

ColumnStats Storable(Type type, ColumnStats stats) {
  MakeStorable(type, stats);
  return stats;
}

TEST(Stats, UnionComparesValuesAndNotText) {
  EXPECT_EQ(Union(kBigint, Between("-2", "9"), Between("-10", "10")),
            (ColumnStats{.value_count = 4, .null_count = 0, .min = "-10", .max = "10"}));
}

TEST(Stats, UnionWithOnlyNullsKeepsTheBounds) {
  const ColumnStats nulls{.value_count = 0, .null_count = 3};
  const ColumnStats both{.value_count = 2, .null_count = 3, .min = "1", .max = "2"};
  EXPECT_EQ(Union(kBigint, nulls, Between("1", "2")), both);
  EXPECT_EQ(Union(kBigint, Between("1", "2"), nulls), both);
}

TEST(Stats, UnionWithTheUnknownIsUnknown) {
  EXPECT_EQ(Union(kBigint, Between("1", "2"), {}), ColumnStats());
  EXPECT_EQ(Union(kDouble, {.contains_nan = false}, {}).contains_nan, std::nullopt);
  EXPECT_EQ(Union(kDouble, {.contains_nan = true}, {}).contains_nan, true);
}

TEST(Stats, ATablesBoundsOnlyWiden) {
  auto table = Widen(kBigint, std::nullopt, Between("5", "9"));
  table = Widen(kBigint, table, Between("6", "10"));
  EXPECT_EQ(table, (TableColumnStats{.contains_null = false, .min = "5", .max = "10"}));
  table = Widen(kBigint, table, {.value_count = 0, .null_count = 1});
  EXPECT_EQ(table, (TableColumnStats{.contains_null = true, .min = "5", .max = "10"}));
}

TEST(Stats, ATablesFirstValuesGiveItsBounds) {
  const auto nulls = Widen(kBigint, std::nullopt, {.value_count = 0, .null_count = 1});
  EXPECT_EQ(Widen(kBigint, nulls, Between("1", "2")),
            (TableColumnStats{.contains_null = true, .min = "1", .max = "2"}));
}

TEST(Stats, ATablesRowGoesWithItsBounds) {
  EXPECT_EQ(Widen(kBigint, Widen(kBigint, std::nullopt, Between("5", "9")), {}), std::nullopt);
  EXPECT_EQ(Widen(kBigint, std::nullopt, {.value_count = 1}), std::nullopt);
}

TEST(Stats, LongTextIsCutBetweenCharactersToLooserBounds) {
  const std::string text = std::string(255, 'a') + "é and more";
  EXPECT_EQ(Storable(kVarchar, Between(text, text)),
            Between(std::string(255, 'a'), std::string(254, 'a') + "b"));
}

TEST(Stats, BoundsThatCannotBeStoredAreDropped) {
  const ColumnStats unbounded{.value_count = 2, .null_count = 0};
  EXPECT_EQ(Storable(kVarchar, Between("a", std::string(300, '\x7F'))), unbounded);
  EXPECT_EQ(Storable(kVarchar, Between(std::string("a\0b", 3), "z")), unbounded);
  EXPECT_EQ(Storable(kDouble, Between("1", "nan")), unbounded);
  EXPECT_EQ(Storable(kBigint, Between("1", "many")), unbounded);
  EXPECT_EQ(Storable({.id = TypeId::kBlob}, Between("00", std::string(600, 'F'))), unbounded);
}

}  // namespace
}  // namespace lochan
