#include "formats/delta/log_files.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "core/error.h"
#include "core/text.h"

namespace lochan::formats::delta {
namespace {

constexpr size_t kVersionDigits = 20;
constexpr size_t kPartDigits = 10;
constexpr size_t kUuidBytes = 36;

std::optional<int64_t> NumberOf(std::string_view text, size_t digits) {
  if (text.size() != digits || text.find_first_not_of("0123456789") != std::string_view::npos)
    return std::nullopt;
  const auto number = ParseInteger(text);
  return number < INT64_MAX ? number : std::nullopt;
}

}  // namespace

std::string CommitName(int64_t version) { return std::format("{:020}.json", version); }

LogListing::LogListing(std::string location, std::span<const std::string> names)
    : location_(std::move(location)) {
  std::map<std::pair<int64_t, int64_t>, std::set<std::string>> by_version_and_count;
  for (const std::string& name : names) {
    const std::vector<std::string_view> parts = SplitOutsideQuotes(name, '.');
    const auto version = parts.size() >= 2 ? NumberOf(parts[0], kVersionDigits) : std::nullopt;
    if (!version) continue;
    if (parts.size() == 2 && parts[1] == "json") commits_.insert(*version);
    if (parts[1] != "checkpoint") continue;
    const bool is_parquet = parts.back() == "parquet";
    if ((parts.size() == 3 && is_parquet) ||
        (parts.size() == 4 && parts[2].size() == kUuidBytes && (is_parquet || parts[3] == "json")))
      checkpoints_[*version] = {name};
    if (parts.size() != 5 || !is_parquet) continue;
    const int64_t part = NumberOf(parts[2], kPartDigits).value_or(0);
    const int64_t count = NumberOf(parts[3], kPartDigits).value_or(0);
    if (part >= 1 && part <= count) by_version_and_count[{*version, count}].insert(name);
  }
  for (const auto& [key, parts] : by_version_and_count) {
    if (std::ssize(parts) == key.second)
      checkpoints_.try_emplace(key.first, parts.begin(), parts.end());
  }
}

int64_t LogListing::latest() const {
  if (empty()) {
    throw Error(ErrorKind::kNotFound,
                "There is no Delta table at \"{}\". Name the folder that holds _delta_log",
                location_);
  }
  return std::max(commits_.empty() ? 0 : *commits_.rbegin(),
                  checkpoints_.empty() ? 0 : checkpoints_.rbegin()->first);
}

bool LogListing::HasCommits(int64_t first, int64_t last) const {
  return first > last ||
         std::distance(commits_.lower_bound(first), commits_.upper_bound(last)) - 1 == last - first;
}

int64_t LogListing::Oldest() const {
  int64_t oldest = latest();
  for (int64_t version = oldest; version >= 0; --version) {
    const bool has_commit = commits_.contains(version);
    if (checkpoints_.contains(version) || (version == 0 && has_commit)) oldest = version;
    if (!has_commit) break;
  }
  return oldest;
}

Segment LogListing::SegmentOf(int64_t version) const {
  if (version < 0 || version > latest()) {
    throw Error(ErrorKind::kNotFound, "The Delta table \"{}\" has no version {}. Its latest is {}",
                location_, version, latest());
  }
  Segment segment{.version = version};
  if (const auto after = checkpoints_.upper_bound(version); after != checkpoints_.begin())
    segment = {std::prev(after)->second, std::prev(after)->first + 1, version};
  if (HasCommits(segment.first_commit, version)) return segment;
  if (segment.checkpoint.empty() && !checkpoints_.empty() && !commits_.contains(0)) {
    throw Error(ErrorKind::kNotFound,
                "The log of the Delta table \"{}\" no longer reaches back to version {}. Its "
                "oldest is {}",
                location_, version, checkpoints_.begin()->first);
  }
  int64_t missing = segment.first_commit;
  while (commits_.contains(missing)) ++missing;
  throw Error(ErrorKind::kCorrupt,
              "The log of the Delta table \"{}\" has a gap: version {} is missing. Restore {}",
              location_, missing, CommitName(missing));
}

}  // namespace lochan::formats::delta
