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

bool KeyMayMatch(const Predicate& condition, Type type, const PartitionKey& key,
                 const std::optional<std::string>& text) {
  const auto value = text ? ParseInteger(*text) : std::nullopt;
  if (!value) return true;
  if (key.transform == Transform::kBucket && condition.part == Transform::kIdentity) {
    if (condition.kind != Predicate::Kind::kEqual || key.was_retyped) return true;
    return BucketOfConstant(type, condition.constant, key.buckets).value_or(*value) == *value;
  }
  // Another writer takes the parts of a TIMESTAMPTZ in its own time zone.
  if (!IsDatePart(key.transform) || key.transform != condition.part ||
      type.id == TypeId::kTimestampTz)
    return true;
  const ValueRange range = RangeOf(Scalar(Int128{*value}));
  return MayMatch(Predicate::On(key.field, condition.kind, condition.constant),
                  [&](FieldId) { return &range; });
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

bool PartitionMayMatch(const Predicate& predicate, const Table& table, const DataFile& file) {
  if (!table.partitioning || file.partition_id != table.partitioning->id) return true;
  const auto may_match = [&](const Predicate& operand) {
    return PartitionMayMatch(operand, table, file);
  };
  if (predicate.kind == Predicate::Kind::kAll)
    return std::ranges::all_of(predicate.operands, may_match);
  if (predicate.kind == Predicate::Kind::kAny)
    return std::ranges::any_of(predicate.operands, may_match);
  const std::vector<PartitionKey>& keys = table.partitioning->keys;
  const Column* column = FindField(table.columns, predicate.field);
  for (size_t i = 0; column != nullptr && i < std::min(keys.size(), file.partition_values.size());
       ++i) {
    if (keys[i].field == predicate.field &&
        !KeyMayMatch(predicate, column->type, keys[i], file.partition_values[i]))
      return false;
  }
  return true;
}

}  // namespace lochan
