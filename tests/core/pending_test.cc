#include "core/pending.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "samples.h"

namespace lochan {
namespace {

InlinedRows UncommittedRows(const std::vector<int64_t>& ids) { return *SampleBatch("", {}, ids); }

std::vector<int64_t> InlinedIds(const TableContents& contents) {
  std::vector<int64_t> ids;
  for (const auto& batch : contents.inlined) {
    for (const InlinedRow& row : batch->rows) ids.push_back(row.row_id);
  }
  return ids;
}

RC_GTEST_PROP(RowSet, IsASet, ()) {
  const auto rows = rc::gen::container<std::vector<int64_t>>(rc::gen::inRange<int64_t>(0, 30));
  RowSet set;
  std::set<int64_t> twin;
  for (const auto& added :
       *rc::gen::resize(8, rc::gen::container<std::vector<std::vector<int64_t>>>(rows))) {
    set.Add(added);
    twin.insert(added.begin(), added.end());
  }
  RC_ASSERT(set.sorted() == std::vector(twin.begin(), twin.end()));
  for (int64_t row = 0; row < 30; ++row) RC_ASSERT(set.Contains(row) == twin.contains(row));
}

TEST(Pending, OnlyNewRowsGetProvisionalIds) {
  constexpr int64_t kNew = kFirstProvisionalId;
  TableChanges changes;
  changes.AddFile({.data = SampleFile({}, 10)}, {kNew});
  changes.AddFile({.data = SampleFile({}, 5, SnapshotId{1})}, {kNew + 1});
  changes.AddInlined(UncommittedRows({kNew, 7, kNew}), {});
  const TableContents seen = Overlay({}, changes);
  EXPECT_EQ(seen.files.at(0)->data.row_id_start, kNew);
  EXPECT_EQ(seen.files.at(1)->data.row_id_start, std::nullopt);
  EXPECT_THAT(InlinedIds(seen), testing::ElementsAre(kNew + 10, 7, kNew + 11));
}

TEST(Pending, InlinedStatisticsCoverEveryBatch) {
  TableChanges changes;
  changes.AddInlined(UncommittedRows({9}), {{kNumberField, {.min = "9", .max = "9"}}});
  changes.AddInlined(UncommittedRows({10}), {{kNumberField, {.min = "10", .max = "10"}}});
  EXPECT_EQ(changes.new_inlined_stats.at(kNumberField), (ColumnStats{.min = "9", .max = "10"}));
}

TEST(Pending, DeletingOnesOwnRowsLeavesNothingToWrite) {
  TableChanges changes;
  changes.AddInlined(UncommittedRows({kFirstProvisionalId}), {});
  EXPECT_TRUE(changes.Writes());
  changes.DeleteInlined(RowSetOf({kFirstProvisionalId}), {});
  EXPECT_FALSE(changes.Writes());
}

TEST(Pending, AnUpdatedRowIsSeenOnce) {
  const TableContents committed{
      .inlined = {SampleBatch("a", {1}, {0, 1}), SampleBatch("b", {2}, {2})}};
  TableChanges changes;
  changes.DeleteInlined(RowSetOf({0, 2}), committed);
  changes.AddInlined(UncommittedRows({0}), {});
  EXPECT_THAT(InlinedIds(Overlay(committed, changes)), testing::ElementsAre(1, 0));
  EXPECT_THAT(changes.deleted_committed_rows.at("b").sorted(), testing::ElementsAre(2));
  changes.DeleteInlined(RowSetOf({0}), committed);
  EXPECT_THAT(InlinedIds(Overlay(committed, changes)), testing::ElementsAre(1));
}

TEST(Pending, AFlushHidesAllThatWasInlined) {
  const FileEntry entry{.data = SampleFile({3}, 10), .inlined_deletions = {{.position = 1}}};
  const TableContents committed{.files = {std::make_shared<const FileEntry>(entry)},
                                .inlined = {SampleBatch("a", {1}, {0})}};
  TableChanges changes{.flushed_tables = std::vector<std::string>{"a"}};
  changes.folded[{3}].file.id = {4};
  const TableContents seen = Overlay(committed, changes);
  EXPECT_TRUE(seen.inlined.empty());
  EXPECT_TRUE(seen.files.at(0)->inlined_deletions.empty());
  EXPECT_EQ(seen.files.at(0)->delete_file.value().id, FileId{4});
}

TEST(Pending, SearchesAndOptionsMakeNoSnapshot) {
  const auto base = std::make_shared<const Definitions>();
  PendingCommit pending{.base = base, .definitions = base, .options = {{.key = "k"}}};
  pending.tables[{1}].searches.push_back(NumberIs(1));
  EXPECT_FALSE(pending.Writes());
  Definitions edited;
  edited.Put(Schema{.name = "s"});
  pending.definitions = std::make_shared<const Definitions>(edited);
  EXPECT_TRUE(pending.Writes());
}

}  // namespace
}  // namespace lochan
