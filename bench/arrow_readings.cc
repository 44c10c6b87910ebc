#include "arrow_readings.h"

#include <utility>

namespace lochan::bench {
namespace {

constexpr int64_t kStartMicros = 1'735'689'600'000'000;  // 2025-01-01.

template <typename Borrowed>
void MarkReleased(Borrowed* borrowed) {
  borrowed->release = nullptr;
}

}  // namespace

ArrowReadings::ArrowReadings()
    : columns_{{{"id", "l"}, {"taken_at", "tsu:"}, {"sensor", "u"}, {"healthy", "b"}}} {
  for (int n = 0; n < kMeasurements; ++n) columns_[4 + n] = {'m' + std::to_string(n), "g"};
  for (int n = 0; n < kColumns; ++n) {
    schemas_[n] = &columns_[n].schema;
    arrays_[n] = &columns_[n].array;
  }
}

ArrowArrayStream ArrowReadings::Stream(int64_t first_id, int64_t count) {
  Fill(first_id, count);
  is_read_ = false;
  return {
      .get_schema =
          [](ArrowArrayStream* self, ArrowSchema* out) {
            *out = static_cast<ArrowReadings*>(self->private_data)->Schema();
            return 0;
          },
      .get_next =
          [](ArrowArrayStream* self, ArrowArray* out) {
            *out = static_cast<ArrowReadings*>(self->private_data)->Next();
            return 0;
          },
      .get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; },
      .release = MarkReleased,
      .private_data = this,
  };
}

void ArrowReadings::Fill(int64_t first_id, int64_t count) {
  ids_.resize(count);
  taken_at_micros_.resize(count);
  sensor_offsets_.resize(count + 1);
  sensor_text_.clear();
  healthy_bits_.assign((count + 7) / 8, 0);
  for (auto& values : measurements_) values.resize(count);

  for (int64_t row = 0; row < count; ++row) {
    int64_t id = first_id + row;
    ids_[row] = id;
    taken_at_micros_[row] = kStartMicros + id * 100'000;
    sensor_text_ += "sensor-" + std::to_string(id * 37 % 100);
    sensor_offsets_[row + 1] = static_cast<int32_t>(sensor_text_.size());
    if (id % 8 != 0) healthy_bits_[row / 8] |= 1 << (row % 8);
    for (int n = 0; n < kMeasurements; ++n) {
      int64_t thousandths = (id % 1000 + 1) * (n + 1) * 618'033 % 1'000'003;
      measurements_[n][row] = static_cast<double>(thousandths) / 1000;
    }
  }

  columns_[0].buffers = {nullptr, ids_.data()};
  columns_[1].buffers = {nullptr, taken_at_micros_.data()};
  columns_[2].buffers = {nullptr, sensor_offsets_.data(), sensor_text_.data()};
  columns_[3].buffers = {nullptr, healthy_bits_.data()};
  for (int n = 0; n < kMeasurements; ++n) {
    columns_[4 + n].buffers = {nullptr, measurements_[n].data()};
  }
}

ArrowSchema ArrowReadings::Schema() {
  for (Column& column : columns_) {
    column.schema = {.format = column.format,
                     .name = column.name.c_str(),
                     .flags = ARROW_FLAG_NULLABLE,
                     .release = MarkReleased};
  }
  return {.format = "+s",
          .name = "",
          .n_children = kColumns,
          .children = schemas_.data(),
          .release = MarkReleased};
}

ArrowArray ArrowReadings::Next() {
  if (std::exchange(is_read_, true)) return {};
  auto length = static_cast<int64_t>(ids_.size());
  for (Column& column : columns_) {
    column.array = {.length = length,
                    .n_buffers = column.buffers[2] == nullptr ? 2 : 3,
                    .buffers = column.buffers.data(),
                    .release = MarkReleased};
  }
  return {.length = length,
          .n_buffers = 1,
          .n_children = kColumns,
          .buffers = &no_validity_,
          .children = arrays_.data(),
          .release = MarkReleased};
}

}  // namespace lochan::bench
