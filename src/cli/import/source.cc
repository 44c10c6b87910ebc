#include "cli/import/source.h"

#include <array>
#include <format>
#include <string_view>
#include <utility>

#include "cli/import/text_stream.h"

namespace lochan::cli {

std::unique_ptr<Source> OpenSource(InputFile& file, const TextOptions& options) {
  // By their first bytes.
  constexpr auto kOtherFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"PK\x03\x04", "a zip archive or a spreadsheet; unpack it, or save it as CSV"},
      {"\xD0\xCF\x11\xE0", "a spreadsheet; save it as CSV"},
      {"\x28\xB5\x2F\xFD", "packed with zstd; unpack it, or pipe it in"},
      {"\xFD\x37zXZ", "packed with xz; unpack it, or pipe it in"},
      {"BZh9", "packed with bzip2; unpack it, or pipe it in"},
      {"SQLite format 3", "a SQLite database; export its tables as CSV"},
  });
  const std::string head = ByteStream(file).Read(16);
  for (const auto& [start, what] : kOtherFormats) {
    if (head.starts_with(start)) throw file.Problem(std::format("it is {}", what));
  }
  const bool is_parquet = head.starts_with("PAR1\x15") || file.Extension() == "parquet";
  return is_parquet ? OpenParquet(file) : OpenText(file, options);
}

}  // namespace lochan::cli
