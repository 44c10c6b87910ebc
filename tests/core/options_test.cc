#include "core/options.h"

#include <gmock/gmock.h>

namespace lochan {
namespace {

TEST(Options, TheNarrowestScopeWins) {
  Options options;
  options.Set(
      {.key = "k", .value = "table", .scope = OptionScope::kTable, .scope_id = ObjectId{2}});
  options.Set(
      {.key = "k", .value = "schema", .scope = OptionScope::kSchema, .scope_id = ObjectId{1}});
  EXPECT_EQ(options.Find("k"), std::nullopt);
  options.Set({.key = "k", .value = "lake"});
  EXPECT_EQ(options.Find("k", {1}, {2}), "table");
  EXPECT_EQ(options.Find("k", {1}, {3}), "schema");
  EXPECT_EQ(options.Find("k", {2}, {1}), "lake");
  EXPECT_EQ(options.Find("other", {1}, {2}), std::nullopt);
}

TEST(Options, SettingAgainReplaces) {
  Options options;
  options.Set({.key = "k", .value = "old"});
  options.Set({.key = "k", .value = "new"});
  EXPECT_EQ(options.Find("k"), "new");
  EXPECT_EQ(options.all().size(), 1U);
}

}  // namespace
}  // namespace lochan
