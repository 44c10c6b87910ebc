#include "core/transforms.h"

#include <gtest/gtest.h>

#include "core/partitioning.h"
#include "core/widening.h"

namespace lochan {
namespace {

Int128 At(std::string_view text) { return ParseTimestampNanos(text).value(); }

// The hashes are the examples in appendix B of Iceberg's table specification.
TEST(Transforms, BucketsAreIcebergs) {
  EXPECT_EQ(BucketOf(int64_t{34}, INT32_MAX), 2017239379);
  EXPECT_EQ(BucketOf("iceberg", INT32_MAX), 1210000089);
  EXPECT_EQ(BucketOf(std::string_view("\0\1\2\3", 4), INT32_MAX), -188683207 & INT32_MAX);
}

TEST(Transforms, ADatePartHasBoundsUnlessItWrapsAround) {
  const Int128 first = At("1969-11-30 23:00:00");
  const auto months = DatePartRange(Transform::kMonth, first, At("1969-12-31 23:59:59"));
  ASSERT_TRUE(months);
  EXPECT_EQ(std::pair(months->min, months->max), (std::pair<int64_t, int64_t>(11, 12)));
  EXPECT_FALSE(DatePartRange(Transform::kMonth, first, At("1970-01-01")));
  EXPECT_FALSE(DatePartRange(Transform::kYear, first, At("infinity")));
}

TEST(Transforms, ALocalDatePartAllowsForEveryZone) {
  const ValueRange new_year = RangeOf(Scalar(At("2031-01-01 03:00:00")));
  Predicate in_2030 = Predicate::On(FieldId{1}, Predicate::Kind::kEqual, Int128{2030});
  in_2030.part = Transform::kYear;
  EXPECT_FALSE(MayMatch(in_2030, [&](FieldId) { return &new_year; }));
  in_2030.in_local_time = true;
  EXPECT_TRUE(MayMatch(in_2030, [&](FieldId) { return &new_year; }));
}

TEST(Partitioning, AValueCannotLeaveItsFolder) {
  const std::vector<std::string> names = {"a/b", "c"};
  EXPECT_EQ(PartitionFolder(names, {"../x", std::nullopt}),
            "a%2Fb=..%2Fx/c=__HIVE_DEFAULT_PARTITION__/");
  EXPECT_EQ(PartitionFolder(names, {std::string(300, 'x'), "1"}), "");
}

TEST(Partitioning, TransformsRoundTripOrAreUnknown) {
  for (const char* text : {"identity", "hour", "bucket(8)"})
    EXPECT_EQ(TransformText(ParsePartitionKey({}, text)), text);
  for (const char* text : {"bucket", "bucket(0)", "truncate(3)"})
    EXPECT_EQ(ParsePartitionKey({}, text).transform, Transform::kUnknown);
}

TEST(Widening, KeepsEveryValue) {
  const auto can = [](std::string_view from, std::string_view to) {
    return CanWiden(ParseType(from), ParseType(to));
  };
  EXPECT_TRUE(can("uint32", "int64") && can("int32", "float64") &&
              can("decimal(4,2)", "decimal(6,3)"));
  EXPECT_FALSE(can("uint32", "int32") || can("int8", "uint64") || can("int64", "float64") ||
               can("decimal(4,2)", "decimal(4,3)"));
}

}  // namespace
}  // namespace lochan
