#include "contract.h"

namespace lochan {
namespace {

// A schema with a table and a view that use every field, numbered from `first`.
Definitions RichDefinitions(ObjectId first) {
  Definitions all;
  all.Put(Schema{.id = first,
                 .uuid = kSampleUuid,
                 .name = "my \"s\".,",
                 .path = {.text = "s3://b/s/", .is_relative = false}});
  Table table = SampleTable(first.Next(), "é'?@", first);
  table.uuid = kSampleUuid;
  table.path = {.text = "t/"};
  table.folder = "s3://b/s/t/";
  table.tags = {{kCommentTag, "a table"}, {"owner", ""}};
  table.columns = {{.id = {1},
                    .name = "price?",
                    .type = {.id = TypeId::kDecimal, .precision = 18, .scale = 3},
                    .nullable = false,
                    .initial_default = "1.5",
                    .default_value = DefaultValue{.text = "1 + 1", .is_expression = true}},
                   {.id = {2},
                    .name = "m",
                    .type = {.id = TypeId::kMap},
                    .children = {{.id = {3}, .name = "key", .type = kVarchar},
                                 {.id = {4},
                                  .name = "value",
                                  .type = {.id = TypeId::kList},
                                  .children = {{.id = {5}, .name = "element", .type = kDouble}}}}},
                   {.id = {6},
                    .name = "a \"b\"",
                    .type = kVarchar,
                    .default_value = DefaultValue{},
                    .tags = {{kCommentTag, "a column"}}}};
  all.Put(table);
  View view = SampleView(table.id.Next(), "v", first);
  view.uuid = kSampleUuid;
  view.column_aliases = {"a,b", "\""};
  view.tags = {{kCommentTag, "a view"}};
  all.Put(view);
  return all;
}

Snapshot CommitRichDefinitions(PlainTransaction transaction) {
  const Definitions all = RichDefinitions(kNewObject);
  return transaction.Put(*all.schemas().begin()->second)
      .Put(*all.tables().begin()->second)
      .Put(*all.views().begin()->second)
      .Commit()
      .value();
}

TEST_P(Contract, DefinitionsComeBackUnderTheirRealIds) {
  const Snapshot made = CommitRichDefinitions(Begin());
  EXPECT_EQ(made.next_object_id, ObjectId{4});
  const auto read = Open()->GetDefinitions(made, {});
  const Definitions wanted = RichDefinitions({1});
  EXPECT_EQ(*read->FindSchema({1}), *wanted.FindSchema({1}));
  EXPECT_EQ(*read->FindTable({2}), *wanted.FindTable({2}));
  EXPECT_EQ(*read->FindView({3}), *wanted.FindView({3}));
}

TEST_P(Contract, EditsAndDropsLeaveThePastAsItWas) {
  const Snapshot made = CommitRichDefinitions(Begin());
  const auto original = lake().GetDefinitions(made, {});
  Table table = *original->FindTable({2});
  table.name = "renamed";
  table.tags = {{kCommentTag, "changed"}};
  table.columns.back().tags.clear();
  table.columns.erase(table.columns.begin());
  View view = *original->FindView({3});
  view.name = "w";
  auto editing = Begin();
  const Snapshot edited = editing.Put(table).Put(view).Commit().value();
  const Snapshot dropped = Begin().Drop({3}).Drop({2}).Drop({1}).Commit().value();

  const auto other = Open();
  const auto same_at = [&](const Snapshot& snapshot, const Definitions& wanted) {
    return Difference(*other->GetDefinitions(snapshot, {}), wanted).empty();
  };
  EXPECT_TRUE(same_at(made, *original));
  EXPECT_TRUE(same_at(edited, *editing.pending().definitions));
  EXPECT_TRUE(same_at(dropped, *lake().GetDefinitions(lake().GetSnapshot(SnapshotId{0}, {}), {})));
}

TEST_P(Contract, DefinitionsLoadInOneRoundTripAndOnlyOnce) {
  const Snapshot made = CommitRichDefinitions(Begin());
  const auto other = Open();
  const int64_t before = other->pool().round_trips();
  EXPECT_EQ(other->GetDefinitions(made, {}), other->GetDefinitions(made, {}));
  EXPECT_EQ(other->pool().round_trips() - before, 1);
}

TEST_P(Contract, ATableWithoutColumnsIsDamage) {
  CreateTable();
  Sql("DELETE FROM @ducklake_column");
  EXPECT_THAT([&] { ReadAfresh(); }, FailsWith(ErrorKind::kCorrupt, "no columns"));
}

}  // namespace
}  // namespace lochan
