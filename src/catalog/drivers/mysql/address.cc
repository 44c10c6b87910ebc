#include "catalog/drivers/mysql/address.h"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "core/error.h"
#include "core/text.h"

namespace lochan {
namespace {

using MySqlKeywords = std::map<std::string, std::string>;

[[noreturn]] void ThrowMalformedAddress(std::string_view why) {
  throw Error(ErrorKind::kInvalid,
              "The MySQL connection string is malformed: {}. Write it as \"host=... port=... "
              "user=... password=... database=...\", quoting values that have spaces, or as a URL "
              "with its special characters percent-encoded",
              why);
}

// The first value of each keyword stands.
void AddKeyword(MySqlKeywords& keywords, std::string_view name, const std::string& value) {
  static const MySqlKeywords kAliases = {{"db", "database"},
                                         {"dbname", "database"},
                                         {"passwd", "password"},
                                         {"unix_socket", "socket"}};
  static const std::set<std::string> kKnown = {
      "host",   "port",       "socket",   "user",    "password",   "database", "ssl_mode",
      "ssl_ca", "ssl_capath", "ssl_cert", "ssl_key", "ssl_cipher", "ssl_crl",  "ssl_crlpath"};
  std::string keyword = FoldCase(name);
  std::ranges::replace(keyword, '-', '_');
  if (const auto alias = kAliases.find(keyword); alias != kAliases.end()) keyword = alias->second;
  if (!kKnown.contains(keyword)) ThrowMalformedAddress("it has an unknown keyword");
  // Errors quote the others, and a slip such as "user=ada,password=x" can put a password there.
  if (keyword != "password" && FoldCase(value).find("passw") != std::string::npos &&
      value.find('=') != std::string::npos) {
    ThrowMalformedAddress("a password is inside another value");
  }
  if (!value.empty())
    keywords.try_emplace(keyword, keyword == "ssl_mode" ? FoldCase(value) : value);
}

// Takes a value from the front of `text`. Within quotes, a backslash escapes the next character.
std::string TakeKeywordValue(std::string_view& text) {
  std::string value;
  if (!text.starts_with('\'') && !text.starts_with('"')) {
    value = text.substr(0, text.find(' '));
    text.remove_prefix(value.size());
    return value;
  }
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == text[0]) {
      text.remove_prefix(i + 1);
      return value;
    }
    if (text[i] == '\\' && i + 1 < text.size()) ++i;
    value += text[i];
  }
  ThrowMalformedAddress("a quote is not closed");
}

MySqlKeywords ParseKeywordList(std::string_view text) {
  MySqlKeywords keywords;
  while (text.find_first_not_of(' ') != std::string_view::npos) {
    text.remove_prefix(text.find_first_not_of(' '));
    const size_t equals = text.find('=');
    if (equals == std::string_view::npos) ThrowMalformedAddress("a keyword has no value");
    const std::string_view name = text.substr(0, equals);
    text.remove_prefix(equals + 1);
    AddKeyword(keywords, name, TakeKeywordValue(text));
  }
  return keywords;
}

std::string PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      decoded += text[i];
      continue;
    }
    const auto byte = FromHex(text.substr(i + 1, 2));
    if (!byte || byte->size() != 1) ThrowMalformedAddress("a % is not followed by two hex digits");
    decoded += *byte;
    i += 2;
  }
  return decoded;
}

// Cuts `text` at its first `separator`, and gives what followed that.
std::string_view CutAt(std::string_view& text, char separator) {
  const size_t at = text.find(separator);
  const std::string_view rest = at == std::string_view::npos ? "" : text.substr(at + 1);
  text = text.substr(0, at);
  return rest;
}

// From "user:password@host:port/database?keyword=value&...", where each part may be missing.
MySqlKeywords ParseMySqlUrl(std::string_view text) {
  if (std::ranges::count(text, '@') > 1 ||
      (text.find('@') != std::string_view::npos && text.find_first_of("/?") < text.find('@'))) {
    ThrowMalformedAddress("an @ is out of place");
  }
  MySqlKeywords keywords;
  const auto add = [&](std::string_view name, std::string_view value) {
    AddKeyword(keywords, name, PercentDecode(value));
  };
  for (std::string_view name : SplitOutsideQuotes(CutAt(text, '?'), '&')) {
    const std::string_view value = CutAt(name, '=');
    add(name, value);
  }
  add("database", CutAt(text, '/'));
  if (text.find('@') != std::string_view::npos) {
    std::string_view user = text;
    text = CutAt(user, '@');
    add("password", CutAt(user, ':'));
    add("user", user);
  }
  if (text.starts_with('[')) {
    std::string_view after_host = CutAt(text, ']');
    text.remove_prefix(1);
    add("port", CutAt(after_host, ':'));
  } else {
    add("port", CutAt(text, ':'));
  }
  add("host", text);
  return keywords;
}

void AddEnvironment(MySqlKeywords& keywords) {
  for (const auto& [keyword, variable] : {std::pair{"host", "MYSQL_HOST"},
                                          {"port", "MYSQL_TCP_PORT"},
                                          {"socket", "MYSQL_UNIX_PORT"},
                                          {"user", "MYSQL_USER"},
                                          {"password", "MYSQL_PWD"},
                                          {"database", "MYSQL_DATABASE"}}) {
    if (const char* value = std::getenv(variable)) AddKeyword(keywords, keyword, value);
  }
}

}  // namespace

MySqlAddress MySqlAddress::Parse(const std::string& connection, const MySqlKeywords& defaults,
                                 const std::optional<std::string>& schema) {
  constexpr std::string_view kScheme = "mysql://";
  MySqlAddress address{connection.starts_with(kScheme)
                           ? ParseMySqlUrl(std::string_view(connection).substr(kScheme.size()))
                           : ParseKeywordList(connection)};
  for (const auto& [name, value] : defaults) AddKeyword(address.keywords, name, value);
  AddEnvironment(address.keywords);

  if (const char* port = address.Find("port")) {
    const int64_t number = ParseInteger(port).value_or(-1);
    if (number < 0 || number > UINT16_MAX) ThrowMalformedAddress("its port is not a port number");
  }
  static const std::set<std::string> kModes = {"disabled", "preferred", "required", "verify_ca",
                                               "verify_identity"};
  if (!kModes.contains(address.keywords.try_emplace("ssl_mode", "preferred").first->second))
    ThrowMalformedAddress("ssl_mode is not disabled, preferred, required or verify_identity");

  const char* database = address.Find("database");
  address.schema = schema.value_or(database != nullptr ? database : "");
  if (address.schema.empty() || address.schema.size() > kLongestMySqlName) {
    throw Error(ErrorKind::kInvalid,
                "A MySQL catalog needs a database, with a name of at most {} bytes. Add "
                "database=... to the connection string, or set METADATA_SCHEMA",
                kLongestMySqlName);
  }
  return address;
}

const char* MySqlAddress::Find(const std::string& keyword) const {
  const auto found = keywords.find(keyword);
  return found == keywords.end() ? nullptr : found->second.c_str();
}

unsigned MySqlAddress::port() const {
  const char* port = Find("port");
  return port != nullptr ? static_cast<unsigned>(ParseInteger(port).value_or(0)) : 0;
}

std::string MySqlAddress::Describe() const {
  std::vector<std::string> parts;
  for (const char* keyword : {"host", "port", "socket", "database", "user"}) {
    if (const char* value = Find(keyword)) parts.push_back(std::format("{}={}", keyword, value));
  }
  return "mysql:" + Join(parts, " ");
}

}  // namespace lochan
