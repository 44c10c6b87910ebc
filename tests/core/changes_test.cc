#include "core/changes.h"

#include <gmock/gmock.h>

namespace lochan {
namespace {

ChangeSet ChangesOf(std::string_view text) {
  ChangeSet changes;
  changes.AddText(text);
  return changes;
}

TEST(Changes, EveryTokenIsReadAndWrittenInOrder) {
  const std::string text =
      "dropped_schema:1,dropped_table:2,dropped_view:3,dropped_scalar_macro:4,dropped_table_macro:"
      "5,"
      R"(created_schema:"s",created_table:"s"."t",created_view:"s"."v",)"
      R"(created_scalar_macro:"s"."f",created_table_macro:"s"."g",)"
      "inserted_into_table:9,inserted_into_table:10,deleted_from_table:6,altered_table:6,"
      "altered_view:7,inlined_insert:6,inlined_delete:6,inline_flush:6,compacted_table:6,"
      "merge_adjacent:6,rewrite_delete:6";
  EXPECT_EQ(ChangesOf(text).ToText(), text);
  EXPECT_EQ(ChangesOf("FLUSHED_INLINED:2,dropped_table:1,dropped_table:1").ToText(),
            "dropped_table:1,inline_flush:2");
}

TEST(Changes, NamesMayHoldAnyPunctuation) {
  ChangeSet changes;
  changes.Add(ChangeKind::kCreatedTable, {"a.b,c", R"(":dropped_table:1,")"});
  changes.Add(ChangeKind::kCreatedView, {"", "v"});
  EXPECT_EQ(ChangesOf(changes.ToText()).changes(), changes.changes());
}

TEST(Changes, TellWhichTablesGainedOrLostRows) {
  for (const std::string token : {"inserted_into_table", "inlined_insert"}) {
    const ChangeSet changes = ChangesOf(token + ":1");
    EXPECT_TRUE(changes.MayHaveAddedRows({1})) << token;
    EXPECT_FALSE(changes.MayHaveAddedRows({2}) || changes.MayHaveRemovedRows({1})) << token;
  }
  for (const std::string token :
       {"deleted_from_table", "inlined_delete", "inline_flush", "compacted_table", "merge_adjacent",
        "rewrite_delete", "dropped_table"}) {
    const ChangeSet changes = ChangesOf(token + ":1");
    EXPECT_TRUE(changes.MayHaveRemovedRows({1})) << token;
    EXPECT_FALSE(changes.MayHaveRemovedRows({2}) || changes.MayHaveAddedRows({1})) << token;
  }
  EXPECT_FALSE(ChangesOf("").MayHaveAddedRows({1}));
}

TEST(Changes, AnUnreadableTokenMayStandForAnything) {
  for (const char* text : {"shuffled_table:1", "inlined_insert", "inlined_insert:one"}) {
    EXPECT_TRUE(ChangesOf(text).MayHaveAddedRows({2})) << text;
    EXPECT_TRUE(ChangesOf(text).MayHaveRemovedRows({2})) << text;
  }
}

}  // namespace
}  // namespace lochan
