#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/pending.h"

// Small values of core's types, and matchers for them.
namespace lochan {

inline constexpr Type kBigint{.id = TypeId::kInt64};
inline constexpr Type kVarchar{.id = TypeId::kVarchar};
inline constexpr Type kFloat{.id = TypeId::kFloat32};
inline constexpr Type kDouble{.id = TypeId::kFloat64};
inline constexpr ObjectId kMainSchema{0};
inline constexpr FieldId kNumberField{1};

// Matches a callable that throws an Error of this kind, whose message has `words`.
inline auto FailsWith(ErrorKind kind, const std::string& words = "") {
  return testing::Throws<Error>(
      testing::AllOf(testing::Property(&Error::kind, kind),
                     testing::Property(&Error::what, testing::HasSubstr(words))));
}

inline Columns NumberColumn() { return {{.id = kNumberField, .name = "n", .type = kBigint}}; }

template <typename T>
T SampleMember(ObjectId id, std::string name, ObjectId schema) {
  T member;
  static_cast<Member&>(member) = {.id = id, .schema_id = schema, .name = std::move(name)};
  return member;
}

inline Table SampleTable(ObjectId id, std::string name, ObjectId schema = kMainSchema) {
  auto table = SampleMember<Table>(id, std::move(name), schema);
  table.columns = NumberColumn();
  return table;
}

inline View SampleView(ObjectId id, std::string name, ObjectId schema = kMainSchema) {
  auto view = SampleMember<View>(id, std::move(name), schema);
  view.dialect = "duckdb";
  view.sql = "SELECT 1";
  return view;
}

inline DataFile SampleFile(FileId id, int64_t rows, std::optional<SnapshotId> begin = {}) {
  DataFile file;
  file.id = id;
  file.record_count = rows;
  file.begin_snapshot = begin;
  return file;
}

// Committed inlined rows, each holding its own id.
inline std::shared_ptr<const InlinedRows> SampleBatch(std::string table, SnapshotId begin,
                                                      const std::vector<int64_t>& ids) {
  InlinedRows batch{.catalog_table = std::move(table),
                    .columns = std::make_shared<const Columns>(NumberColumn())};
  for (int64_t id : ids)
    batch.rows.push_back({.row_id = id, .begin_snapshot = begin, .values = {id}});
  return std::make_shared<const InlinedRows>(std::move(batch));
}

inline RowSet RowSetOf(std::vector<int64_t> rows) {
  RowSet set;
  set.Add(std::move(rows));
  return set;
}

inline Predicate NumberIs(int64_t value) {
  return Predicate::On(kNumberField, Predicate::Kind::kEqual, Int128{value});
}

}  // namespace lochan
