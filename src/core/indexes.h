#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/calendar.h"
#include "core/definitions.h"

// Which search indexes a table is to have. What they hold so far is no part of its definition.
namespace lochan {

enum class IndexKind : uint8_t { kText, kKey };

std::string ToString(IndexKind kind);
// Another name is kInvalid.
IndexKind ParseIndexKind(std::string_view name);
bool CanIndex(Type type, IndexKind kind);

// The files that may have a row whose column is in [since, until).
struct TimeRange {
  FieldId column;
  std::optional<Instant> since;
  std::optional<Instant> until;

  bool operator==(const TimeRange&) const = default;
};

struct IndexDefinition {
  FieldId column;
  IndexKind kind = IndexKind::kText;
  bool is_exact = false;
  std::optional<TimeRange> range;

  bool operator==(const IndexDefinition&) const = default;
};

// Not those whose column has gone, or has a type that they cannot serve. A damaged tag gives none.
std::vector<IndexDefinition> IndexesOf(const Table& table);
void SetIndexes(Table& table, std::span<const IndexDefinition> indexes);

// Whether it holds dates or timestamps.
bool IsOfTimes(const Column& column);
// That of a dataset's events, or else the first of those. Null if there is none.
const Column* TimeColumnOf(const Table& table);

}  // namespace lochan
