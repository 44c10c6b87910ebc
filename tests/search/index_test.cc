#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>
#include <random>

#include "core/error.h"
#include "search/memory_index.h"
#include "search/patterns.h"

namespace lochan::search {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Optional;

// NOLINTNEXTLINE(bugprone-random-generator-seed): each run must draw the same.
std::mt19937_64 SeededRandom() { return std::mt19937_64(1); }

Predicate Containing(std::string_view literal) {
  return LiteralPredicate(MemoryIndex::kField, literal, Case::kExact);
}
Predicate EqualTo(std::string text) {
  return Predicate::On(MemoryIndex::kField, Predicate::Kind::kEqual, std::move(text));
}

std::string TextOf(std::mt19937_64& random, std::string_view alphabet, size_t size) {
  std::string text;
  while (text.size() < size) text += alphabet[random() % alphabet.size()];
  return text;
}

std::string IdOf(std::mt19937_64& random, size_t size = 32) {
  return TextOf(random, "0123456789abcdef", size);
}

TEST(Tokens, AreThoseThatAPlainLoopFinds) {
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    std::mt19937_64 random(seed);
    const std::string_view alphabet = seed % 2 == 0
                                          ? "az09AZ/:@[`{ \x7F\x80\xFF"
                                          : "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaB ";
    std::string text = TextOf(random, alphabet, random() % 300);
    Texts wanted = {""};
    for (const unsigned char byte : text) {
      if (byte >= 0x80 || std::isalnum(byte) != 0) {
        wanted.back() += static_cast<char>(byte >= 0x80 ? byte : std::tolower(byte));
      } else {
        wanted.emplace_back();
      }
    }
    std::erase(wanted, "");
    Fold(text);
    const size_t size = text.size();
    text.append(kTokenPadding, kEdge);
    Texts found;
    ForEachToken({text.data(), size}, [&](std::string_view token) { found.emplace_back(token); });
    ASSERT_EQ(found, wanted) << "seed " << seed;
  }
}

TEST(Tokens, HashesAreThoseOfTheFormat) {
  EXPECT_EQ(HashOfKey(""), 0x2D068005);
  EXPECT_EQ(HashOfKey(Int128{0}), HashOfKey(std::string(16, '\0')));
  EXPECT_EQ(HashOfKey(Int128{-2}), HashOfKey("\xFE" + std::string(15, '\xFF')));
}

