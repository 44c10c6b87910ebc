#include "contract.h"

namespace lochan {
namespace {

NewLake LakeInData() { return {.data_path = "data/"}; }

}  // namespace

INSTANTIATE_TEST_SUITE_P(Catalog, Contract,
                         testing::Values("sqlite", "postgres", "mysql", "duckdb"),
                         [](const auto& kind) { return kind.param; });

void PrintTo(const Cell& cell, std::ostream* out) {
  if (cell.integer() != nullptr) {
    *out << *cell.integer();
  } else if (cell.bytes() != nullptr) {
    *out << (cell.blob() != nullptr ? "blob " : "")
         << testing::PrintToString(cell.bytes()->substr(0, 80));
  } else {
    *out << (cell.is_null() ? "NULL" : "native");
  }
}

std::unique_ptr<Lake> Contract::Open() {
  return std::make_unique<Lake>(catalog.Reach(), environment, Lake::Request{.create = LakeInData},
                                Patience());
}

Lake& Contract::lake() {
  if (!lake_) {
    lake_ = std::make_unique<Lake>(std::make_unique<TappedBackend>(catalog.Reach(), tap),
                                   environment, Lake::Request{.create = LakeInData}, Patience());
  }
  return *lake_;
}

Table Contract::FirstTable() {
  Table table = SampleTable(kFirstTable, "t");
  table.uuid = kSampleUuid;
  table.path = {.text = "t/"};
  return table;
}

void Contract::CreateTable() {
  Table table = FirstTable();
  table.id = kNewObject;
  Begin().Put(table).Commit();
}

Numbers Contract::ReadAfresh(std::optional<SnapshotId> at) {
  return PlainTransaction(*Open(), files, at).Read();
}

Rows Contract::Sql(std::string sql, Cells parameters) {
  return catalog.Reach()->Connect({})->Run(Statements{{std::move(sql), std::move(parameters)}},
                                           {})[0];
}

void Contract::ExpectFilesAccountedFor() {
  std::vector<std::string> named;
  for (const Cells& row :
       Sql("SELECT path FROM @ducklake_data_file UNION ALL SELECT path FROM @ducklake_delete_file "
           "UNION ALL SELECT replace(path, 'main/t/', '') FROM "
           "@ducklake_files_scheduled_for_deletion")) {
    named.push_back(*row[0].text());
  }
  EXPECT_THAT(named, testing::UnorderedElementsAreArray(files.Paths()));
}

}  // namespace lochan
