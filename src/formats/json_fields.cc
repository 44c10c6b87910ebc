#include "formats/json_fields.h"

#include "core/error.h"
#include "core/text.h"

namespace lochan::formats {
namespace {

// The library parses without recursion, but it copies and prints with it.
void RefuseDeepJson(std::string_view text) {
  int depth = 0;
  bool is_in_string = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (is_in_string && c == '\\') ++at;
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string) continue;
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kDeepestJson)
      throw Error(ErrorKind::kInvalid, "its JSON is nested more than {} deep", kDeepestJson);
  }
}

[[noreturn]] void RefuseKind(const char* what, const char* kind) {
  throw Error(ErrorKind::kInvalid, "\"{}\" must be {}", what, kind);
}

}  // namespace

Json ParseJson(std::string_view text) {
  RefuseDeepJson(text);
  try {
    return Json::parse(WithoutUtf8Mark(text));
  } catch (const Json::parse_error& error) {
    throw Error(ErrorKind::kInvalid, "it is not JSON, from byte {} on", error.byte);
  } catch (const Json::exception&) {
    throw Error(ErrorKind::kInvalid, "its JSON has a number that is out of range");
  }
}

std::string TextOfJson(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

const Json* FindKey(const Json& object, const char* key) {
  if (!object.is_object())
    throw Error(ErrorKind::kInvalid, "an object with \"{}\" was expected", key);
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const Json& RequireKey(const Json& object, const char* key) {
  if (const Json* found = FindKey(object, key)) return *found;
  throw Error(ErrorKind::kInvalid, "\"{}\" is missing", key);
}

int64_t AsInteger(const Json& value, const char* what) {
  if (!value.is_number_integer() || (value.is_number_unsigned() && value.get<uint64_t>() >> 63U))
    RefuseKind(what, "an integer of 64 bits");
  return value.get<int64_t>();
}

const std::string& AsText(const Json& value, const char* what) {
  if (!value.is_string()) RefuseKind(what, "a string");
  return value.get_ref<const std::string&>();
}

int64_t IntegerAt(const Json& object, const char* key) {
  return AsInteger(RequireKey(object, key), key);
}

std::optional<int64_t> MaybeIntegerAt(const Json& object, const char* key) {
  const Json* found = FindKey(object, key);
  return found != nullptr ? std::optional(AsInteger(*found, key)) : std::nullopt;
}

const std::string& TextAt(const Json& object, const char* key) {
  return AsText(RequireKey(object, key), key);
}

std::optional<std::string> MaybeTextAt(const Json& object, const char* key) {
  const Json* found = FindKey(object, key);
  return found != nullptr ? std::optional(AsText(*found, key)) : std::nullopt;
}

bool FlagAt(const Json& object, const char* key) {
  const Json* found = FindKey(object, key);
  if (found != nullptr && !found->is_boolean()) RefuseKind(key, "true or false");
  return found != nullptr && found->get<bool>();
}

const Json::array_t& ListAt(const Json& object, const char* key) {
  static const Json::array_t kNone;
  const Json* found = FindKey(object, key);
  if (found != nullptr && !found->is_array()) RefuseKind(key, "an array");
  return found != nullptr ? found->get_ref<const Json::array_t&>() : kNone;
}

std::map<std::string, std::string> TextMapAt(const Json& object, const char* key) {
  std::map<std::string, std::string> texts;
  const Json* found = FindKey(object, key);
  if (found == nullptr) return texts;
  if (!found->is_object()) RefuseKind(key, "an object");
  for (const auto& [name, value] : found->get_ref<const Json::object_t&>()) {
    if (!value.is_null()) texts[name] = value.is_string() ? AsText(value, key) : TextOfJson(value);
  }
  return texts;
}

}  // namespace lochan::formats
