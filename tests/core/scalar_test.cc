#include "core/scalar.h"

#include <gmock/gmock.h>

#include "samples.h"

namespace lochan {
namespace {

TEST(Scalar, NumbersAreReadExactly) {
  const Type decimal{.id = TypeId::kDecimal, .precision = 38, .scale = 2};
  EXPECT_EQ(ParseScalar(decimal, "-1.5"), Scalar(Int128{-150}));
  EXPECT_EQ(ParseScalar(decimal, ".0700"), Scalar(Int128{7}));
  EXPECT_EQ(ParseScalar({.id = TypeId::kUint64}, "18446744073709551615"),
            Scalar(Int128{UINT64_MAX}));
  EXPECT_EQ(ParseScalar(kFloat, "0.1"), Scalar(double{0.1F}));
  EXPECT_EQ(ParseScalar(kDouble, "0.1"), Scalar(0.1));
  for (const char* text :
       {"", "-", ".", "1.005", "1e3", "--1", "1.2.3", "9999999999999999999999999999999999999999"}) {
    EXPECT_EQ(ParseScalar(decimal, text), std::nullopt) << text;
  }
  EXPECT_EQ(ParseScalar(kFloat, "1e39"), std::nullopt);
}

TEST(Scalar, OrdersAsItsColumnDoes) {
  const std::vector<std::pair<TypeId, std::vector<const char*>>> ascending = {
      {TypeId::kBoolean, {"false", "1"}},
      {TypeId::kBoolean, {"0", "true"}},
      {TypeId::kInt64, {"-10", "-9", "9", "10"}},
      {TypeId::kFloat64, {"-inf", "-1e308", "5e-324", "9", "10", "inf", "nan"}},
      {TypeId::kDate, {"-infinity", "0044-03-15 (BC)", "0001-01-01", "9999-01-01", "10000-01-01"}},
      {TypeId::kTimestampTz, {"2024-01-01 12:00:00+05", "2024-01-01 08:00:00+00"}},
      {TypeId::kVarchar, {"", "10", "9", "Z", "a", "é"}},
      {TypeId::kBlob, {"", "00", "7f", "80", "FF"}},
      {TypeId::kUuid,
       {"7fffffff-0000-0000-0000-000000000000", "80000000-0000-0000-0000-000000000000"}},
  };
  for (const auto& [id, texts] : ascending) {
    for (size_t i = 0; i < texts.size(); ++i) {
      for (size_t j = 0; j < texts.size(); ++j) {
        const auto order = Compare(ParseScalar({.id = id}, texts[i]).value(),
                                   ParseScalar({.id = id}, texts[j]).value());
        EXPECT_TRUE(order == (i <=> j)) << texts[i] << " and " << texts[j];
      }
    }
  }
  EXPECT_TRUE(std::is_eq(Compare(-0.0, 0.0)));
}

TEST(Scalar, SomeTypesHaveNoBounds) {
  for (TypeId id :
       {TypeId::kInt128, TypeId::kUint128, TypeId::kInterval, TypeId::kTimeTz, TypeId::kList}) {
    EXPECT_EQ(ParseScalar({.id = id}, "1"), std::nullopt);
  }
}

TEST(Scalar, ComparingAcrossColumnsIsOurBug) {
  EXPECT_THAT([] { return Compare(1.0, Int128{1}); }, FailsWith(ErrorKind::kInternal));
}

}  // namespace
}  // namespace lochan
