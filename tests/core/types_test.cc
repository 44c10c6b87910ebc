#include "core/types.h"

#include <gmock/gmock.h>

#include "samples.h"

namespace lochan {
namespace {

TEST(Types, EveryTypeComesBackFromItsName) {
  for (int id = 0; id <= static_cast<int>(TypeId::kGeometry); ++id) {
    Type type{.id = static_cast<TypeId>(id)};
    if (type.id == TypeId::kDecimal) type = {.id = type.id, .precision = 38, .scale = 7};
    EXPECT_EQ(ParseType(ToString(type)), type) << ToString(type);
  }
}

TEST(Types, HaveTheNamesOfTheSpecification) {
  EXPECT_EQ(ToString(Type{.id = TypeId::kUint128}), "uint128");
  EXPECT_EQ(ToString(Type{.id = TypeId::kTimeTz}), "timetz");
  EXPECT_EQ(ToString(Type{.id = TypeId::kTimestampTz}), "timestamptz");
  EXPECT_EQ(ToString(Type{.id = TypeId::kUuid}), "uuid");
  EXPECT_EQ(ToString(ParseType("DECIMAL(18, 3)")), "decimal(18,3)");
  EXPECT_EQ(ParseType("timestamp_us").id, TypeId::kTimestamp);
}

TEST(Types, UnknownNamesAreUnsupported) {
  for (const char* name : {"", "int256", "decimal", "decimal()", "decimal(5)", "decimal(0,0)",
                           "decimal(39,0)", "decimal(4,5)", "decimal(4,-1)"}) {
    EXPECT_THAT([&] { ParseType(name); }, FailsWith(ErrorKind::kUnsupported, name));
  }
}

}  // namespace
}  // namespace lochan
