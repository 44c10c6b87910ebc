#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reads JSON that anyone may have written. What is not as asked for is kInvalid, and a null counts
// as absent.
namespace lochan::formats {

using Json = nlohmann::json;

inline constexpr int kDeepestJson = 320;
Json ParseJson(std::string_view text);
// Bytes that are not UTF-8 are replaced.
std::string TextOfJson(const Json& json);

const Json* FindKey(const Json& object, const char* key);
const Json& RequireKey(const Json& object, const char* key);

int64_t AsInteger(const Json& value, const char* what);
const std::string& AsText(const Json& value, const char* what);

int64_t IntegerAt(const Json& object, const char* key);
std::optional<int64_t> MaybeIntegerAt(const Json& object, const char* key);
const std::string& TextAt(const Json& object, const char* key);
std::optional<std::string> MaybeTextAt(const Json& object, const char* key);
// These three are false or empty if it is absent.
bool FlagAt(const Json& object, const char* key);
const Json::array_t& ListAt(const Json& object, const char* key);
std::map<std::string, std::string> TextMapAt(const Json& object, const char* key);

}  // namespace lochan::formats
