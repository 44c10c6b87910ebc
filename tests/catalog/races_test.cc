#include <thread>

#include "contract.h"

namespace lochan {
namespace {

auto CommitOf(PlainTransaction& transaction) {
  return [&transaction] { transaction.Commit(); };
}

TEST_P(Contract, RacingInsertsAllLandOnce) {
  CreateTable();
  const auto other = Open();
  constexpr int64_t kWriters = 4;
  constexpr int64_t kEach = 3;  // Few enough that none can run out of retries.
  Numbers wanted;
  {
    std::vector<std::jthread> writers;
    for (int64_t writer = 0; writer < kWriters; ++writer) {
      for (int64_t i = 0; i < kEach; ++i) wanted.insert((writer * kEach) + i);
      writers.emplace_back([&, writer, place = writer % 2 == 0 ? &lake() : other.get()] {
        for (int64_t i = 0; i < kEach; ++i) {
          EXPECT_NO_THROW(PlainTransaction(*place, files).Inline({(writer * kEach) + i}).Commit());
        }
      });
    }
  }
  EXPECT_EQ(ReadAfresh(), wanted);
  EXPECT_EQ(Sql("SELECT count(DISTINCT row_id), count(DISTINCT begin_snapshot) FROM "
                "@ducklake_inlined_data_1_1"),
            (Rows{{wanted.size(), wanted.size()}}));
}

TEST_P(Contract, DisjointDeletesFromOneFileAreMerged) {
  CreateTable();
  Begin().AddFile({1, 2, 3, 4, 5, 6, 7, 8}).Commit();
  Begin().Delete({1, 2}).Commit();
  std::vector transactions(3, Begin());
  transactions[0].Delete({3, 4});
  transactions[1].Delete({5});
  transactions[2].Delete({6, 7});
  for (PlainTransaction& transaction : transactions) transaction.Commit();
  EXPECT_EQ(ReadAfresh(SnapshotId{4}), (Numbers{5, 6, 7, 8}));
  EXPECT_EQ(ReadAfresh(SnapshotId{5}), (Numbers{6, 7, 8}));
  EXPECT_EQ(ReadAfresh(), Numbers{8});
  ExpectFilesAccountedFor();
}

TEST_P(Contract, ADatedDeleteFileFollowsItsSnapshot) {
  CreateTable();
  Begin().AddFile({1, 2, 3, 4, 5}).Commit();
  Begin().Delete({1, 2}).Commit();
  auto late = Begin().Delete({3, 4});
  const Snapshot between = Begin().Rename("u").Commit().value();
  late.Commit();
  EXPECT_EQ(ReadAfresh(between.id), (Numbers{3, 4, 5}));
  EXPECT_EQ(ReadAfresh(), Numbers{5});
  ExpectFilesAccountedFor();
}

TEST_P(Contract, ARowIsDeletedByOnlyOne) {
  CreateTable();
  Begin().AddFile({1, 2, 3, 4, 5, 6}).AddFile({7, 8}).Inline({9}).Commit();
  // Theirs goes into the catalog, into a delete file, ends a file, and ends an inlined row.
  for (const Numbers& theirs : std::vector<Numbers>{{1}, {2, 3}, {7, 8}, {9}}) {
    auto late = Begin().Delete({*theirs.begin(), 5, 6});
    Begin().Delete(theirs).Commit();
    EXPECT_THAT(CommitOf(late), FailsWith(ErrorKind::kConflict, "deleted"));
  }
  EXPECT_EQ(ReadAfresh(), (Numbers{4, 5, 6}));
  ExpectFilesAccountedFor();
}

TEST_P(Contract, ASearchConflictsOnlyWithInsertsThatMayMatch) {
  CreateTable();
  auto apart = Begin().Delete({1}).Inline({1});
  auto in_file = Begin().Delete({11}).Inline({11});
  auto inlined = Begin().Delete({20}).Inline({20});
  Begin().AddFile({10, 12}).Inline({20}).Commit();
  EXPECT_THAT(CommitOf(in_file), FailsWith(ErrorKind::kConflict, "may match"));
  EXPECT_THAT(CommitOf(inlined), FailsWith(ErrorKind::kConflict, "may match"));
  apart.Commit();
  EXPECT_EQ(ReadAfresh(), (Numbers{1, 10, 12, 20}));
}

TEST_P(Contract, AnInsertFollowsARenameButNotADrop) {
  CreateTable();
  auto first = Begin().Inline({1});
  auto second = Begin().Inline({2});
  Begin().Rename("u").Commit();
  first.Commit();
  EXPECT_EQ(ReadAfresh(), Numbers{1});
  Begin().Drop(kFirstTable).Commit();
  EXPECT_THAT(CommitOf(second), FailsWith(ErrorKind::kConflict, "dropped"));
}

TEST_P(Contract, AFlushConflictsWithDeletesAndOtherFlushes) {
  CreateTable();
  Begin().Inline({1, 2}).Commit();
  auto flush = Begin().Flush();
  Begin().Delete({1}).Commit();
  EXPECT_THAT(CommitOf(flush), FailsWith(ErrorKind::kConflict, "flush"));
  auto again = Begin().Flush();
  auto deleting = Begin().Delete({2});
  Begin().Flush().Commit();
  EXPECT_THAT(CommitOf(again), FailsWith(ErrorKind::kConflict, "flush"));
  EXPECT_THAT(CommitOf(deleting), FailsWith(ErrorKind::kConflict, "moved"));
  EXPECT_EQ(ReadAfresh(), Numbers{2});
}

TEST_P(Contract, AFlushKeepsRowsInlinedAfterItsSnapshot) {
  CreateTable();
  Begin().Inline({1}).Commit();
  auto flush = Begin();
  Begin().Inline({2}).Commit();
  // From here, rows go into a new catalog table, and the old one looks finished.
  Begin().Rename("u").Commit();
  Begin().Inline({3}).Commit();
  flush.Flush().Commit();
  EXPECT_EQ(ReadAfresh(), (Numbers{1, 2, 3}));
}

TEST_P(Contract, AnExpiredSnapshotInBetweenIsAConflictForAllButAnAppend) {
  CreateTable();
  auto late = Begin().Delete({1}).Inline({1});
  auto append = Begin().Inline({4});
  Begin().Inline({2}).Commit();
  Begin().Inline({3}).Commit();
  Sql("DELETE FROM @ducklake_snapshot WHERE snapshot_id = 2");
  Sql("DELETE FROM @ducklake_snapshot_changes WHERE snapshot_id = 2");
  EXPECT_THAT(CommitOf(late), FailsWith(ErrorKind::kConflict, "expired"));
  append.Commit();
  EXPECT_EQ(ReadAfresh(), (Numbers{2, 3, 4}));
}

TEST_P(Contract, AnAppendNoticesADropWhoseSnapshotIsExpired) {
  CreateTable();
  auto late = Begin().Inline({1});
  Begin().Drop(kFirstTable).Commit();
  CreateTable();
  Sql("DELETE FROM @ducklake_snapshot WHERE snapshot_id = 2");
  Sql("DELETE FROM @ducklake_snapshot_changes WHERE snapshot_id = 2");
  EXPECT_THAT(CommitOf(late), FailsWith(ErrorKind::kConflict, "dropped"));
}

}  // namespace
}  // namespace lochan
