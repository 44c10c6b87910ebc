#include "formats/delta/stats.h"

#include <simdjson.h>

#include <charconv>
#include <chrono>
#include <cmath>
#include <format>

#include "core/json_writing.h"
#include "core/text.h"

namespace lochan::formats::delta {
namespace {

constexpr int64_t kNanosInMilli = 1'000'000;

// A writer ends a text that it has cut with a character that it takes for the highest.
std::string AboveAllThatStartWith(std::string text) {
  for (const std::string_view highest : {"\x7F", "\xEF\xBF\xBD", "\xF4\x8F\xBF\xBF"}) {
    if (text.ends_with(highest)) text.resize(text.size() - highest.size());
  }
  return text + '\xFF';
}

// `side` is -1 for a minimum, and 1 for a maximum. `error` is the share by which it may be off.
std::optional<double> LoosenedNumber(std::string_view text, int side, double error) {
  double number = 0;
  const auto [stop, failure] = std::from_chars(text.begin(), text.end(), number);
  if (failure != std::errc() || stop != text.end() || !std::isfinite(number)) return std::nullopt;
  return number + (side * (std::abs(number) * error + std::numeric_limits<float>::denorm_min()));
}

std::optional<Scalar> LoosenedBound(Type type, const std::string& text, int side) {
  using enum TypeId;
  switch (type.id) {
    case kVarchar:
      return side < 0 ? text : AboveAllThatStartWith(text);
    case kFloat32:
    case kFloat64:  // It may have been a float32.
      return LoosenedNumber(text, side, 0x1p-22);
    case kDecimal: {  // Some writers take it through a double.
      const auto number = LoosenedNumber(text, side, 0x1p-48);
      const double units = number.value_or(INFINITY) * std::pow(10.0, type.scale);
      if (std::abs(units) > 1.1e38) return std::nullopt;
      return static_cast<Int128>(side < 0 ? std::floor(units) : std::ceil(units));
    }
    case kTimestamp:
    case kTimestampTz: {
      // It is cut to milliseconds, and an offset to minutes. Zones had others until 1972.
      constexpr int64_t kStartOf1973 = int64_t{94'694'400'000} * kNanosInMilli;
      const auto nanos = ParseTimestampNanos(text);
      if (!nanos) return std::nullopt;
      return *nanos + (side * (*nanos < kStartOf1973 ? 60'000 * kNanosInMilli : kNanosInMilli - 1));
    }
    case kBlob:
      return std::nullopt;
    default:
      return ParseScalar(type, text);
  }
}

// Empty if Delta's readers would not all take it as we do.
std::string BoundToJson(Type type, const std::optional<std::string>& text, int side) {
  using enum TypeId;
  const auto bound = text ? ParseScalar(type, *text) : std::nullopt;
  if (!text || !bound) return "";
  std::string json;
  if (type.id == kVarchar) AppendJsonString(*text, json);
  if (type.id == kInt8 || type.id == kInt16 || type.id == kInt32 || type.id == kInt64) json = *text;
  if (type.id != kDate && type.id != kTimestamp && type.id != kTimestampTz) return json;
  using namespace std::chrono;  // NOLINT(google-build-using-namespace): its calendar.
  const Int128 nanos = std::get<Int128>(*bound);
  Int128 millis = nanos / kNanosInMilli;
  if (nanos % kNanosInMilli * side > 0) millis += side;
  const auto start_of = [](int number) {
    return milliseconds(sys_days(year(number) / 1 / 1).time_since_epoch()).count();
  };
  // Spark's calendar differs before 1582.
  if (millis < start_of(1583) || millis >= start_of(10'000)) return "";
  const std::string time = FormatInstant(Instant(milliseconds(static_cast<int64_t>(millis))));
  const std::string day = time.substr(0, time.find(' '));
  if (type.id == kDate) return Quote(day);
  const std::string clock = time.substr(day.size() + 1, std::string_view("00:00:00.000").size());
  return Quote(day + "T" + clock + (type.id == kTimestampTz ? "Z" : ""));
}

}  // namespace

struct StatsReader::Parser {
  // A number as it is spelled, or a string's text.
  std::optional<std::string> Find(std::string_view part, std::span<const std::string> path) {
    simdjson::ondemand::document document;
    if (parser.iterate(padded.data(), size, padded.size()).get(document) != simdjson::SUCCESS)
      return std::nullopt;
    auto value = document.find_field(part);
    for (const std::string& name : path) value = value.find_field(name);
    simdjson::ondemand::json_type type{};
    if (value.type().get(type) != simdjson::SUCCESS) return std::nullopt;
    std::string_view text;
    const bool is_text = type == simdjson::ondemand::json_type::string;
    if (!is_text && type != simdjson::ondemand::json_type::number) return std::nullopt;
    if ((is_text ? value.get_string() : value.raw_json_token()).get(text) != simdjson::SUCCESS)
      return std::nullopt;
    return std::string(is_text ? text : text.substr(0, text.find_first_of(" \t\r\n")));
  }

  void Take(std::string_view stats) {
    size = stats.size();
    padded.assign(stats).append(simdjson::SIMDJSON_PADDING, ' ');
  }

  simdjson::ondemand::parser parser;
  std::string padded;
  size_t size = 0;
};

StatsReader::StatsReader() : parser_(std::make_unique<Parser>()) {}
StatsReader::~StatsReader() = default;

std::optional<int64_t> StatsReader::RecordCount(std::string_view stats) {
  constexpr int64_t kMostRows = int64_t{1} << 36U;
  parser_->Take(stats);
  const auto count = ParseInteger(parser_->Find("numRecords", {}).value_or(""));
  return count >= 0 && count <= kMostRows ? count : std::nullopt;
}

ValueRange StatsReader::RangeOf(std::string_view stats, std::span<const std::string> path,
                                Type type, std::optional<int64_t> record_count) {
  ValueRange range{.may_be_nan = type.IsFloat()};
  // Keys are compared as they are spelled, and an escape in one could make it pass for another.
  const auto has_escape = [](const std::string& name) {
    return name.find('\\') != std::string::npos;
  };
  if (type.id == TypeId::kVariant || std::ranges::any_of(path, has_escape)) return range;
  parser_->Take(stats);
  const auto nulls = ParseInteger(parser_->Find("nullCount", path).value_or(""));
  range.may_be_null = nulls != 0;
  if (nulls && nulls == record_count) range.may_be_ordinary = range.may_be_nan = false;
  if (const auto text = parser_->Find("minValues", path))
    range.min = LoosenedBound(type, *text, -1);
  if (const auto text = parser_->Find("maxValues", path)) range.max = LoosenedBound(type, *text, 1);
  if (range.min && range.max && std::is_gt(Compare(*range.min, *range.max)))
    range.min = range.max = std::nullopt;
  return range;
}

std::string StatsToJson(const Columns& columns, const StatsByField& stats, int64_t record_count) {
  std::vector<std::string> least;
  std::vector<std::string> greatest;
  std::vector<std::string> nulls;
  for (const Column& column : columns) {
    const auto found = stats.find(column.id);
    // Given bounds and no count, delta-rs takes it that there are no NULLs.
    if (found == stats.end() || !found->second.null_count) continue;
    std::string key;
    AppendJsonString(column.name, key);
    nulls.push_back(std::format("{}:{}", key, found->second.null_count.value_or(0)));
    const std::string min = BoundToJson(column.type, found->second.min, -1);
    const std::string max = BoundToJson(column.type, found->second.max, 1);
    if (min.empty() || max.empty()) continue;
    least.push_back(std::format("{}:{}", key, min));
    greatest.push_back(std::format("{}:{}", key, max));
  }
  return std::format(
      R"({{"numRecords":{},"minValues":{{{}}},"maxValues":{{{}}},"nullCount":{{{}}}}})",
      record_count, Join(least, ","), Join(greatest, ","), Join(nulls, ","));
}

}  // namespace lochan::formats::delta
