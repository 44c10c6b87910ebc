#include <gtest/gtest.h>

#include "core/text.h"
#include "formats/iceberg/partitioning.h"
#include "formats/iceberg/types.h"

namespace lochan::formats::iceberg {
namespace {

Type Named(const char* name) { return TypeNamed(name).value_or(Type()); }

Scalar Parsed(const char* type, const char* text) {
  return ParseScalar(Named(type), text).value_or(Scalar());
}

std::optional<int64_t> Transformed(const char* transform, const char* type, const char* text) {
  const auto bytes = PartitionValueOf({.transform = transform}, Named(type), Parsed(type, text));
  const auto value = bytes ? ScalarOfBytes(Named("int"), *bytes) : std::nullopt;
  return value ? std::optional(static_cast<int64_t>(std::get<Int128>(*value))) : std::nullopt;
}

TEST(IcebergValues, BoundsHaveTheSpecifiedBytes) {
  for (const auto& [type, text, hex] : std::initializer_list<std::array<const char*, 3>>{
           {"int", "-2", "FEFFFFFF"},
           {"date", "1969-12-31", "FFFFFFFF"},
           {"timestamptz", "1970-01-01 01:00:01+01", "40420F0000000000"},
           {"float", "1", "0000803F"},
           {"decimal(9,2)", "14.20", "058C"},
           {"decimal(9,2)", "1.28", "0080"},
           {"decimal(9,2)", "-1.28", "80"}}) {
    EXPECT_EQ(BytesOfScalar(Named(type), Parsed(type, text)), FromHex(hex)) << text;
    EXPECT_TRUE(ScalarOfBytes(Named(type), FromHex(hex).value_or("")) == Parsed(type, text))
        << text;
  }
  EXPECT_TRUE(ScalarOfBytes(Named("long"), "\xFE\xFF\xFF\xFF") == Scalar(Int128{-2}));
  EXPECT_EQ(BytesOfScalar(Named("date"), Parsed("date", "infinity")), std::nullopt);
}

// The hashes are those of the specification's appendix, without their sign bit.
TEST(IcebergValues, TransformsAreIcebergs) {
  constexpr const char* kWhole = "bucket[2147483647]";
  EXPECT_EQ(Transformed(kWhole, "int", "34"), 2017239379);
  EXPECT_EQ(Transformed(kWhole, "string", "iceberg"), 1210000089);
  EXPECT_EQ(Transformed(kWhole, "date", "2017-11-16"), (1LL << 31U) - 653330422);
  EXPECT_EQ(Transformed(kWhole, "timestamp", "2017-11-16 22:31:08"), (1LL << 31U) - 2047944441);
  for (const char* part : {"year", "month", "day", "hour"})
    EXPECT_EQ(Transformed(part, "timestamp", "1969-12-31 23:59:59.999999"), -1) << part;
  EXPECT_EQ(Transformed("month", "date", "2017-11-16"), 574);
}

TEST(IcebergValues, AFileIsInAPartitionOnlyIfItsBoundsSaySo) {
  Table table{.columns = {{{1}, "at", {TypeId::kTimestampTz}}}};
  table.partitioning = {{5}, {{{1}, Transform::kYear}, {{1}, Transform::kMonth}}};
  const PartitionSpec spec = SpecOf(table);
  ASSERT_EQ(spec.fields.at(0).transform, "month");
  // As a writer in Berlin would have it.
  const DataFile file{.partition_id = ObjectId{5}, .partition_values = {"2024", "2"}};
  const auto tuple_from = [&](const char* min) {
    return TupleOf(spec, table, file, {{{1}, {{}, 2, 0, min, "2024-02-10 00:00:00+00"}}});
  };
  EXPECT_TRUE(tuple_from("2024-02-01 01:00:00+01").has_value());
  EXPECT_FALSE(tuple_from("2024-02-01 00:30:00+01").has_value());

  table.partitioning->keys.erase(table.partitioning->keys.begin());
  EXPECT_TRUE(SpecOf(table).fields.empty());
  EXPECT_FALSE(IsWholeSpec(SpecOf(table), table));
}

}  // namespace
}  // namespace lochan::formats::iceberg