// With one piece and only listed tokens, it is exact. Small memory makes for many runs.
TEST(TextIndex, GivesTheGroupsThatHaveALiteral) {
  int exact = 0;
  for (uint64_t seed = 0; seed < 8; ++seed) {
    std::mt19937_64 random(seed);
    std::vector<Texts> groups(1 + (random() % 40));
    for (Texts& texts : groups) {
      for (size_t left = random() % 200; left > 0; --left)
        texts.push_back(TextOf(random, "0123abxy-_", random() % 60));
      if (seed % 2 == 1 && random() % 4 == 0) texts.push_back("-" + TextOf(random, "01ax", 300));
    }
    const auto index =
        MemoryIndex::Of(groups, {true, seed < 4 ? size_t{150'000} : size_t{1} << 30U});
    for (int turn = 0; turn < 150; ++turn) {
      const std::string literal = TextOf(random, "0123abxy-", 1 + (random() % 7));
      Groups wanted;
      for (Group group = 0; group < groups.size(); ++group) {
        const auto has_it = [&](const std::string& text) {
          return text.find(literal) != std::string::npos;
        };
        if (std::ranges::any_of(groups[group], has_it)) wanted.push_back(group);
      }
      const auto found = index.Find(Containing(literal));
      if (!found) continue;
      ASSERT_TRUE(std::ranges::includes(*found, wanted)) << seed << " " << literal;
      if (seed % 2 == 1 || literal.find('-') != std::string::npos) continue;
      ASSERT_EQ(found, wanted) << seed << " " << literal;
      ++exact;
    }
  }
  EXPECT_GT(exact, 300);
}

TEST(TextIndex, FindsAnyPartOfIdsThatCountUp) {
  std::mt19937_64 random = SeededRandom();
  std::vector<Texts> groups(200);
  for (int64_t id = 1'099'950'000; Texts& texts : groups) {
    while (texts.size() < 500) texts.push_back(std::format("_{}_", ++id));
  }
  const auto index = MemoryIndex::Of(groups);
  for (int turn = 0; turn < 100; ++turn) {
    const std::string& text = groups[random() % groups.size()][random() % 500];
    const std::string literal = text.substr(random() % 6, 6 + (random() % 6));
    Groups wanted;
    for (Group group = 0; group < groups.size(); ++group) {
      const auto has_it = [&](const std::string& one) {
        return one.find(literal) != std::string::npos;
      };
      if (std::ranges::any_of(groups[group], has_it)) wanted.push_back(group);
    }
    ASSERT_EQ(index.Find(Containing(literal)), wanted) << literal;
  }
}

TEST(TextIndex, SeparatorsAndEdgesCloseAPiece) {
  const auto index = MemoryIndex::Of({{"x abc"}, {"abcd"}, {"zabc y"}, {"zabcd"}, {"ab c"}});
  EXPECT_THAT(index.Find(Containing("abc")), Optional(ElementsAre(0, 1, 2, 3)));
  EXPECT_THAT(index.Find(Containing(" abc")), Optional(ElementsAre(0, 1)));
  EXPECT_THAT(index.Find(Containing("ABC\n")), Optional(ElementsAre(0, 2)));
  EXPECT_THAT(index.Find(EqualTo("abc")), Optional(ElementsAre(0)));
  EXPECT_THAT(index.Find(Containing("abd")), Optional(IsEmpty()));
  EXPECT_EQ(index.Find(Containing(" - ")), std::nullopt);
}

TEST(TextIndex, ATokenThatIsTooLongMayHaveAnyPart) {
  const std::string longest(kLongestToken, 'q');
  const auto index = MemoryIndex::Of({{"=" + longest + "q;"}, {longest}, {"other"}});
  EXPECT_THAT(index.Find(Containing("zzz")), Optional(ElementsAre(0)));
  EXPECT_THAT(index.Find(Containing("=qq")), Optional(ElementsAre(0, 1)));
  EXPECT_THAT(index.Find(Containing(" qq")), Optional(ElementsAre(1)));
  EXPECT_THAT(index.Find(Containing("=" + longest + ";")), Optional(ElementsAre(1)));
  EXPECT_THAT(index.Find(Containing("=" + longest + "q;")), Optional(ElementsAre(0)));
}

TEST(TextIndex, AHugeValueIsCutOnlyBetweenTokens) {
  std::mt19937_64 random = SeededRandom();
  Texts words;
  std::string value;
  while (value.size() < 300'000) value += words.emplace_back(TextOf(random, "xyzw", 12)) + ' ';
  const auto index = MemoryIndex::Of({{value}, {"other"}}, {true, 200'000});
  std::vector<Predicate> all;
  for (const std::string& word : words) all.push_back(Containing(' ' + word + ' '));
  EXPECT_THAT(index.Find(Predicate::All(all)), Optional(ElementsAre(0)));
}

TEST(TextIndex, CrowdedIdsAreHashedUnlessItIsExact) {
  std::mt19937_64 random = SeededRandom();
  std::vector<Texts> groups(3);
  for (Texts& texts : std::span(groups).first(2)) {
    while (texts.size() < 5000) texts.push_back("trace=" + IdOf(random) + " blk_7");
  }
  groups[2] = {"blk_1234 " + IdOf(random, 20)};
  const std::string id = groups[1][0].substr(6, 32);
  const auto hashed = MemoryIndex::Of(groups);
  const auto exact = MemoryIndex::Of(groups, {.is_exact = true});
  EXPECT_LT(hashed.bytes.size(), 3 * 10'000);
  EXPECT_GT(exact.bytes.size(), 14 * 10'000);
  for (const MemoryIndex* index : {&hashed, &exact}) {
    EXPECT_THAT(index->Find(Containing(id)), Optional(ElementsAre(1)));
    EXPECT_THAT(index->Find(Containing("blk_1234")), Optional(testing::Contains(2)));
    EXPECT_THAT(index->Find(Containing(groups[2][0].substr(8, 12))), Optional(ElementsAre(2)));
  }
  EXPECT_THAT(hashed.Find(Containing("_1234")), Optional(ElementsAre(2)));
  for (const std::string& part : {id.substr(3, 12), "=" + id.substr(0, 12), id.substr(20) + " "}) {
    EXPECT_THAT(hashed.Find(Containing(part)), Optional(ElementsAre(0, 1)));
    EXPECT_THAT(exact.Find(Containing(part)), Optional(ElementsAre(1)));
  }
}

TEST(TextIndex, AWholeIdReadsLittleOfALargeDictionary) {
  std::mt19937_64 random = SeededRandom();
  std::vector<Texts> groups(20);
  for (Texts& texts : groups) {
    while (texts.size() < 10'000) texts.push_back(IdOf(random, 10));
  }
  const auto index = MemoryIndex::Of(groups);
  int64_t bytes = 0;
  EXPECT_THAT(index.Find(Containing(groups[4][0]), IndexKind::kText, &bytes),
              Optional(ElementsAre(4)));
  EXPECT_LT(15 * bytes, std::ssize(index.bytes));
  EXPECT_THAT(index.Find(Containing(groups[4][0].substr(1, 8))), Optional(ElementsAre(4)));
  EXPECT_EQ(index.Find(Containing("a1")), std::nullopt);
}

TEST(KeyIndex, FindsEachKeyInUnderThreeBytes) {
  std::mt19937_64 random = SeededRandom();
  std::vector<Texts> groups(12);
  for (size_t group = 0; group < groups.size(); ++group) {
    while (groups[group].size() < 4000) groups[group].push_back(IdOf(random));
    groups[group].emplace_back(group % 3 == 0 ? "some" : "all");
    groups[group].emplace_back("all");
  }
  const auto index = MemoryIndex::Of(groups, {.memory_bytes = 100'000}, IndexKind::kKey);
  EXPECT_LT(index.bytes.size(), 3 * 12 * 4000);
  const auto find = [&](const Predicate& keys) { return index.Find(keys, IndexKind::kKey); };
  for (Group group = 0; group < groups.size(); ++group) {
    std::vector<Predicate> keys;
    for (const std::string& key : groups[group]) keys.push_back(EqualTo(key));
    ASSERT_THAT(find(Predicate::All(keys)), Optional(ElementsAre(group)));
  }
  EXPECT_THAT(find(EqualTo("some")), Optional(ElementsAre(0, 3, 6, 9)));
  EXPECT_THAT(find(EqualTo("all")), Optional(testing::SizeIs(12)));
  EXPECT_THAT(find(EqualTo("none")), Optional(IsEmpty()));
  EXPECT_EQ(find(Containing("some")), std::nullopt);
}

TEST(Merge, RenumbersGroupsAndLeavesOutFiles) {
  const std::array parts = {MemoryIndex::Of({{"a both"}, {"b"}}), MemoryIndex::Of({{"gone both"}}),
                            MemoryIndex::Of({{"c"}, {std::string(300, 'z') + " both"}})};
  const std::array inputs = {parts[0].AsInput({1}), parts[1].AsInput({std::nullopt}),
                             parts[2].AsInput({0})};
  const auto merged = MemoryIndex::Merged(inputs, {{{1}, 0, {1, 1}}, {{2}, 0, {1, 1}}});
  EXPECT_THAT(merged.Find(EqualTo("both")), Optional(ElementsAre(1, 2)));
  EXPECT_THAT(merged.Find(EqualTo("b")), Optional(ElementsAre(3)));
  EXPECT_THAT(merged.Find(EqualTo("gone")), Optional(IsEmpty()));
  EXPECT_THAT(merged.Find(Containing("zz")), Optional(ElementsAre(1)));
}

TEST(Seal, ShowsEachFlippedBitAndAnotherObjectsBytes) {
  for (const std::string& key : {std::string(), Seal::NewKey()}) {
    const auto index = MemoryIndex::Of({{"secretword"}, {"other"}}, {}, IndexKind::kText, key);
    EXPECT_EQ(index.bytes.find("secretword") != std::string::npos, key.empty());
    for (size_t at = kObjectHeader.size(); at < index.bytes.size(); ++at) {
      MemoryIndex damaged = index;
      damaged.bytes[at] ^= 4;
      ASSERT_THROW(damaged.Find(Containing("secret")), Error) << at;
    }
    MemoryIndex misnamed = index;
    misnamed.seal.name = "another";
    EXPECT_THROW(misnamed.Open(), Error);
    EXPECT_THAT(index.Find(Containing("secret")), Optional(ElementsAre(0)));
  }
}

}  // namespace
}  // namespace lochan::search
