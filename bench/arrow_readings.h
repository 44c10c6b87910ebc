#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "lochan/arrow.h"

namespace lochan::bench {

// The rows that readings.py defines, as Arrow streams. One thread at a time may use it.
class ArrowReadings {
 public:
  ArrowReadings();
  ArrowReadings(const ArrowReadings&) = delete;
  ArrowReadings& operator=(const ArrowReadings&) = delete;

  // One batch of `count` rows with consecutive ids. The stream and all that it gives borrow this
  // object's memory, until the next call.
  ArrowArrayStream Stream(int64_t first_id, int64_t count);

 private:
  static constexpr int kMeasurements = 19;
  static constexpr int kColumns = 4 + kMeasurements;

  struct Column {
    std::string name;
    const char* format = nullptr;
    std::array<const void*, 3> buffers{};
    ArrowSchema schema{};
    ArrowArray array{};
  };

  void Fill(int64_t first_id, int64_t count);
  ArrowSchema Schema();
  ArrowArray Next();

  std::vector<int64_t> ids_;
  std::vector<int64_t> taken_at_micros_;
  std::vector<int32_t> sensor_offsets_;
  std::string sensor_text_;
  std::vector<uint8_t> healthy_bits_;
  std::array<std::vector<double>, kMeasurements> measurements_;

  std::array<Column, kColumns> columns_;
  std::array<ArrowSchema*, kColumns> schemas_{};
  std::array<ArrowArray*, kColumns> arrays_{};
  const void* no_validity_ = nullptr;
  bool is_read_ = false;
};

}  // namespace lochan::bench
