#include "formats/delta/references.h"

#include "core/error.h"
#include "core/text.h"

namespace lochan::formats::delta {
namespace {

std::string PercentDecoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; (at = text.find('%')) != std::string_view::npos;) {
    const auto byte = at + 3 <= text.size() ? FromHex(text.substr(at + 1, 2)) : std::nullopt;
    decoded.append(text.substr(0, at)).append(byte.value_or("%"));
    text.remove_prefix(at + (byte ? 3 : 1));
  }
  return decoded.append(text);
}

// Empty if it has none.
std::string SchemeOf(std::string_view uri) {
  const size_t end =
      uri.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+.-");
  return end != std::string_view::npos && uri.substr(end).starts_with(":/")
             ? FoldCase(uri.substr(0, end))
             : "";
}

}  // namespace

std::string ResolvePath(std::string_view uri, std::string_view folder) {
  const std::string scheme = SchemeOf(uri);
  const std::string own_scheme = SchemeOf(folder);
  std::string path = PercentDecoded(uri.substr(scheme.empty() ? 0 : scheme.size() + 1));
  const bool is_remote = !(scheme.empty() ? own_scheme.empty() : scheme == "file");
  // DuckDB takes what follows a question mark for settings, such as another endpoint.
  if ((is_remote && path.find('?') != std::string::npos) || path.find('\0') != std::string::npos ||
      scheme == "http" || scheme == "https" || (!is_remote && !own_scheme.empty())) {
    throw Error(ErrorKind::kUnsupported,
                "The log in \"{}\" names the file \"{}\", which Lochan does not read from there",
                folder, Excerpt(uri, 200));
  }
  if (scheme == "file") {
    if (path.starts_with("//")) path.erase(0, std::min(path.find('/', 2), path.size()));
    return path;
  }
  if (scheme.starts_with("s3"))
    return (own_scheme.starts_with("s3") ? own_scheme : "s3") + ":" + path;
  if (!scheme.empty()) return scheme + ":" + path;
  if (!path.starts_with('/'))
    return std::string(folder).append(path, path.starts_with("./") ? 2 : 0);
  const size_t root = own_scheme.empty() ? 0 : folder.find('/', own_scheme.size() + 3);
  return std::string(folder.substr(0, root)) + path;
}

std::optional<std::string> DecodeZ85(std::string_view text) {
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
  if (text.size() % 5 != 0) return std::nullopt;
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(5)) {
    uint64_t word = 0;
    for (const char c : text.substr(0, 5)) {
      const size_t digit = kDigits.find(c);
      if (digit == std::string_view::npos) return std::nullopt;
      word = (word * kDigits.size()) + digit;
    }
    if (word > UINT32_MAX) return std::nullopt;
    for (const unsigned shift : {24U, 16U, 8U, 0U}) bytes += static_cast<char>(word >> shift);
  }
  return bytes;
}

std::optional<std::string> VectorFileName(std::string_view text) {
  constexpr size_t kUuidDigits = 20;
  if (text.size() < kUuidDigits) return std::nullopt;
  const std::string_view folder = text.substr(0, text.size() - kUuidDigits);
  const auto bytes = DecodeZ85(text.substr(folder.size()));
  if (!bytes || folder.find_first_of({"?\0", 2}) != std::string_view::npos) return std::nullopt;
  std::string uuid = FoldCase(ToHex(*bytes));
  for (const size_t at : {20, 16, 12, 8}) uuid.insert(at, "-");
  return std::format("{}{}deletion_vector_{}.bin", folder, folder.empty() ? "" : "/", uuid);
}

}  // namespace lochan::formats::delta
