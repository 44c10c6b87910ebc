#include <format>
#include <limits>
#include <thread>

#include "api/lake_fixture.h"

namespace lochan::test {
namespace {

using QueryTest = LakeFixture;

TEST_F(QueryTest, ParametersOfEveryTypeArriveIntact) {
  const std::string text("it's \0 ?", 8);
  constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();
  auto result = connection.Query("SELECT ?, ?, ?, ?, ?, hex(?)",
                                 {nullptr, true, kLeast, 0.1, text, std::vector{std::byte{0xFF}}});
  ASSERT_TRUE(result.Next());
  EXPECT_EQ(result.Int64(0), std::nullopt);
  EXPECT_EQ(result.Text(1), "true");
  EXPECT_EQ(result.Int64(2), kLeast);
  EXPECT_EQ(result.Double(3), 0.1);
  EXPECT_EQ(result.Text(4), text);
  EXPECT_EQ(result.Text(5), "FF");
  EXPECT_FALSE(result.Next());
  EXPECT_FALSE(result.Next());
}

TEST_F(QueryTest, AResultHasRowsOrACount) {
  const auto insert = connection.Query("INSERT INTO t (id) VALUES (1), (2)");
  EXPECT_EQ(insert.rows_changed(), 2);
  EXPECT_TRUE(insert.columns().empty());

  const auto select = connection.Query("FROM t");
  EXPECT_EQ(select.rows_changed(), std::nullopt);
  ASSERT_EQ(select.columns().size(), 2);
  EXPECT_EQ(select.columns()[1].name, "name");
  EXPECT_EQ(select.columns()[1].type, "VARCHAR");
}

TEST_F(QueryTest, APreparedStatementRunsAgainAndSeesChanges) {
  auto insert = connection.Prepare("INSERT INTO t VALUES (?, ?)");
  auto count = connection.Prepare("SELECT count(*) FROM t WHERE id >= ?");
  for (const int id : {1, 2}) {
    EXPECT_EQ(insert.Execute({id, "x"}), 1);
    EXPECT_EQ(Rows(count.Query({0})), std::to_string(id));
  }
}

TEST_F(QueryTest, MistakesHaveKindsAndSpareTheConnection) {
  const auto failure = [&](const char* sql, const std::vector<Parameter>& parameters = {}) {
    return FailureOf([&] { return connection.Execute(sql, parameters); });
  };
  EXPECT_EQ(failure("SELEC"), ErrorKind::kInvalid);
  EXPECT_EQ(failure("-- nothing"), ErrorKind::kInvalid);
  EXPECT_EQ(failure("SELECT ?, ?", {1}), ErrorKind::kInvalid);
  EXPECT_EQ(failure("SELECT ?", {"\xFF"}), ErrorKind::kInvalid);
  EXPECT_EQ(failure("CREATE TABLE t (i INT)"), ErrorKind::kInvalid);
  EXPECT_EQ(failure("FROM absent"), ErrorKind::kNotFound);
  EXPECT_EQ(failure("FROM t AT (VERSION => 99)"), ErrorKind::kNotFound);
  EXPECT_EQ(failure("FROM t"), std::nullopt);
}

TEST_F(QueryTest, ReadingWhatIsNotThereThrows) {
  auto result = connection.Query("SELECT 'word'");
  EXPECT_EQ(FailureOf([&] { return result.Text(0); }), ErrorKind::kInvalid);
  ASSERT_TRUE(result.Next());
  EXPECT_EQ(FailureOf([&] { return result.Json(1); }), ErrorKind::kInvalid);
  EXPECT_EQ(FailureOf([&] { return result.Int64(0); }), ErrorKind::kInvalid);
}

TEST_F(QueryTest, AnOvertakenResultThrowsRatherThanEndEarly) {
  auto result = connection.Query("FROM range(10000000)");
  ASSERT_TRUE(result.Next());
  connection.Execute("SELECT 1");
  EXPECT_EQ(FailureOf([&] { return Rows(std::move(result)); }), ErrorKind::kInvalid);
}

TEST_F(QueryTest, AnAbandonedResultDoesNotSpoilATransaction) {
  auto transaction = connection.Begin();
  connection.Execute("INSERT INTO t VALUES (1, 'a')");
  EXPECT_TRUE(connection.Query("FROM range(10000000)").Next());
  transaction.Commit();
  EXPECT_EQ(Contents(), "1,a");
}

TEST_F(QueryTest, CancelStopsOneStatement) {
  {
    const std::jthread canceller([&](const std::stop_token& done) {
      for (; !done.stop_requested(); std::this_thread::yield()) connection.Cancel();
    });
    const char* endless = "INSERT INTO t (id) SELECT max(range) FROM range(1000000000000000)";
    EXPECT_EQ(FailureOf([&] { return connection.Execute(endless); }), ErrorKind::kCancelled);
  }
  EXPECT_EQ(Rows(connection.Query("SELECT count(*) FROM t")), "0");
}

TEST_F(QueryTest, QuotingKeepsTextAsText) {
  const std::string awkward = "a\"b'c.d; --";
  const std::string table = QuoteName(TableName{.table = awkward});
  connection.Execute(std::format("CREATE TABLE {} AS SELECT {}", table, QuoteText(awkward)));
  EXPECT_EQ(Rows(connection.Query("FROM " + QuoteName(awkward))), awkward);
}

TEST(SplitScriptTest, FindsStatementsAndWhichOfThemCreate) {
  const auto script =
      SplitScript("SELECT ';'; CREATE VIEW v AS SELECT 1;; CREATE TEMP TABLE t (i INT)");
  ASSERT_EQ(script.size(), 3);
  EXPECT_EQ(script[0].sql, "SELECT ';'");
  EXPECT_FALSE(script[0].creates);
  EXPECT_TRUE(script[1].creates);
  EXPECT_FALSE(script[2].creates);
}

}  // namespace
}  // namespace lochan::test
