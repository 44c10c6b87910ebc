#include "formats/iceberg/metrics.h"

#include <cstring>

#include "core/error.h"
#include "formats/iceberg/types.h"

namespace lochan::formats::iceberg {
namespace {

struct MetricHead {
  int32_t field;
  uint32_t size;
};

std::optional<std::string> ExactBound(const Column& leaf, const std::optional<std::string>& text,
                                      const std::optional<Scalar>& safe) {
  if (!text || !safe) return std::nullopt;
  if (std::holds_alternative<std::string>(*safe)) {
    // Where another writer may have cut it, the safe bound is no text.
    const bool is_as_stored = ParseScalar(leaf.type, *text) == safe;
    return is_as_stored ? BytesOfScalar(leaf.type, *safe) : std::nullopt;
  }
  const auto value = ParseScalar(leaf.type, *text);
  // Iceberg puts -0.0 before 0.0, and the lake's bounds do not tell them apart.
  if (!value || value == Scalar(0.0)) return std::nullopt;
  return BytesOfScalar(leaf.type, *value);
}

}  // namespace

template <typename Visit>
void Metrics::ForEach(Kind kind, const Visit& visit) const {
  for (std::string_view rest = packed_; !rest.empty();) {
    MetricHead head{};
    const bool is_wanted = static_cast<uint8_t>(rest[0]) == static_cast<uint8_t>(kind);
    std::memcpy(&head, rest.data() + 1, sizeof(head));
    rest.remove_prefix(1 + sizeof(head));
    if (is_wanted && visit(FieldId{head.field}, rest.substr(0, head.size))) return;
    rest.remove_prefix(head.size);
  }
}

void Metrics::AddBytes(Kind kind, FieldId field, std::string_view bytes) {
  if (field.value < 0 || field.value > INT32_MAX) return;
  const MetricHead head{static_cast<int32_t>(field.value), static_cast<uint32_t>(bytes.size())};
  packed_ += static_cast<char>(kind);
  packed_.append(reinterpret_cast<const char*>(&head), sizeof(head)).append(bytes);
}

void Metrics::AddCount(Kind kind, FieldId field, int64_t count) {
  if (count >= 0) AddBytes(kind, field, {reinterpret_cast<const char*>(&count), sizeof(count)});
}

std::optional<std::string_view> Metrics::Bytes(Kind kind, FieldId field) const {
  std::optional<std::string_view> found;
  ForEach(kind, [&](FieldId own, std::string_view bytes) {
    if (own == field) found = bytes;
    return found.has_value();
  });
  return found;
}

int64_t Metrics::CountIn(std::string_view bytes) {
  int64_t count = 0;
  Check(bytes.size() == sizeof(count));
  std::memcpy(&count, bytes.data(), sizeof(count));
  return count;
}

std::optional<int64_t> Metrics::Count(Kind kind, FieldId field) const {
  const auto bytes = Bytes(kind, field);
  return bytes ? std::optional(CountIn(*bytes)) : std::nullopt;
}

std::vector<std::pair<FieldId, std::string_view>> Metrics::All(Kind kind) const {
  std::vector<std::pair<FieldId, std::string_view>> all;
  ForEach(kind, [&](FieldId field, std::string_view bytes) {
    all.emplace_back(field, bytes);
    return false;
  });
  return all;
}

ValueRange RangeOfLeaf(const Metrics& metrics, const Column& leaf, bool is_top, int64_t rows) {
  using enum Metrics::Kind;
  // Writers differ in how they count a field of a NULL struct.
  const auto nulls = is_top ? metrics.Count(kNulls, leaf.id) : std::nullopt;
  ValueRange range{.may_be_null = nulls != 0,
                   .may_be_nan = leaf.type.IsFloat() && metrics.Count(kNans, leaf.id) != 0,
                   .may_be_ordinary = nulls != rows};
  // Java has ordered UUIDs as two signed numbers.
  if (leaf.type.id == TypeId::kUuid) return range;
  const auto read = [&](Metrics::Kind kind) {
    const auto bytes = metrics.Bytes(kind, leaf.id);
    return bytes ? ScalarOfBytes(leaf.type, *bytes) : std::nullopt;
  };
  auto min = read(kLower);
  auto max = read(kUpper);
  // Early writers let a NaN spoil the bounds.
  if ((min && IsNan(*min)) || (max && IsNan(*max)) ||
      (min && max && std::is_gt(Compare(*min, *max))))
    return range;
  range.min = std::move(min);
  range.max = std::move(max);
  return range;
}

void RefuseLackingValues(const Columns& served, const StatsByField& stats) {
  for (const Column& column : served) {
    ForEachField({column}, [&](const Column& field, const Column*) {
      const auto known = stats.find(field.id);
      if (known == stats.end() || ScalarUnit(field.type) == 1) return;
      for (const std::string& bound :
           {known->second.min.value_or(""), known->second.max.value_or("")}) {
        if (!bound.ends_with("infinity") && !bound.starts_with("24:")) continue;
        throw Error(ErrorKind::kUnsupported,
                    "Column \"{}\" has the value {}, which Iceberg lacks. Update those rows, and "
                    "then call ducklake_rewrite_data_files with delete_threshold => 0",
                    column.name, bound);
      }
    });
  }
}

void AddLeafMetrics(const Column& leaf, bool is_top, const ColumnStats& stats, int64_t rows,
                    Metrics& metrics) {
  using enum Metrics::Kind;
  if (stats.size_bytes) metrics.AddCount(kSize, leaf.id, *stats.size_bytes);
  const bool is_counted = stats.null_count && (stats.value_count != 0 || stats.null_count != 0);
  if (is_top && is_counted) {
    metrics.AddCount(kValues, leaf.id, rows);
    metrics.AddCount(kNulls, leaf.id, *stats.null_count);
  }
  const ValueRange safe = RangeOf(leaf.type, stats);
  if (safe.may_be_nan || leaf.type.id == TypeId::kUuid) return;
  if (leaf.type.IsFloat()) metrics.AddCount(kNans, leaf.id, 0);
  if (const auto min = ExactBound(leaf, stats.min, safe.min))
    metrics.AddBytes(kLower, leaf.id, *min);
  if (const auto max = ExactBound(leaf, stats.max, safe.max))
    metrics.AddBytes(kUpper, leaf.id, *max);
}

}  // namespace lochan::formats::iceberg
