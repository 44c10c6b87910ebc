#include "core/partitioning.h"

#include <algorithm>
#include <format>

#include "core/text.h"

namespace lochan {
namespace {

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (char c : text) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
                          (c >= '0' && c <= '9') || c == '_' || c == '-' || c == '.' || c == '~';
    encoded += is_plain ? std::string(1, c) : std::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

// Only for the types whose hash every writer agrees on.
std::optional<int32_t> BucketOfConstant(Type type, const Scalar& constant, int32_t buckets) {
  constexpr int64_t kNanosPerDay = 86'400'000'000'000;
  using enum TypeId;
  if (type.id == kVarchar || type.id == kBlob)
    return BucketOf(std::get<std::string>(constant), buckets);
  if (type.id != kInt8 && type.id != kInt16 && type.id != kInt32 && type.id != kInt64 &&
      type.id != kDate)
    return std::nullopt;
  const Int128 number = std::get<Int128>(constant) / (type.id == kDate ? kNanosPerDay : 1);
  if (number != static_cast<int64_t>(number)) return std::nullopt;  // An infinite date.
  return BucketOf(static_cast<int64_t>(number), buckets);
}

Predicate OnKey(const Predicate& condition, Type type, const PartitionKey& key, FieldId key_field) {
  if (key.transform == Transform::kBucket && condition.part == Transform::kIdentity) {
    if (condition.kind != Predicate::Kind::kEqual || key.was_retyped) return {};
    const auto bucket = BucketOfConstant(type, condition.constant, key.buckets);
    return bucket ? Predicate::On(key_field, condition.kind, Int128{*bucket}) : Predicate();
  }
  // Another writer takes the parts of a TIMESTAMPTZ in its own time zone.
  if (!IsDatePart(key.transform) || key.transform != condition.part ||
      type.id == TypeId::kTimestampTz)
    return {};
  return Predicate::On(key_field, condition.kind, condition.constant);
}

}  // namespace

PartitionKey ParsePartitionKey(FieldId field, std::string_view transform) {
  constexpr std::string_view kBucket = "bucket(";
  if (transform.starts_with(kBucket) && transform.ends_with(')')) {
    const int64_t buckets =
        ParseInteger(transform.substr(kBucket.size(), transform.size() - kBucket.size() - 1))
            .value_or(0);
    if (buckets > 0 && buckets <= INT32_MAX)
      return {field, Transform::kBucket, static_cast<int32_t>(buckets)};
  }
  return {field, transform == "bucket" ? Transform::kUnknown : TransformNamed(transform)};
}

std::string TransformText(const PartitionKey& key) {
  return key.transform == Transform::kBucket ? std::format("bucket({})", key.buckets)
                                             : std::string(ToString(key.transform));
}

std::vector<std::string> PartitionNames(const Table& table) {
  std::vector<std::string> names;
  if (!table.partitioning) return names;
  for (const PartitionKey& key : table.partitioning->keys) {
    const Column* column = FindField(table.columns, key.field);
    const std::string own = column != nullptr ? column->name : "";
    std::string name =
        key.transform == Transform::kIdentity ? own : std::string(ToString(key.transform));
    while (std::ranges::count(names, FoldCase(name), FoldCase) > 0) name += "_" + own;
    names.push_back(std::move(name));
  }
  return names;
}

std::string PartitionFolder(std::span<const std::string> names, const PartitionValues& values) {
  constexpr size_t kLongestName = 250;
  constexpr size_t kLongestFolder = 700;  // S3 takes 1,024 bytes for a whole key.
  std::string folder;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string part =
        std::format("{}={}", PercentEncode(names[i]),
                    PercentEncode(values.at(i).value_or("__HIVE_DEFAULT_PARTITION__")));
    folder += part + "/";
    if (part.size() > kLongestName || folder.size() > kLongestFolder) return "";
  }
  return folder;
}

ValueRange RangeOfPartitionValue(const std::optional<std::string>& text) {
  const auto value = text ? ParseInteger(*text) : std::nullopt;
  return value ? RangeOf(Scalar(Int128{*value})) : ValueRange();
}

Predicate OnPartitionKeys(const Predicate& predicate, const Table& table) {
  if (!table.partitioning || predicate.kind == Predicate::Kind::kContains) return {};
  std::vector<Predicate> operands;
  operands.reserve(predicate.operands.size());
  for (const Predicate& operand : predicate.operands)
    operands.push_back(OnPartitionKeys(operand, table));
  if (predicate.kind == Predicate::Kind::kAny) return Predicate::Any(std::move(operands));
  const std::vector<PartitionKey>& keys = table.partitioning->keys;
  const Column* column =
      predicate.kind == Predicate::Kind::kAll ? nullptr : FindField(table.columns, predicate.field);
  for (size_t i = 0; column != nullptr && i < keys.size(); ++i) {
    if (keys[i].field == predicate.field)
      operands.push_back(OnKey(predicate, column->type, keys[i], PartitionKeyField(i)));
  }
  return Predicate::All(std::move(operands));
}

bool PartitionMayMatch(const Predicate& on_keys, const Table& table, const DataFile& file) {
  if (!table.partitioning || file.partition_id != table.partitioning->id) return true;
  ValueRange range;
  return MayMatch(on_keys, [&](FieldId field) {
    const size_t key = PartitionKeyIndex(field);
    range = key < file.partition_values.size() ? RangeOfPartitionValue(file.partition_values[key])
                                               : ValueRange();
    return &range;
  });
}

bool PartitionHides(const Table& table, const DataFile& file, FieldId field, const Scalar& value) {
  std::vector<Predicate> facts = {Predicate::On(field, Predicate::Kind::kEqual, value)};
  const auto* instant = std::get_if<Int128>(&value);
  // DuckDB may round nanoseconds before it takes a part.
  if (instant != nullptr && *instant % 1000 != 0) instant = nullptr;
  for (Transform part : {Transform::kYear, Transform::kMonth, Transform::kDay, Transform::kHour}) {
    const auto range = instant != nullptr ? DatePartRange(part, *instant, *instant) : std::nullopt;
    if (!range) continue;
    facts.push_back(Predicate::On(field, Predicate::Kind::kEqual, Int128{range->min}));
    facts.back().part = part;
  }
  return !PartitionMayMatch(OnPartitionKeys(Predicate::All(std::move(facts)), table), table, file);
}

}  // namespace lochan
