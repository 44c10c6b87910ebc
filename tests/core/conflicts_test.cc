#include "core/conflicts.h"

#include <gmock/gmock.h>

#include "samples.h"

namespace lochan {
namespace {

using Action = std::function<void(Definitions&)>;

constexpr ObjectId kOurs{kFirstProvisionalId};

template <typename T>
Action Puts(const T& object) {
  return [object](Definitions& all) { all.Put(object); };
}

Action Drops(ObjectId id) {
  return [id](Definitions& all) { all.Erase(id); };
}

void Nothing(Definitions& /*all*/) {}

// Both start from table 1 and view 2 in the main schema, and the empty schema 3.
std::function<void()> Race(const Action& ours, const Action& theirs, bool we_insert = false) {
  Definitions base;
  base.Put(Schema{.id = kMainSchema, .name = "main"});
  base.Put(SampleTable({1}, "t"));
  base.Put(SampleView({2}, "v"));
  base.Put(Schema{.id = {3}, .name = "s"});
  Definitions edited = base;
  Definitions latest = base;
  ours(edited);
  theirs(latest);
  PendingCommit pending{.base = std::make_shared<const Definitions>(base),
                        .definitions = std::make_shared<const Definitions>(edited)};
  if (we_insert) pending.tables[{1}].AddFile({.data = SampleFile({}, 1)}, {kFirstProvisionalId});
  return [=] { CheckDefinitions(pending, latest); };
}

auto Conflicts(const std::string& words) { return FailsWith(ErrorKind::kConflict, words); }

TEST(Conflicts, ANameGoesToTheFirstToCommit) {
  EXPECT_THAT(Race(Puts(SampleTable(kOurs, "x")), Puts(SampleView({4}, "X"))),
              Conflicts("taken that name"));
  EXPECT_THAT(Race(Puts(SampleView({2}, "x")), Puts(SampleTable({1}, "x"))),
              Conflicts("taken that name"));
  EXPECT_THAT(Race(Puts(Schema{.id = kOurs, .name = "x"}), Puts(Schema{.id = {4}, .name = "X"})),
              Conflicts("taken that name"));
  EXPECT_NO_THROW(Race(Puts(SampleTable(kOurs, "x")), Puts(SampleTable({4}, "x", {3})))());
}

TEST(Conflicts, ReplacingAnObjectDoesNotConflictWithItself) {
  const Action replace = [](Definitions& all) {
    all.Erase({1});
    all.Put(SampleView(kOurs, "t"));
    all.Erase({3});
    all.Put(Schema{.id = kOurs.Next(), .name = "s"});
  };
  EXPECT_NO_THROW(Race(replace, Drops({2}))());
}

TEST(Conflicts, AnObjectIsChangedByOnlyOne) {
  EXPECT_THAT(Race(Drops({1}), Drops({1})), Conflicts("has dropped it"));
  EXPECT_THAT(Race(Drops({3}), Drops({3})), Conflicts("has dropped it"));
  EXPECT_THAT(Race(Puts(SampleView({2}, "x")), Drops({2})), Conflicts("has dropped it"));
  EXPECT_THAT(Race(Drops({1}), Puts(SampleTable({1}, "x"))), Conflicts("has altered it"));
}

TEST(Conflicts, NothingIsLeftInADroppedSchema) {
  EXPECT_THAT(Race(Puts(SampleTable(kOurs, "x", {3})), Drops({3})),
              Conflicts("dropped its schema"));
  EXPECT_THAT(Race(Drops({3}), Puts(SampleView({4}, "x", {3}))),
              Conflicts("created something in it"));
}

TEST(Conflicts, AnInsertNeedsOnlyTheSameColumns) {
  EXPECT_NO_THROW(Race(Nothing, Puts(SampleTable({1}, "renamed")), true)());
  EXPECT_THAT(Race(Nothing, Drops({1}), true), Conflicts("has dropped it"));
  Table strict = SampleTable({1}, "t");
  strict.columns[0].nullable = false;
  EXPECT_THAT(Race(Nothing, Puts(strict), true), Conflicts("has altered it"));
}

TEST(Conflicts, AnInlinedRowMustBeTheOneThatWasRead) {
  const TableChanges changes{.deleted_committed_rows = {{"a", RowSetOf({1, 2})}}};
  const auto against = [&](const TableContents& latest) {
    return [&changes, latest] { CheckInlinedDeletes(SampleTable({1}, "t"), changes, {5}, latest); };
  };
  EXPECT_NO_THROW(against({.inlined = {SampleBatch("a", {4}, {1}), SampleBatch("a", {5}, {2})}})());
  EXPECT_THAT(against({.inlined = {SampleBatch("a", {5}, {0, 1})}}), Conflicts("deleted"));
  EXPECT_THAT(against({.inlined = {SampleBatch("a", {5}, {1}), SampleBatch("a", {6}, {2})}}),
              Conflicts("updated"));
}

TEST(Conflicts, DeletesFromOneFileMustBeDisjoint) {
  const Table table = SampleTable({1}, "t");
  const FileEntry entry;
  const std::vector<Deletion> theirs = {{.position = 3}};
  EXPECT_NO_THROW(CheckFileDeletes(table, RowSetOf({2, 4}), &entry, theirs));
  EXPECT_THAT([&] { CheckFileDeletes(table, RowSetOf({2, 3}), &entry, theirs); },
              Conflicts("deleted"));
  EXPECT_THAT([&] { CheckFileDeletes(table, RowSetOf({2}), nullptr, {}); }, Conflicts("moved"));
}

TEST(Conflicts, ASearchYieldsOnlyToNewRowsThatMayMatch) {
  Table table = SampleTable({1}, "t");
  const TableContents latest{.inlined = {SampleBatch("a", {5}, {1}), SampleBatch("a", {6}, {2})}};
  EXPECT_NO_THROW(CheckSearch(table, NumberIs(1), {5}, latest, false));
  EXPECT_THAT([&] { CheckSearch(table, NumberIs(2), {5}, latest, false); }, Conflicts("may match"));
  EXPECT_THAT([&] { CheckSearch(table, NumberIs(1), {5}, latest, true); }, Conflicts("may match"));
  table.columns[0].type = {.id = TypeId::kDecimal, .precision = 30, .scale = 1};
  EXPECT_THAT([&] { CheckSearch(table, NumberIs(20), {5}, latest, false); },
              Conflicts("may match"));
}

TEST(Conflicts, ABackdatedFileMayHoldNewRows) {
  FileEntry entry{.data = SampleFile({1}, 10, SnapshotId{2})};
  entry.data.partial_max = SnapshotId{6};
  const TableContents contents{.files = {std::make_shared<const FileEntry>(entry)}};
  EXPECT_EQ(FilesWithRowsAfter(contents, {5}), contents.files);
  EXPECT_TRUE(FilesWithRowsAfter(contents, {6}).empty());
}

}  // namespace
}  // namespace lochan
