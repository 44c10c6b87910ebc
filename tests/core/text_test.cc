#include "core/text.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

namespace lochan {
namespace {

TEST(Text, FoldsOnlyAsciiLetters) { EXPECT_EQ(FoldCase("AzZ@[É"), "azz@[É"); }

TEST(Text, QuotesByDoubling) {
  EXPECT_EQ(Quote(R"(a"b)"), R"("a""b")");
  EXPECT_EQ(Quote("it's", '\''), "'it''s'");
  EXPECT_EQ(Unquote("plain"), "plain");
  EXPECT_EQ(Unquote("\""), "\"");
}

TEST(Text, SplittingKeepsEmptyParts) {
  EXPECT_THAT(SplitOutsideQuotes(R"(,a,"b,c",)", ','),
              testing::ElementsAre("", "a", R"("b,c")", ""));
  EXPECT_THAT(SplitOutsideQuotes("", ','), testing::IsEmpty());
}

RC_GTEST_PROP(Text, QuotedNamesSurviveAList, ()) {
  const auto name = rc::gen::container<std::string>(rc::gen::element('a', '"', ',', '\0'));
  const auto names = *rc::gen::resize(6, rc::gen::container<std::vector<std::string>>(name));
  std::vector<std::string> quoted = names;
  for (std::string& each : quoted) each = Quote(each);
  const std::string list = Join(quoted, ",");
  std::vector<std::string> read;
  for (std::string_view part : SplitOutsideQuotes(list, ',')) read.push_back(Unquote(part));
  RC_ASSERT(read == names);
}

TEST(Text, IntegersAreReadWholeOrNotAtAll) {
  EXPECT_EQ(ParseInteger("-9223372036854775808"), INT64_MIN);
  for (const char* text : {"", "-", " 1", "1 ", "1.0", "9223372036854775808"}) {
    EXPECT_EQ(ParseInteger(text), std::nullopt) << text;
  }
}

TEST(Text, HexIsWrittenInCapitalsAndReadInEitherCase) {
  EXPECT_EQ(ToHex(std::string("\0\xAB", 2)), "00AB");
  EXPECT_EQ(FromHex("aBfF"), "\xAB\xFF");
  for (const char* text : {"A", "0G", "-1", "0x"}) EXPECT_EQ(FromHex(text), std::nullopt) << text;
}

}  // namespace
}  // namespace lochan
