#include "core/extra_stats.h"

#include <gtest/gtest.h>

namespace lochan {
namespace {

TEST(ExtraStats, ABoxKeepsEveryDigit) {
  GeometrySummary summary{.types = {"point"}};
  summary.axes[0] = GeometrySummary::Span{-1e-9, 0.1 + 0.2};
  const auto back = ParseGeometrySummary(ToJson(summary)).value_or(GeometrySummary());
  EXPECT_EQ(back.axes[0].value_or(GeometrySummary::Span()).min, -1e-9);
  EXPECT_EQ(back.axes[0].value_or(GeometrySummary::Span()).max, 0.1 + 0.2);
  EXPECT_FALSE(back.axes[1]);
}

TEST(ExtraStats, AUnionKeepsOnlyTheFieldsThatBothHaveInOneType) {
  const Type number{TypeId::kInt32};
  const auto left = ToJson(
      {{"\"a\"", number, {.min = "9", .max = "9"}}, {"\"b\"", number, {}}, {"\"c\"", number, {}}});
  const auto right =
      ToJson({{"\"a\"", number, {.min = "10", .max = "10"}}, {"\"b\"", {TypeId::kVarchar}, {}}});
  const VariantFields both =
      ParseVariantFields(UnionOfExtra({TypeId::kVariant}, left, right).value_or(""));
  ASSERT_EQ(both.size(), 1);
  EXPECT_EQ(both[0].path, "\"a\"");
  EXPECT_EQ(both[0].stats, (ColumnStats{.min = "9", .max = "10"}));
}

TEST(ExtraStats, WhatIsUnknownOrUnreadableSpoilsAUnion) {
  const std::string box = ToJson(GeometrySummary());
  EXPECT_EQ(UnionOfExtra({TypeId::kGeometry}, box, box), box);
  EXPECT_FALSE(UnionOfExtra({TypeId::kGeometry}, box, std::nullopt));
  for (const char* text : {"", "[1]", R"({"bbox": {"xmin": 1}, "types": []})", "{"}) {
    EXPECT_FALSE(UnionOfExtra({TypeId::kGeometry}, box, text)) << text;
    EXPECT_TRUE(ParseVariantFields(text).empty()) << text;
  }
}

}  // namespace
}  // namespace lochan
