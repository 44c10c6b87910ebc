#include "core/paths.h"

#include <gmock/gmock.h>

namespace lochan {
namespace {

TEST(Paths, AreRelativeOnlyWithinTheFolder) {
  EXPECT_EQ(RelativeTo("s3://b/lake/", "s3://b/lake/t/f"), (StoredPath{.text = "t/f"}));
  const StoredPath outside = RelativeTo("s3://b/lake/", "s3://b/lake2/f");
  EXPECT_FALSE(outside.is_relative);
  EXPECT_EQ(outside.Under("moved/"), "s3://b/lake2/f");
  EXPECT_EQ(StoredPath{.text = "t/f"}.Under("moved/"), "moved/t/f");
}

TEST(Paths, AFolderEndsWithOneSlash) {
  EXPECT_EQ(AsFolder("a"), "a/");
  EXPECT_EQ(AsFolder("a/"), "a/");
  EXPECT_EQ(AsFolder(""), "");
}

TEST(Paths, AnUnsafeNameGivesWayToTheUuid) {
  EXPECT_EQ(FolderFor("My_table-2", "uuid").text, "My_table-2/");
  for (const std::string& name :
       std::vector<std::string>{"", "..", "a/b", "a b", "é", "a*", std::string(256, 'a')}) {
    EXPECT_EQ(FolderFor(name, "uuid").text, "uuid/") << name;
  }
}

TEST(Paths, FilesAreNamedAsOtherWritersNameThem) {
  EXPECT_EQ(DataFilePath("u").text, "ducklake-u.parquet");
  EXPECT_EQ(DeleteFilePath("u").text, "ducklake-u-delete.parquet");
}

}  // namespace
}  // namespace lochan
