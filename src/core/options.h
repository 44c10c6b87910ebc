#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.h"

namespace lochan {

enum class OptionScope : uint8_t { kLake, kSchema, kTable };

// A row of `ducklake_metadata`.
struct Option {
  std::string key;
  std::string value;
  OptionScope scope = OptionScope::kLake;
  std::optional<ObjectId> scope_id;
};

// A lake's stored options. They have no history, and change without a snapshot.
class Options {
 public:
  // Replaces the option that has the same key and scope.
  void Set(Option option);

  std::optional<std::string> Find(std::string_view key) const;
  // The table's own value, or else its schema's, or else the lake's.
  std::optional<std::string> Find(std::string_view key, ObjectId schema, ObjectId table) const;

  const std::vector<Option>& all() const { return options_; }

 private:
  std::optional<std::string> FindIn(std::string_view key, OptionScope scope,
                                    std::optional<ObjectId> id) const;

  std::vector<Option> options_;
};

}  // namespace lochan
