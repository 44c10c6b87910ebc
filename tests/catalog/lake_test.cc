#include "catalog/commit/draft.h"
#include "contract.h"

namespace lochan {
namespace {

TEST_P(Contract, ANewLakeHasOneSnapshotAndTheMainSchema) {
  const auto [snapshot, options] = lake().ReadPresent({});
  EXPECT_EQ(snapshot, (Snapshot{.time = snapshot.time, .next_object_id = {1}}));
  EXPECT_EQ(options.Find("version"), "1.0");
  EXPECT_EQ(lake().GetDefinitions(snapshot, {})->FindSchema("main")->path.text, "main/");
  const Lake again(catalog.Reach(), environment, {}, {});
  EXPECT_EQ(again.data_path(), "data/");
}

TEST_P(Contract, RefusingToCreateALakeLeavesNothing) {
  const Lake::Request request{
      .create = []() -> NewLake { throw Error(ErrorKind::kNotFound, "no"); }};
  EXPECT_THAT([&] { Lake(catalog.Reach(), environment, request, {}).data_path(); },
              FailsWith(ErrorKind::kNotFound));
  if (GetParam() == "postgres") {
    EXPECT_THAT([&] { Sql("CREATE TABLE @t(k BIGINT)"); },
                FailsWith(ErrorKind::kUnavailable, "does not exist"));
  } else if (GetParam() == "mysql") {
    EXPECT_THAT([&] { Sql("CREATE TABLE @t(k BIGINT)"); },
                FailsWith(ErrorKind::kUnavailable, "Unknown database"));
  } else {
    EXPECT_FALSE(catalog.Reach()->Exists());
  }
}

TEST_P(Contract, TheLoserOfARaceToCreateOpensTheWinnersLake) {
  const auto create_too_late = [&] {
    Open();
    return NewLake{.data_path = "late/"};
  };
  EXPECT_EQ(Lake(catalog.Reach(), environment, {.create = create_too_late}, {}).data_path(),
            "data/");
}

TEST_P(Contract, AnotherDataPathMustBeMeant) {
  Open();
  const auto path_for = [&](const Lake::Request& request) {
    return std::string(Lake(catalog.Reach(), environment, request, {}).data_path());
  };
  EXPECT_THAT([&] { path_for({.data_path = "moved"}); },
              FailsWith(ErrorKind::kInvalid, "OVERRIDE_DATA_PATH"));
  EXPECT_EQ(path_for({.data_path = "moved", .override_data_path = true}), "moved/");
  EXPECT_EQ(path_for({.data_path = "data"}), "data/");
}

TEST_P(Contract, AForeignCatalogIsRefused) {
  catalog.Reach()->Create({});
  Sql(R"(CREATE TABLE @ducklake_metadata("key" VARCHAR, "value" VARCHAR))");
  EXPECT_THAT([&] { Open(); }, FailsWith(ErrorKind::kInvalid, "only some"));
  Sql("CREATE TABLE @ducklake_snapshot(k BIGINT)");
  EXPECT_THAT([&] { Open(); }, FailsWith(ErrorKind::kInvalid, "no format version"));
}

TEST_P(Contract, AnotherFormatVersionIsRefused) {
  Open();
  for (const auto& [version, remedy] : {std::pair{"1.1", "newer release"}, {"0.3", "Migrate"}}) {
    Sql(R"(UPDATE @ducklake_metadata SET "value" = ? WHERE "key" = 'version')", {version});
    EXPECT_THAT([&] { Open(); }, FailsWith(ErrorKind::kUnsupported, remedy));
  }
}

TEST_P(Contract, SnapshotsAreFoundByIdAndByTime) {
  CreateTable();
  const Snapshot second = Begin().Inline({1}).Commit().value();
  EXPECT_EQ(lake().GetSnapshot(second.id, {}), second);
  EXPECT_EQ(lake().GetSnapshot(second.time, {}), second);
  EXPECT_EQ(lake().GetSnapshot(second.time - std::chrono::microseconds(1), {}).id, SnapshotId{1});
  EXPECT_THAT([&] { lake().GetSnapshot(second.id.Next(), {}); }, FailsWith(ErrorKind::kNotFound));
  EXPECT_THAT([&] { lake().GetSnapshot(Instant(), {}); }, FailsWith(ErrorKind::kNotFound));
}

TEST_P(Contract, SnapshotsAreFoundByTimeInALongHistoryWithGaps) {
  using std::chrono::seconds;
  const Instant start = lake().ReadPresent({}).snapshot.time;
  // Each is dated its id in seconds, but for one whose writer's clock was behind.
  std::map<int64_t, Instant> times = {{0, start}};
  Draft draft({});
  for (int64_t id = 1; id <= 9000; id += id == 2991 ? 5010 : 10) {
    times[id] = start + seconds(id == 1501 ? 1470 : id);
    draft.Insert("@ducklake_snapshot", {{id, FormatInstant(times[id]), 0, 1, 0}});
  }
  catalog.Reach()->Connect({})->Run(std::move(draft).Finish(), {});
  for (const int64_t second :
       {0, 1, 2, 562, 1469, 1470, 1490, 2991, 5000, 8000, 8001, 8991, 9999}) {
    const Instant time = start + seconds(second);
    int64_t wanted = 0;
    for (const auto& [id, own] : times) wanted = own <= time ? id : wanted;
    EXPECT_EQ(lake().GetSnapshot(time, {}).id.value, wanted) << second;
  }
}

TEST_P(Contract, ASnapshotSaysWhatItDidAndWhy) {
  CreateTable();
  auto transaction = Begin();
  transaction.pending().note = {.author = "Zoë", .message = ""};
  transaction.AddFile({1}).Inline({2}).Commit();
  const Patience patience;
  Session session(lake().pool(), Session::Mode::kRead, patience);
  const auto records = ListSnapshots(session, {1}, {9}, 5);
  ASSERT_EQ(records.size(), 2U);
  EXPECT_EQ(records[0].changes.ToText(), R"(created_table:"main"."t")");
  EXPECT_EQ(records[1].changes.ToText(), "inserted_into_table:1,inlined_insert:1");
  EXPECT_THAT(records[1].note, testing::FieldsAre("Zoë", "", std::nullopt));
}

TEST_P(Contract, OptionsChangeWithoutASnapshot) {
  CreateTable();
  for (const char* value : {"old", "new"}) {
    auto transaction = Begin();
    transaction.pending().options = {
        {.key = "k", .value = value, .scope = OptionScope::kTable, .scope_id = kFirstTable},
        {.key = "k", .value = "lake"}};
    EXPECT_EQ(transaction.Commit(), std::nullopt);
    EXPECT_EQ(lake().ReadPresent({}).options.Find("k", kMainSchema, kFirstTable), value);
  }
  EXPECT_EQ(Sql(R"(SELECT count(*) FROM @ducklake_metadata WHERE "key" = 'k')"), Rows{{2}});
}

}  // namespace
}  // namespace lochan
