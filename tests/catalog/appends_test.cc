#include <array>
#include <deque>

#include "catalog/commit/committer.h"
#include "contract.h"

namespace lochan {
namespace {

// Commits transactions as one group, as if their threads had met in the queue.
class Group {
 public:
  Group(Lake& lake, MemoryFiles& files, std::vector<PlainTransaction> transactions)
      : lake_(lake), transactions_(std::move(transactions)) {
    for (PlainTransaction& transaction : transactions_) {
      pointers_.push_back(&requests_.emplace_back(
          CommitRequest{.pending = transaction.pending(), .store = files, .policy = policy_}));
    }
  }

  void Commit() { CommitTogether(lake_, pointers_); }
  const CommitRequest& operator[](size_t place) const { return requests_[place]; }
  auto OutcomeOf(size_t place) const {
    return [error = requests_[place].error] {
      if (error) std::rethrow_exception(error);
    };
  }

 private:
  Lake& lake_;
  CommitPolicy policy_;
  std::vector<PlainTransaction> transactions_;
  std::deque<CommitRequest> requests_;
  std::vector<CommitRequest*> pointers_;
};

bool AddsSnapshots(std::span<const Statement> batch) {
  return std::ranges::any_of(batch, [](const Statement& statement) {
    return statement.sql.starts_with("INSERT INTO @ducklake_snapshot ");
  });
}

[[noreturn]] void CutTheLine() {
  throw DriverError(Fault::kDisconnected, ErrorKind::kUnavailable, "cut");
}

TEST_P(Contract, AppendsShareOneTransactionAndKeepASnapshotEach) {
  CreateTable();
  auto noted = Begin().Inline({-7});
  noted.pending().note.author = "Zoë";
  Group group(lake(), files, {Begin().Inline({1, 2}), Begin().AddFile({30, 40}), noted});
  const int64_t before = lake().pool().round_trips();
  group.Commit();
  EXPECT_EQ(lake().pool().round_trips() - before, 2);

  EXPECT_EQ(ReadAfresh(group[0].snapshot.value().id), (Numbers{1, 2}));
  EXPECT_EQ(ReadAfresh(group[1].snapshot.value().id), (Numbers{1, 2, 30, 40}));
  EXPECT_EQ(group[2].snapshot, lake().ReadPresent({}).snapshot);
  EXPECT_EQ(
      Sql("SELECT changes_made, author FROM @ducklake_snapshot_changes WHERE snapshot_id > 1 "
          "ORDER BY snapshot_id"),
      (Rows{{"inlined_insert:1", {}}, {"inserted_into_table:1", {}}, {"inlined_insert:1", "Zoë"}}));
  EXPECT_EQ(Sql("SELECT row_id FROM @ducklake_inlined_data_1_1 UNION ALL SELECT row_id_start FROM "
                "@ducklake_data_file ORDER BY 1"),
            (Rows{{0}, {1}, {2}, {4}}));
  EXPECT_EQ(
      Sql("SELECT record_count, next_row_id, min_value, max_value FROM @ducklake_table_stats, "
          "@ducklake_table_column_stats"),
      (Rows{{5, 5, "-7", "40"}}));
}

TEST_P(Contract, AnAppendThatConflictsLeavesItsGroupAlone) {
  CreateTable();
  auto outdated = Begin().Inline({1});
  Table wider = FirstTable();
  wider.columns[0].type = {.id = TypeId::kInt128};
  Begin().Put(wider).Commit();
  Group group(lake(), files, {outdated, Begin().AddFile({2})});
  group.Commit();
  EXPECT_THAT(group.OutcomeOf(0), FailsWith(ErrorKind::kConflict));
  EXPECT_EQ(group[1].snapshot.value().id, SnapshotId{3});
  EXPECT_EQ(ReadAfresh(), Numbers{2});
}

TEST_P(Contract, AGroupThatIsRefusedBlamesNobody) {
  CreateTable();
  Group group(lake(), files, {Begin().Inline({1}), Begin().Inline({2})});
  tap = [](auto batch, const auto& run) {
    if (AddsSnapshots(batch)) throw DriverError(Fault::kOther, ErrorKind::kUnavailable, "no");
    run();
  };
  group.Commit();
  for (const size_t place : {0, 1}) EXPECT_FALSE(group[place].snapshot || group[place].error);
  EXPECT_EQ(ReadAfresh(), Numbers());
}

TEST_P(Contract, AGroupAppliesOnceWhetherItsRequestOrItsReplyIsLost) {
  CreateTable();
  Numbers wanted;
  for (const bool takes_effect : {false, true}) {
    Group group(lake(), files, {Begin().Inline({1}), Begin().AddFile({2})});
    int cuts = 0;
    tap = [&](auto batch, const auto& run) {
      const bool cut = AddsSnapshots(batch) && cuts++ == 0;
      if (!cut || takes_effect) run();
      if (cut) CutTheLine();
    };
    group.Commit();
    tap = nullptr;
    wanted.insert({1, 2});
    EXPECT_EQ(cuts, takes_effect ? 1 : 2);
    EXPECT_EQ(group[1].snapshot, lake().ReadPresent({}).snapshot);
    EXPECT_EQ(ReadAfresh(), wanted);
  }
}

TEST_P(Contract, AllOfAGroupLearnThatItsOutcomeIsUnknown) {
  CreateTable();
  Group group(lake(), files, {Begin().Inline({1}), Begin().Inline({2})});
  bool down = false;
  tap = [&](auto batch, const auto& run) {
    if (!down) run();
    down |= AddsSnapshots(batch);
    if (down) CutTheLine();
  };
  group.Commit();
  EXPECT_THAT(group.OutcomeOf(0), FailsWith(ErrorKind::kUnknownOutcome, "snapshot 2"));
  EXPECT_THAT(group.OutcomeOf(1), FailsWith(ErrorKind::kUnknownOutcome, "snapshot 3"));
}

TEST_P(Contract, ALoneWriterOnPostgresAppendsInOneRoundTrip) {
  CreateTable();
  for (int64_t number = 0; number < 10; ++number) Begin().Inline({number}).Commit();
  auto transaction = Begin().Inline({10}).AddFile({11});
  const int64_t before = lake().pool().round_trips();
  transaction.Commit();
  EXPECT_EQ(lake().pool().round_trips() - before, GetParam() == "postgres" ? 1 : 2);
  EXPECT_EQ(ReadAfresh().size(), 12U);
}

TEST_P(Contract, AWriterThatWasAloneNoticesAnother) {
  CreateTable();
  const auto other = Open();
  Numbers wanted;
  for (const int64_t extreme : {-100, 100}) {
    for (int64_t number = 0; number < 10; ++number) {
      Begin().Inline({number}).Commit();
      wanted.insert(number);
    }
    auto overtaken = Begin().Inline({extreme / 2});
    PlainTransaction(*other, files).Inline({extreme}).Commit();
    overtaken.Commit();
    wanted.insert({extreme, extreme / 2});
  }
  EXPECT_EQ(ReadAfresh(), wanted);
  EXPECT_EQ(Sql("SELECT count(DISTINCT row_id) FROM @ducklake_inlined_data_1_1"), Rows{{24}});
  EXPECT_EQ(Sql("SELECT min_value, max_value FROM @ducklake_table_column_stats"),
            (Rows{{"-100", "100"}}));
}

TEST_P(Contract, ALoneWritersCommitAppliesOnceWhetherItsRequestOrItsReplyIsLost) {
  CreateTable();
  Numbers wanted;
  for (const bool takes_effect : {false, true}) {
    for (int64_t number = 0; number < 10; ++number) {
      Begin().Inline({number}).Commit();
      wanted.insert(number);
    }
    int cuts = 0;
    tap = [&](auto batch, const auto& run) {
      const bool cut = AddsSnapshots(batch) && cuts++ == 0;
      if (!cut || takes_effect) run();
      if (cut) CutTheLine();
    };
    Begin().Inline({-1}).Commit();
    tap = nullptr;
    wanted.insert(-1);
    EXPECT_EQ(cuts, takes_effect ? 1 : 2);
    EXPECT_EQ(ReadAfresh(), wanted);
  }
}

}  // namespace
}  // namespace lochan
