#include "catalog/layout.h"
#include "contract.h"

namespace lochan {
namespace {

// Takes enough of the catalog back to 0.2 that a migration must alter, rename, create and fill.
Statements StepsBackToOldFormat() {
  return {{"DROP TABLE @ducklake_schema_versions"},
          {"ALTER TABLE @ducklake_column DROP COLUMN default_value_dialect"},
          {"ALTER TABLE @ducklake_column DROP COLUMN default_value_type"},
          {R"(UPDATE @ducklake_metadata SET "value" = '0.2' WHERE "key" = 'version')"}};
}

TEST_P(Contract, AMigrationThatIsCutShortHappensWhollyOrNotAtAll) {
  CreateTable();
  Begin().AddFile({1, 2}).Inline({3}).Commit();
  const auto state = [&] {
    CatalogShape shape = ReadCatalogShape(
        catalog.Reach()->Connect({})->Run(Statements{catalog.Reach()->ListColumns()}, {})[0]);
    std::erase_if(shape, [](const auto& table) { return table.first.starts_with("lochan_"); });
    return std::pair(shape, Sql(R"(SELECT * FROM @ducklake_metadata ORDER BY "key")"));
  };
  const auto present = state();
  for (const Statement& step : StepsBackToOldFormat()) Sql(step.sql);
  const auto old = state();

  // Each try gets one round trip further, and finds whatever the last one left.
  int tries = 0;
  for (; state() == old; ++tries) {
    int trips = 0;
    const Tap cut = [&](auto /*batch*/, const auto& run) {
      run();
      if (trips++ >= tries) throw DriverError(Fault::kDisconnected, ErrorKind::kUnavailable, "cut");
    };
    EXPECT_THAT(
        [&] {
          Lake(std::make_unique<TappedBackend>(catalog.Reach(), cut), environment,
               {.migrate = true}, {})
              .data_path();
        },
        FailsWith(ErrorKind::kUnavailable, "cut"));
    ASSERT_LT(tries, 30);
  }
  EXPECT_GT(tries, 3);
  EXPECT_EQ(state(), present);
  EXPECT_EQ(ReadAfresh(), (Numbers{1, 2, 3}));
}

}  // namespace
}  // namespace lochan
