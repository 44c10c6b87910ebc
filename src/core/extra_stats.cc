#include "core/extra_stats.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/scalar.h"
#include "core/text.h"

namespace lochan {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kAxisNames = "xyzm";

// With the format's usual six decimals, unless they would change it.
std::string CoordinateText(double value) {
  std::string text = std::format("{:.6f}", value);
  return ParseScalar({TypeId::kFloat64}, text) == Scalar(value) ? text : std::format("{}", value);
}

template <typename T>
std::optional<T> JsonMember(const Json& object, const std::string& key) {
  if (!object.contains(key) || object.at(key).is_null()) return std::nullopt;
  return object.at(key).get<T>();
}

// A field that one side lacks may have values of any type there.
VariantFields CommonFields(const VariantFields& left, const VariantFields& right) {
  VariantFields common;
  for (const VariantField& field : left) {
    const auto other = std::ranges::find(right, field.path, &VariantField::path);
    if (other == right.end() || other->type != field.type) continue;
    common.push_back({field.path, field.type, Union(field.type, field.stats, other->stats)});
  }
  return common;
}

}  // namespace

void GeometrySummary::Add(const GeometrySummary& other) {
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto& added = other.axes.at(i);
    if (!added) continue;
    const Span own = axes.at(i).value_or(*added);
    axes.at(i) = Span{std::min(own.min, added->min), std::max(own.max, added->max)};
  }
  types.insert(other.types.begin(), other.types.end());
}

std::string ToJson(const GeometrySummary& summary) {
  std::vector<std::string> spans;
  for (size_t i = 0; i < summary.axes.size(); ++i) {
    const auto& span = summary.axes.at(i);
    spans.push_back(std::format(R"("{0}min": {1}, "{0}max": {2})", kAxisNames[i],
                                span ? CoordinateText(span->min) : "null",
                                span ? CoordinateText(span->max) : "null"));
  }
  std::vector<std::string> types;
  types.reserve(summary.types.size());
  for (const std::string& type : summary.types) types.push_back(Json(type).dump());
  return std::format(R"({{"bbox": {{{}}}, "types": [{}]}})", Join(spans, ", "), Join(types, ", "));
}

std::optional<std::string> ToJson(const VariantFields& fields) {
  if (fields.empty()) return std::nullopt;
  Json all = Json::array();
  for (const auto& [path, type, stats] : fields) {
    Json entry = {{"field_name", path}, {"shredded_type", ToString(type)}};
    const auto put = [&](const char* key, const auto& value) {
      if (value) entry[key] = *value;
    };
    put("null_count", stats.null_count);
    put("min", stats.min);
    put("max", stats.max);
    put("num_values", stats.value_count);
    put("contains_nan", stats.contains_nan);
    put("column_size_bytes", stats.size_bytes);
    entry["any_valid"] = stats.value_count != 0;
    all.push_back(std::move(entry));
  }
  return all.dump();
}

std::optional<GeometrySummary> ParseGeometrySummary(std::string_view json) {
  try {
    const Json parsed = Json::parse(json);
    GeometrySummary summary{.types = parsed.at("types").get<std::set<std::string>>()};
    for (size_t i = 0; i < summary.axes.size(); ++i) {
      const auto min = JsonMember<double>(parsed.at("bbox"), std::format("{}min", kAxisNames[i]));
      const auto max = JsonMember<double>(parsed.at("bbox"), std::format("{}max", kAxisNames[i]));
      if (min.has_value() != max.has_value()) return std::nullopt;
      if (min && max) summary.axes.at(i) = GeometrySummary::Span{*min, *max};
    }
    return summary;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

VariantFields ParseVariantFields(std::string_view json) {
  try {
    VariantFields fields;
    for (const Json& entry : Json::parse(json)) {
      fields.push_back({entry.at("field_name").get<std::string>(),
                        ParseType(entry.at("shredded_type").get<std::string>()),
                        {.size_bytes = JsonMember<int64_t>(entry, "column_size_bytes"),
                         .value_count = JsonMember<int64_t>(entry, "num_values"),
                         .null_count = JsonMember<int64_t>(entry, "null_count"),
                         .min = JsonMember<std::string>(entry, "min"),
                         .max = JsonMember<std::string>(entry, "max"),
                         .contains_nan = JsonMember<bool>(entry, "contains_nan")}});
    }
    return fields;
  } catch (const Json::exception&) {
    return {};
  } catch (const Error&) {
    return {};
  }
}

std::optional<std::string> UnionOfExtra(Type type, const std::optional<std::string>& left,
                                        const std::optional<std::string>& right) {
  if (!left || !right) return std::nullopt;
  if (type.id == TypeId::kVariant)
    return ToJson(CommonFields(ParseVariantFields(*left), ParseVariantFields(*right)));
  auto summary = ParseGeometrySummary(*left);
  const auto added = ParseGeometrySummary(*right);
  if (!summary || !added) return std::nullopt;
  summary->Add(*added);
  return ToJson(*summary);
}

}  // namespace lochan
