#include "engine/write/partition_keys.h"

#include <bit>
#include <cmath>

#include "engine/errors.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

void ComputeDatePart(Transform part, Vector& column, Vector& result, idx_t count) {
  Vector instants(LogicalType::TIMESTAMP, count);
  std::string beyond_range;  // Such a date has no part here, like the infinities.
  VectorOperations::DefaultTryCast(column, instants, count, &beyond_range);
  UnaryExecutor::ExecuteWithNulls<timestamp_t, int64_t>(
      instants, result, count, [&](timestamp_t instant, ValidityMask& valid, idx_t row) -> int64_t {
        if (!Timestamp::IsFinite(instant)) {
          valid.SetInvalid(row);
          return 0;
        }
        if (part == Transform::kHour)
          return Timestamp::GetTime(instant).micros / Interval::MICROS_PER_HOUR;
        const date_t date = Timestamp::GetDate(instant);
        if (part == Transform::kYear) return Date::ExtractYear(date);
        return part == Transform::kMonth ? Date::ExtractMonth(date) : Date::ExtractDay(date);
      });
}

template <typename T>
void BucketNumbers(Vector& column, Vector& result, idx_t count, int32_t buckets) {
  UnaryExecutor::Execute<T, int32_t>(column, result, count, [&](T value) {
    if constexpr (std::is_floating_point_v<T>) {
      const double canonical =
          std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0;
      return BucketOf(std::bit_cast<int64_t>(canonical), buckets);
    } else {
      return BucketOf(int64_t{value}, buckets);
    }
  });
}

void ComputeBucket(int32_t buckets, Vector& column, Vector& result, idx_t count) {
  switch (column.GetType().InternalType()) {
    case PhysicalType::BOOL:
    case PhysicalType::INT8:
      return BucketNumbers<int8_t>(column, result, count, buckets);
    case PhysicalType::INT16:
      return BucketNumbers<int16_t>(column, result, count, buckets);
    case PhysicalType::INT32:
      return BucketNumbers<int32_t>(column, result, count, buckets);
    case PhysicalType::INT64:
      return BucketNumbers<int64_t>(column, result, count, buckets);
    case PhysicalType::FLOAT:
      return BucketNumbers<float>(column, result, count, buckets);
    case PhysicalType::DOUBLE:
      return BucketNumbers<double>(column, result, count, buckets);
    case PhysicalType::VARCHAR:
      return UnaryExecutor::Execute<string_t, int32_t>(
          column, result, count, [&](const string_t& bytes) {
            return BucketOf({bytes.GetData(), bytes.GetSize()}, buckets);
          });
    default:
      break;
  }
  Vector text(LogicalType::VARCHAR, count);
  VectorOperations::DefaultCast(column, text, count);
  ComputeBucket(buckets, text, result, count);
}

}  // namespace

LogicalType PartitionKeyType(const Table& table, const PartitionKey& key) {
  if (key.transform == Transform::kIdentity)
    return ToLogicalType(*FindField(table.columns, key.field));
  return key.transform == Transform::kBucket ? LogicalType::INTEGER : LogicalType::BIGINT;
}

void ComputePartitionKey(const PartitionKey& key, Vector& column, Vector& result, idx_t count) {
  if (key.transform == Transform::kIdentity) return result.Reference(column);
  if (key.transform == Transform::kBucket) return ComputeBucket(key.buckets, column, result, count);
  ComputeDatePart(key.transform, column, result, count);
}

}  // namespace lochan::engine
