#include <filesystem>
#include <stop_token>

#include "api/lake_fixture.h"

namespace lochan::test {
namespace {

using OpenTest = LakeFixture;

TEST_F(OpenTest, MakesNothingUnlessAsked) {
  for (const auto& location : {scratch / "absent", "sqlite:" + scratch / "absent"}) {
    EXPECT_EQ(FailureOf([&] { return Lake::Open(location); }), ErrorKind::kNotFound);
    EXPECT_FALSE(std::filesystem::exists(scratch / "absent"));
  }
}

TEST_F(OpenTest, RefusesWhatIsNeitherFolderNorCatalog) {
  for (const char* location : {"", "oracle:x", "dbname=x"}) {
    EXPECT_EQ(FailureOf([&] { return Lake::Open(location, {.mode = OpenMode::kCreate}); }),
              ErrorKind::kInvalid);
  }
}

TEST_F(OpenTest, ReadOnlySeesCommitsAndMakesNone) {
  auto reader = Lake::Open(scratch / "lake", {.mode = OpenMode::kReadOnly}).Connect();
  connection.Execute("INSERT INTO t VALUES (1, 'a')");
  EXPECT_EQ(Rows(reader.Query("FROM t")), "1,a");
  EXPECT_EQ(FailureOf([&] { return reader.Execute("DELETE FROM t"); }), ErrorKind::kInvalid);
}

TEST_F(OpenTest, AtASnapshot) {
  connection.Execute("INSERT INTO t VALUES (1, 'a'); DELETE FROM t");
  const auto read = [&](const OpenOptions& options) {
    return Rows(Lake::Open(scratch / "lake", options).Connect().Query("FROM t"));
  };
  EXPECT_EQ(read({.snapshot_version = 2}), "1,a");
  EXPECT_EQ(read({.snapshot_time = Rows(connection.Query(
                      "SELECT snapshot_time FROM lake.snapshots() WHERE snapshot_id = 2"))}),
            "1,a");
  EXPECT_EQ(FailureOf([&] { return read({.snapshot_version = 99}); }), ErrorKind::kNotFound);
}

TEST_F(OpenTest, RemovesAnUnusedLakeOnlyIfAsked) {
  for (const bool remove : {true, false}) {
    static_cast<void>(
        Lake::Open(scratch / "new", {.mode = OpenMode::kCreate, .remove_if_unused = remove}));
    EXPECT_EQ(std::filesystem::exists(scratch / "new"), !remove);
  }
}

TEST_F(OpenTest, KeepsAnUnusedLakeThatAnotherHasOpen) {
  std::optional maker =
      Lake::Open(scratch / "new", {.mode = OpenMode::kCreate, .remove_if_unused = true});
  auto other = Lake::Open(scratch / "new").Connect();
  maker.reset();
  other.Execute("CREATE TABLE kept AS SELECT 1");
  EXPECT_EQ(Rows(Lake::Open(scratch / "new").Connect().Query("FROM kept")), "1");
}

TEST_F(OpenTest, CanBeStopped) {
  std::stop_source stop;
  stop.request_stop();
  const OpenOptions options{.mode = OpenMode::kCreate, .stop = stop.get_token()};
  EXPECT_EQ(FailureOf([&] { return Lake::Open(scratch / "new", options); }), ErrorKind::kCancelled);
  EXPECT_FALSE(std::filesystem::exists(scratch / "new"));
}

TEST_F(OpenTest, AResultKeepsItsLakeOpen) {
  connection.Execute("INSERT INTO t (id) FROM range(500000)");
  auto result = Lake::Open(scratch / "lake").Connect().Query("SELECT id FROM t");
  int64_t rows = 0;
  while (result.Next()) ++rows;
  EXPECT_EQ(rows, 500000);
}

}  // namespace
}  // namespace lochan::test
