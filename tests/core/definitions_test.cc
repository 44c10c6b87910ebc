#include "core/definitions.h"

#include <gmock/gmock.h>

#include "samples.h"

namespace lochan {
namespace {

Columns NestedColumns() {
  return {{.id = {1},
           .name = "list",
           .type = {.id = TypeId::kList},
           .children = {{.id = {2}, .name = "element", .type = kBigint}}},
          {.id = {3}, .name = "text", .type = kVarchar}};
}

TEST(Definitions, NamesMatchInAnyCaseWithinTheirSchema) {
  Definitions all;
  all.Put(Schema{.id = {1}, .name = "Sales"});
  all.Put(SampleTable({2}, "Orders", {1}));
  all.Put(SampleView({3}, "big", {1}));
  all.Put(SampleTable({4}, "other", {5}));
  EXPECT_EQ(all.FindSchema("SALES")->id, ObjectId{1});
  EXPECT_EQ(all.FindMember({1}, "orders"), ObjectId{2});
  EXPECT_EQ(all.FindMember({1}, "other"), std::nullopt);
  EXPECT_EQ(all.FindTable({3}), nullptr);
  EXPECT_EQ(all.Members({1}), (std::vector<ObjectId>{{3}, {2}}));
}

TEST(Definitions, RenamingAndErasingFreeTheName) {
  Definitions all;
  all.Put(SampleTable({1}, "old"));
  const Definitions copy = all;
  all.Put(SampleTable({1}, "new"));
  EXPECT_EQ(all.FindMember(kMainSchema, "old"), std::nullopt);
  EXPECT_EQ(all.FindMember(kMainSchema, "new"), ObjectId{1});
  all.Erase({1});
  EXPECT_THAT(all.Members(kMainSchema), testing::IsEmpty());
  EXPECT_EQ(copy.FindTable({1})->name, "old");
}

TEST(Definitions, TheDifferenceHoldsOnlyWhatChanged) {
  Definitions before;
  for (int64_t id : {1, 2, 3}) before.Put(SampleTable({id}, std::to_string(id)));
  Definitions after = before;
  after.Put(SampleTable({1}, "1"));
  EXPECT_TRUE(Difference(before, after).empty());

  after.Put(SampleTable({kFirstProvisionalId}, "made"));
  after.Put(SampleTable({3}, "renamed"));
  after.Erase({2});
  std::vector<std::string> edits;
  for (const auto& edit : Difference(before, after).tables) {
    edits.push_back((edit.before ? edit.before->name : "") + ">" +
                    (edit.after ? edit.after->name : ""));
  }
  EXPECT_THAT(edits, testing::ElementsAre("2>", "3>renamed", ">made"));
}

TEST(Definitions, FieldsAreVisitedParentsFirst) {
  const Columns columns = NestedColumns();
  std::vector<std::string> paths;
  ForEachField(columns, [&](const Column& field, const Column* parent) {
    paths.push_back(parent != nullptr ? parent->name + "." + field.name : field.name);
  });
  EXPECT_THAT(paths, testing::ElementsAre("list", "list.element", "text"));
  EXPECT_EQ(FindField(columns, {2})->name, "element");
  EXPECT_EQ(FindField(columns, {4}), nullptr);
}

TEST(Definitions, LayoutIsFieldsAndTypesButNotComments) {
  Columns changed = NestedColumns();
  changed[0].tags[kCommentTag] = "note";
  EXPECT_TRUE(SameLayout(NestedColumns(), changed));
  changed[0].children[0].type = kDouble;
  EXPECT_FALSE(SameLayout(NestedColumns(), changed));
}

}  // namespace
}  // namespace lochan
