#include "core/deletes.h"

#include <gmock/gmock.h>

#include "samples.h"

namespace lochan {
namespace {

TEST(Deletes, FewRowsAreInlinedUnlessTheFileIsNew) {
  const DeleteFacts few{.newly_deleted = 1, .may_inline = true};
  EXPECT_EQ(ChooseDeleteMethod({.data = SampleFile({1}, 10)}, few), DeleteMethod::kInline);
  EXPECT_EQ(ChooseDeleteMethod({.data = SampleFile({kFirstProvisionalId}, 10)}, few),
            DeleteMethod::kNewFile);
}

TEST(Deletes, TheLastRowEndsTheFile) {
  const FileEntry entry{.data = SampleFile({1}, 10)};
  EXPECT_EQ(ChooseDeleteMethod(entry, {.already_deleted = 6, .newly_deleted = 3}),
            DeleteMethod::kNewFile);
  EXPECT_EQ(ChooseDeleteMethod(entry, {.already_deleted = 6, .newly_deleted = 4}),
            DeleteMethod::kEndDataFile);
}

TEST(Deletes, OnlyASecondFileForAKnownSnapshotIsDated) {
  FileEntry entry{.data = SampleFile({1}, 10)};
  EXPECT_EQ(ChooseDeleteMethod(entry, {.newly_deleted = 1, .id_is_known = true}),
            DeleteMethod::kNewFile);
  entry.delete_file = DeleteFile();
  EXPECT_EQ(ChooseDeleteMethod(entry, {.newly_deleted = 1, .id_is_known = true}),
            DeleteMethod::kDatedFile);
  EXPECT_EQ(ChooseDeleteMethod(entry, {.newly_deleted = 1}), DeleteMethod::kNewFile);
}

TEST(Deletes, NormalizingKeepsTheEarliestOfEachPosition) {
  std::vector<Deletion> deletions = {{5, {9}}, {1, {4}}, {5, {2}}, {1, {4}}};
  Normalize(deletions);
  EXPECT_EQ(deletions, (std::vector<Deletion>{{1, {4}}, {5, {2}}}));
}

}  // namespace
}  // namespace lochan
