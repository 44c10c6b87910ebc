#include <thread>
#include <vector>

#include "api/lake_fixture.h"

namespace lochan::test {
namespace {

using TransactionTest = LakeFixture;

TEST_F(TransactionTest, OthersSeeNothingUntilCommit) {
  auto transaction = connection.Begin();
  connection.Execute("INSERT INTO t VALUES (1, 'a')");
  EXPECT_EQ(Rows(connection.Query("FROM t")), "1,a");
  EXPECT_EQ(Contents(), "");
  transaction.Commit();
  EXPECT_EQ(Contents(), "1,a");
  EXPECT_EQ(FailureOf([&] { transaction.Commit(); }), ErrorKind::kInvalid);
}

TEST_F(TransactionTest, LeavingTheScopeRollsBack) {
  {
    const auto transaction = connection.Begin();
    connection.Execute("INSERT INTO t VALUES (1, 'a')");
    EXPECT_TRUE(connection.in_transaction());
  }
  EXPECT_FALSE(connection.in_transaction());
  EXPECT_EQ(Rows(connection.Query("FROM t")), "");
}

TEST_F(TransactionTest, AFinishedOneLeavesTheNextAlone) {
  auto first = connection.Begin();
  first.Commit();
  auto second = connection.Begin();
  connection.Execute("INSERT INTO t VALUES (1, 'a')");
  first.Rollback();
  EXPECT_EQ(FailureOf([&] { return connection.Begin(); }), ErrorKind::kInvalid);
  second.Commit();
  EXPECT_EQ(Contents(), "1,a");
}

TEST_F(TransactionTest, CommitAfterAFailedStatementSaysSo) {
  auto transaction = connection.Begin();
  connection.Execute("INSERT INTO t VALUES (1, 'a')");
  ASSERT_TRUE(FailureOf([&] { return connection.Execute("SELECT error('no')"); }));
  EXPECT_EQ(FailureOf([&] { transaction.Commit(); }), ErrorKind::kInvalid);
  EXPECT_EQ(Rows(connection.Query("FROM t")), "");
}

TEST_F(TransactionTest, TheLoserOfARaceGetsAConflict) {
  connection.Execute("INSERT INTO t VALUES (1, 'a')");
  auto transaction = connection.Begin();
  connection.Execute("UPDATE t SET name = 'loser'");
  Lake::Open(scratch / "lake").Connect().Execute("UPDATE t SET name = 'winner'");
  EXPECT_EQ(FailureOf([&] { transaction.Commit(); }), ErrorKind::kConflict);
  EXPECT_EQ(Rows(connection.Query("FROM t")), "1,winner");
}

TEST_F(TransactionTest, ThreadsWriteThroughConnectionsOfTheirOwn) {
  std::vector<std::jthread> writers(4);
  for (int64_t writer = 0; writer < 4; ++writer) {
    writers[writer] = std::jthread([this, writer] {
      auto insert = lake.Connect().Prepare("INSERT INTO t (id) VALUES (?)");
      for (int64_t n = 0; n < 25; ++n) EXPECT_EQ(insert.Execute({writer * 25 + n}), 1);
    });
  }
  writers.clear();
  EXPECT_EQ(Rows(connection.Query("SELECT count(*), count(DISTINCT id) FROM t")), "100,100");
}

}  // namespace
}  // namespace lochan::test
