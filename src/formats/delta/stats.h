#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/definitions.h"
#include "core/predicate.h"

// A file's statistics, which the log holds as JSON. What cannot be read is unknown.
namespace lochan::formats::delta {

// For one thread.
class StatsReader {
 public:
  StatsReader();
  StatsReader(const StatsReader&) = delete;
  StatsReader& operator=(const StatsReader&) = delete;
  ~StatsReader();

  std::optional<int64_t> RecordCount(std::string_view stats);
  // `path` has the stored names that lead to the leaf. The bounds allow for what writers cut and
  // round, so they need not be values of the type.
  ValueRange RangeOf(std::string_view stats, std::span<const std::string> path, Type type,
                     std::optional<int64_t> record_count);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

// Of the columns at the top whose bounds every reader takes as we do.
std::string StatsToJson(const Columns& columns, const StatsByField& stats, int64_t record_count);

}  // namespace lochan::formats::delta
