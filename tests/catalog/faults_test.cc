#include "contract.h"

namespace lochan {
namespace {

[[noreturn]] void Disconnect() {
  throw DriverError(Fault::kDisconnected, ErrorKind::kUnavailable, "cut");
}

bool WritesSnapshot(std::span<const Statement> batch) {
  return batch.front().sql.starts_with("INSERT INTO @ducklake_snapshot ");
}

// Cuts the connection of the next commit, after it has taken effect or before.
Tap CutOneCommit(bool takes_effect, int& cuts) {
  return [takes_effect, &cuts](auto batch, const auto& run) {
    const bool cut = cuts == 0 && WritesSnapshot(batch);
    if (!cut || takes_effect) run();
    if (!cut) return;
    ++cuts;
    Disconnect();
  };
}

TEST_P(Contract, ACommitAppliesOnceWhetherItsRequestOrItsReplyIsLost) {
  CreateTable();
  Numbers wanted;
  for (const bool takes_effect : {false, true}) {
    int cuts = 0;
    tap = CutOneCommit(takes_effect, cuts);
    const auto snapshot = Begin().AddFile({1, 2, 3}).Delete({1, 2}).Inline({4}).Commit();
    tap = nullptr;
    wanted.insert({3, 4});
    EXPECT_EQ(cuts, 1);
    EXPECT_EQ(snapshot, lake().ReadPresent({}).snapshot);
    EXPECT_EQ(ReadAfresh(), wanted);
    ExpectFilesAccountedFor();
  }
}

TEST_P(Contract, AnotherWritersSnapshotIsNotTakenForALostCommit) {
  CreateTable();
  const auto other = Open();
  int cuts = 0;
  bool overtaken = false;
  const Tap cut = CutOneCommit(/*takes_effect=*/false, cuts);
  tap = [&](auto batch, const auto& run) {
    if (cuts > 0 && !std::exchange(overtaken, true))
      PlainTransaction(*other, files).Inline({2}).Commit();
    cut(batch, run);
  };
  EXPECT_EQ(Begin().Inline({1}).Commit().value().id, SnapshotId{3});
  EXPECT_EQ(ReadAfresh(), (Numbers{1, 2}));
}

TEST_P(Contract, AnUnknownOutcomeKeepsItsFiles) {
  CreateTable();
  Begin().AddFile({1, 2, 3}).Commit();
  bool down = false;
  tap = [&](auto batch, const auto& run) {
    if (!down) run();
    down |= WritesSnapshot(batch);
    if (down) Disconnect();
  };
  EXPECT_THAT([&] { Begin().Delete({1, 2}).Commit(); },
              FailsWith(ErrorKind::kUnknownOutcome, "snapshot 3"));
  EXPECT_EQ(ReadAfresh(), Numbers{3});
  ExpectFilesAccountedFor();
}

TEST_P(Contract, RetriesAreBoundedAndLeaveNothingBehind) {
  CreateTable();
  Begin().AddFile({1, 2, 3}).Commit();
  int64_t attempts = 0;
  tap = [&](auto batch, const auto& run) {
    if (WritesSnapshot(batch)) {
      ++attempts;
      throw DriverError(Fault::kLostRace, ErrorKind::kUnavailable, "taken");
    }
    run();
  };
  EXPECT_THAT([&] { Begin().Delete({1, 2}).Commit(); },
              FailsWith(ErrorKind::kConflict, "retry count"));
  EXPECT_EQ(attempts, CommitPolicy().max_retries + 1);
  ExpectFilesAccountedFor();
}

TEST_P(Contract, ACommitThatFailsHalfWayChangesNothing) {
  CreateTable();
  Begin().AddFile({1, 2, 3}).Commit();
  auto transaction = Begin().Rename("u").Delete({1, 2});
  Sql("CREATE TABLE @ducklake_inlined_data_1_2(taken BIGINT)");
  EXPECT_THROW(transaction.Commit(), Error);
  EXPECT_EQ(Sql("SELECT table_name, end_snapshot FROM @ducklake_table"), (Rows{{"t", {}}}));
  EXPECT_EQ(lake().ReadPresent({}).snapshot, transaction.pending().snapshot);
  ExpectFilesAccountedFor();
}

}  // namespace
}  // namespace lochan
