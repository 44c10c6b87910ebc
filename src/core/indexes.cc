#include "core/indexes.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/datasets.h"
#include "core/error.h"
#include "core/text.h"

namespace lochan {
namespace {

constexpr const char* kIndexesTag = "lochan_v1_indexes";

IndexDefinition ReadIndex(const nlohmann::json& entry) {
  const auto time = [&](const char* name) -> std::optional<Instant> {
    if (!entry.contains(name)) return std::nullopt;
    return Instant(std::chrono::microseconds(entry.at(name).get<int64_t>()));
  };
  IndexDefinition index{{entry.at("column_id").get<int64_t>()},
                        ParseIndexKind(entry.at("kind").get<std::string>()),
                        entry.at("exact").get<bool>()};
  if (entry.contains("time_column_id"))
    index.range = {{entry.at("time_column_id").get<int64_t>()}, time("since"), time("until")};
  return index;
}

}  // namespace

std::string ToString(IndexKind kind) { return kind == IndexKind::kText ? "text" : "key"; }

IndexKind ParseIndexKind(std::string_view name) {
  for (const IndexKind kind : {IndexKind::kText, IndexKind::kKey}) {
    if (FoldCase(name) == ToString(kind)) return kind;
  }
  throw Error(ErrorKind::kInvalid, "An index's kind is 'text' or 'key', and not '{}'", name);
}

bool CanIndex(Type type, IndexKind kind) {
  using enum TypeId;
  constexpr std::array kKeyTypes = {kVarchar, kBlob,  kUuid,   kInt8,   kInt16, kInt32,
                                    kInt64,   kUint8, kUint16, kUint32, kUint64};
  if (kind == IndexKind::kText) return type.id == kVarchar || type.id == kJson;
  return std::ranges::count(kKeyTypes, type.id) > 0;
}

std::vector<IndexDefinition> IndexesOf(const Table& table) try {
  std::vector<IndexDefinition> indexes;
  const auto tag = table.tags.find(kIndexesTag);
  if (tag == table.tags.end()) return indexes;
  for (const nlohmann::json& entry : nlohmann::json::parse(tag->second)) {
    const IndexDefinition index = ReadIndex(entry);
    const auto column = std::ranges::find(table.columns, index.column, &Column::id);
    if (column != table.columns.end() && CanIndex(column->type, index.kind))
      indexes.push_back(index);
  }
  return indexes;
} catch (const nlohmann::json::exception&) {
  return {};
} catch (const Error&) {
  return {};
}

void SetIndexes(Table& table, std::span<const IndexDefinition> indexes) {
  nlohmann::json entries;
  for (const auto& [column, kind, is_exact, range] : indexes) {
    nlohmann::json entry = {
        {"column_id", column.value}, {"kind", ToString(kind)}, {"exact", is_exact}};
    if (range) entry["time_column_id"] = range->column.value;
    if (range && range->since) entry["since"] = range->since->time_since_epoch().count();
    if (range && range->until) entry["until"] = range->until->time_since_epoch().count();
    entries.push_back(std::move(entry));
  }
  table.tags.erase(kIndexesTag);
  if (!indexes.empty()) table.tags[kIndexesTag] = entries.dump();
}

bool IsOfTimes(const Column& column) {
  using enum TypeId;
  constexpr std::array kTypes = {kDate,       kTimestamp,   kTimestampTz,
                                 kTimestampS, kTimestampMs, kTimestampNs};
  return std::ranges::count(kTypes, column.type.id) > 0;
}

const Column* TimeColumnOf(const Table& table) {
  const auto declaration = DeclarationOf(table);
  const auto found = std::ranges::find_if(table.columns, [&](const Column& column) {
    return IsOfTimes(column) && (!declaration || column.name == declaration->time_column);
  });
  return found == table.columns.end() ? nullptr : &*found;
}

}  // namespace lochan
