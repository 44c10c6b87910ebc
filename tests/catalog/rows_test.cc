#include <random>

#include "contract.h"

namespace lochan {
namespace {

// All that the catalog said of the contents, but not how the rows are batched.
Rows Flatten(const TableContents& contents) {
  Rows rows;
  for (const auto& entry : contents.files) {
    const DataFile& file = entry->data;
    rows.push_back(
        {file.id, file.path.text, file.begin_snapshot, file.partial_max, file.row_id_start});
    if (entry->delete_file) rows.push_back({entry->delete_file->id, entry->delete_file->path.text});
    for (const Deletion& row : entry->inlined_deletions)
      rows.push_back({row.position, row.snapshot});
  }
  for (const auto& batch : contents.inlined) {
    for (const InlinedRow& row : batch->rows)
      rows.push_back({batch->catalog_table, row.row_id, row.begin_snapshot, row.values.at(0)});
  }
  return rows;
}

Numbers Counting(int64_t first, int64_t count) {
  Numbers numbers;
  while (std::ssize(numbers) < count) numbers.insert(first++);
  return numbers;
}

TEST_P(Contract, FilesAndInlinedRowsShareRowIdsAndStatistics) {
  CreateTable();
  Begin().AddFile({5, 6, 7}).Commit();
  Begin().Inline({10, 9}).Commit();
  const Snapshot last = Begin().AddFile({-1}).Commit().value();
  EXPECT_EQ(Flatten(*lake().tables().Contents(FirstTable(), last, {})),
            (Rows{{0, "1", 2, {}, 0},
                  {2, "2", 4, {}, 5},
                  {"ducklake_inlined_data_1_1", 3, 3, 9},
                  {"ducklake_inlined_data_1_1", 4, 3, 10}}));
  EXPECT_EQ(Sql("SELECT * FROM @ducklake_table_stats"), (Rows{{1, 6, 6, 200}}));
  EXPECT_EQ(Sql("SELECT contains_null, min_value, max_value FROM @ducklake_table_column_stats"),
            (Rows{{false, "-1", "10"}}));
}

TEST_P(Contract, EveryWayOfDeletingKeepsHistory) {
  CreateTable();
  Begin().AddFile(Counting(0, 7)).Commit();
  const auto counts = [&] {
    return Sql(
        "SELECT delete_count, begin_snapshot, end_snapshot, partial_max FROM "
        "@ducklake_delete_file");
  };
  Begin().Delete({0}).Commit();
  EXPECT_EQ(counts(), Rows());
  Begin().Delete({1, 2}).Commit();
  EXPECT_EQ(counts(), (Rows{{2, 4, {}, {}}}));
  Begin().Delete({3, 4}).Commit();
  EXPECT_EQ(counts(), (Rows{{4, 4, {}, 5}}));
  Begin().Delete({5, 6}).Commit();
  EXPECT_EQ(counts(), (Rows{{6, 4, {}, 6}}));
  for (const auto& [snapshot, first] : {std::pair{2, 0}, {3, 1}, {4, 3}, {5, 5}, {6, 7}}) {
    EXPECT_EQ(ReadAfresh(SnapshotId{snapshot}), Counting(first, 7 - first));
  }
  ExpectFilesAccountedFor();
}

TEST_P(Contract, AFileEndsWithItsLastRowsUnlessSomeDeletionsAreInlined) {
  CreateTable();
  Begin().AddFile(Counting(0, 4)).Commit();
  Begin().Delete({0, 1}).Commit();
  Begin().Delete({2, 3}).Commit();
  EXPECT_EQ(Sql("SELECT end_snapshot FROM @ducklake_data_file"), Rows{{4}});
  EXPECT_EQ(ReadAfresh(SnapshotId{3}), Counting(2, 2));
  ExpectFilesAccountedFor();
}

TEST_P(Contract, AFileDeletedBeforeItsCommitIsNeverRecorded) {
  CreateTable();
  Begin().AddFile({1, 2}).AddFile({3, 4}).Delete({1, 2, 3}).Commit();
  EXPECT_EQ(ReadAfresh(), Numbers{4});
  EXPECT_EQ(Sql("SELECT count(*) FROM @ducklake_data_file"), Rows{{1}});
  ExpectFilesAccountedFor();
}

TEST_P(Contract, AFlushEmptiesTheCatalogAndKeepsHistory) {
  CreateTable();
  Begin().Inline({1, 2}).AddFile({3, 4}).Commit();
  Begin().Delete({1, 3}).Commit();
  Begin().Rename("u").Inline({5}).Commit();
  Begin().Flush().Commit();
  EXPECT_EQ(Sql("SELECT table_name FROM @ducklake_inlined_data_tables"),
            Rows{{"ducklake_inlined_data_1_2"}});
  EXPECT_EQ(Sql("SELECT row_id FROM @ducklake_inlined_data_1_2 UNION ALL SELECT row_id FROM "
                "@ducklake_inlined_delete_1"),
            Rows());
  EXPECT_EQ(ReadAfresh(SnapshotId{2}), (Numbers{1, 2, 3, 4}));
  EXPECT_EQ(ReadAfresh(SnapshotId{3}), (Numbers{2, 4}));
  EXPECT_EQ(ReadAfresh(), (Numbers{2, 4, 5}));
}

TEST_P(Contract, PruningSeesFilesAddedSinceItLastLooked) {
  CreateTable();
  const auto files_with = [&](int64_t number) {
    const Snapshot latest = lake().ReadPresent({}).snapshot;
    FileEntries kept = lake().tables().Contents(FirstTable(), latest, {})->files;
    lake().tables().Prune(*lake().GetDefinitions(latest, {})->FindTable(kFirstTable),
                          NumberIs(number), kept, {});
    return kept.size();
  };
  Begin().AddFile({1, 9}).AddFile({10, 19}).Commit();
  EXPECT_EQ(files_with(5), 1U);
  Begin().AddFile({4, 6}).AddFile({30}).Commit();
  EXPECT_EQ(files_with(5), 2U);
  Begin().AddFile({40}).Commit();
  Sql("DELETE FROM @ducklake_file_column_stats WHERE min_value = '40'");
  EXPECT_EQ(files_with(99), 1U);
}

TEST_P(Contract, RandomHistoriesReadAsTheModelFromAnyCache) {
  CreateTable();
  std::map<SnapshotId, Numbers> history;
  Numbers model;
  TableCache lagging(lake().pool(), 1 << 20);
  TableCache tiny(lake().pool(), 1);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the run must repeat.
  const auto below = [&](int64_t limit) { return static_cast<int64_t>(random()) % limit; };
  for (int64_t step = 0, next = 0; step < 60; ++step) {
    SCOPED_TRACE(step);
    auto transaction = Begin();
    if (below(8) == 0) transaction.Flush();
    if (below(8) == 0) transaction.Rename(std::format("t{}", step));
    for (int64_t actions = 1 + below(2); actions > 0; --actions) {
      const int64_t action = below(4);
      const Numbers numbers =
          action < 2 ? Counting(next, 1 + below(8)) : Counting(next - below(12), 1 + below(3));
      if (action < 2) {
        action == 0 ? transaction.AddFile(numbers) : transaction.Inline(numbers);
        model.insert(numbers.begin(), numbers.end());
        next += std::ssize(numbers);
      } else {
        transaction.Delete(numbers);
        for (int64_t number : numbers) model.erase(number);
      }
    }
    const auto snapshot = transaction.Commit();
    if (!snapshot) continue;
    history[snapshot->id] = model;
    ASSERT_EQ(Begin().Read(), model);
    const Rows fresh = Flatten(*TableCache(lake().pool(), 1).Contents(FirstTable(), *snapshot, {}));
    ASSERT_EQ(Flatten(*lake().tables().Contents(FirstTable(), *snapshot, {})), fresh);
    ASSERT_EQ(Flatten(*(below(3) == 0 ? lagging : tiny).Contents(FirstTable(), *snapshot, {})),
              fresh);
  }
  for (const auto& [snapshot, numbers] : history) {
    EXPECT_EQ(PlainTransaction(lake(), files, snapshot).Read(), numbers) << snapshot.value;
  }
  ExpectFilesAccountedFor();
}

TEST_P(Contract, AnInsertOfAnySizeTakesTwoRoundTrips) {
  CreateTable();
  for (int64_t count : {1, 100}) {
    auto transaction = Begin();
    for (int64_t number : Counting(0, count)) transaction.AddFile({number}).Inline({number});
    Begin().Inline({-1}).Commit();
    const int64_t before = lake().pool().round_trips();
    transaction.Commit();
    EXPECT_EQ(lake().pool().round_trips() - before, 2);
  }
  EXPECT_EQ(ReadAfresh().size(), 204U);
}

TEST_P(Contract, AnUnchangedTableIsNotReadAgain) {
  CreateTable();
  const auto contents =
      lake().tables().Contents(FirstTable(), Begin().AddFile({1}).Commit().value(), {});
  EXPECT_EQ(lake().tables().Contents(FirstTable(), Begin().Rename("u").Commit().value(), {}),
            contents);
}

}  // namespace
}  // namespace lochan
