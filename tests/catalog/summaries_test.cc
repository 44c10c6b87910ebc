#include "contract.h"

namespace lochan {
namespace {

constexpr SummaryPolicy kGroupsOfFour{.files_per_group = 4};
constexpr int64_t kRoomyCache = 1 << 20;

// File n holds 10n and 10n + 5.
void AddTens(PlainTransaction transaction, int64_t first, int64_t end) {
  for (int64_t n = first; n < end; ++n) transaction.AddFile({10 * n, (10 * n) + 5});
  transaction.Commit();
}

// The files that a query for the number would open, at the latest snapshot.
std::vector<int64_t> FilesFor(int64_t number, const Table& table, Lake& lake, TableCache& cache) {
  const TableOutline outline = cache.Outline(table, lake.ReadPresent({}).snapshot, {});
  const FileChoice choice = TableCache::Choose(table, outline, NumberIs(number), {});
  FileEntries files = cache.Fill(outline, choice, {})->files;
  cache.Prune(table, NumberIs(number), files, {});
  std::vector<int64_t> ids;
  for (const auto& entry : files) ids.push_back(entry->data.id.value);
  return ids;
}

void ExpectEachFileFound(int64_t files, const Table& table, Lake& lake, TableCache& cache) {
  for (int64_t n = 0; n < files; ++n) {
    EXPECT_EQ(FilesFor((10 * n) + 5, table, lake, cache), std::vector{n});
    EXPECT_THAT(FilesFor((10 * n) + 6, table, lake, cache), testing::IsEmpty());
  }
}

TEST_P(Contract, SummariesFollowAWriterThatKeepsNone) {
  CreateTable();
  TableCache cache(lake().pool(), kRoomyCache, kGroupsOfFour);
  for (int64_t files = 3; files <= 15; files += 3) {
    AddTens(Begin(), files - 3, files);
    ExpectEachFileFound(files, FirstTable(), lake(), cache);
  }
  const TableOutline outline = cache.Outline(FirstTable(), lake().ReadPresent({}).snapshot, {});
  EXPECT_THAT(outline.listed->files, testing::SizeIs(3));
}

TEST_P(Contract, StoredSummariesSpareANewProcessTheStatisticsOfOlderFiles) {
  CreateTable();
  AddTens(Begin(), 0, 12);
  TableCache first(lake().pool(), kRoomyCache, kGroupsOfFour);
  ExpectEachFileFound(12, FirstTable(), lake(), first);
  Sql("DELETE FROM @ducklake_file_column_stats");
  TableCache second(lake().pool(), kRoomyCache, kGroupsOfFour);
  ExpectEachFileFound(12, FirstTable(), lake(), second);
}

TEST_P(Contract, DamagedOrMissingSummariesCostOnlyTime) {
  CreateTable();
  int64_t files = 13;
  AddTens(Begin(), 0, files);
  const Cell junk = Cell::Blob{"\x01junk that is long enough"};
  const Cell stray = Cell::Blob{RangePack::Pack(std::array{FileRange{{50}, {}}})};
  for (const Statement& damage :
       Statements{{"SELECT 1"},
                  {"UPDATE @lochan_v1_file_summaries SET ranges = ?", {junk}},
                  {"UPDATE @lochan_v1_file_summaries SET overall = ?", {junk}},
                  {"UPDATE @lochan_v1_file_summaries SET overall = NULL, ranges = NULL"},
                  {"UPDATE @lochan_v1_file_summaries SET ranges = ?", {stray}},
                  {"UPDATE @lochan_v1_file_summaries SET record_count = NULL"},
                  {"UPDATE @lochan_v1_file_summaries SET end_file_id = 99 WHERE first_file_id = 8"},
                  {"DELETE FROM @lochan_v1_file_summaries WHERE first_file_id = 4"},
                  {"DROP TABLE @lochan_v1_file_summaries"}}) {
    SCOPED_TRACE(damage.sql);
    Sql(damage.sql, damage.parameters);
    TableCache cache(lake().pool(), kRoomyCache, kGroupsOfFour);
    ExpectEachFileFound(files, FirstTable(), lake(), cache);
    AddTens(Begin(), files, files + 1);
    ExpectEachFileFound(++files, FirstTable(), lake(), cache);
  }
}

TEST_P(Contract, AReaderThatMayNotWriteKeepsItsSummariesToItself) {
  CreateTable();
  AddTens(Begin(), 0, 13);
  // With no room, so that it has to make them again and again.
  TableCache cache(lake().pool(), 1, {.files_per_group = 4, .may_store = false});
  ExpectEachFileFound(13, FirstTable(), lake(), cache);
  const Statement find = lake().backend().FindTable("lochan_v1_file_summaries");
  EXPECT_THAT(Sql(find.sql, find.parameters), testing::IsEmpty());
}

TEST_P(Contract, GroupsOfDifferentSizesDoNotMix) {
  CreateTable();
  TableCache fours(lake().pool(), kRoomyCache, kGroupsOfFour);
  TableCache threes(lake().pool(), kRoomyCache, {.files_per_group = 3});
  for (int64_t files = 5; files <= 20; files += 5) {
    AddTens(Begin(), files - 5, files);
    TableCache fresh(lake().pool(), kRoomyCache, kGroupsOfFour);
    for (TableCache* cache : {files % 2 == 0 ? &fours : &threes, &fours, &threes, &fresh})
      ExpectEachFileFound(files, FirstTable(), lake(), *cache);
  }
}

TEST_P(Contract, APointQueryTakesAsManyRoundTripsOnTenTimesTheFiles) {
  CreateTable();
  int64_t files = 0;
  const auto trips_at = [&](int64_t more) {
    AddTens(Begin(), std::exchange(files, more), more);
    TableCache(lake().pool(), kRoomyCache, kGroupsOfFour).Summarize(FirstTable(), {});
    TableCache cache(lake().pool(), kRoomyCache, kGroupsOfFour);
    std::vector<int64_t> trips;
    for (int query = 0; query < 2; ++query) {
      const int64_t before = lake().pool().round_trips();
      EXPECT_EQ(FilesFor(15, FirstTable(), lake(), cache), std::vector<int64_t>{1});
      trips.push_back(lake().pool().round_trips() - before);
    }
    return trips;
  };
  const std::vector<int64_t> on_few = trips_at(9);
  EXPECT_EQ(trips_at(89), on_few);
}

}  // namespace
}  // namespace lochan
