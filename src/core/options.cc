#include "core/options.h"

#include <utility>

namespace lochan {

void Options::Set(Option option) {
  for (Option& old : options_) {
    if (old.scope_id == option.scope_id && old.scope == option.scope && old.key == option.key) {
      old = std::move(option);
      return;
    }
  }
  options_.push_back(std::move(option));
}

std::optional<std::string> Options::Find(std::string_view key) const {
  return FindIn(key, OptionScope::kLake, std::nullopt);
}

std::optional<std::string> Options::Find(std::string_view key, ObjectId schema,
                                         ObjectId table) const {
  if (auto value = FindIn(key, OptionScope::kTable, table)) return value;
  if (auto value = FindIn(key, OptionScope::kSchema, schema)) return value;
  return Find(key);
}

std::optional<std::string> Options::FindIn(std::string_view key, OptionScope scope,
                                           std::optional<ObjectId> id) const {
  for (const Option& option : options_) {
    if (option.scope_id == id && option.scope == scope && option.key == key) return option.value;
  }
  return std::nullopt;
}

}  // namespace lochan
