#include "server/page/files.h"

#include <map>

#include "core/text.h"

// For each file, a line with its name and one with its size, and then its bytes. A NUL ends it.
asm(".pushsection .rodata\n"
    "lochan_page_pack: .incbin \"" LOCHAN_PAGE_PACK
    "\"\n"
    ".byte 0\n"
    ".popsection");
extern "C" const char lochan_page_pack[];

namespace lochan::server {

std::optional<std::string_view> FindPageFile(std::string_view name) {
  static const auto kFiles = [] {
    const char* next = lochan_page_pack;
    const auto line = [&] {
      const char* start = next;
      while (*next != '\n') ++next;
      return std::string_view(start, next++);
    };
    std::map<std::string_view, std::string_view> files;
    while (*next != '\0') {
      std::string_view& bytes = files[line()];
      const auto size = static_cast<size_t>(ParseInteger(line()).value_or(0));
      bytes = {next, size};
      next += size;
    }
    return files;
  }();
  const auto found = kFiles.find(name);
  return found == kFiles.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace lochan::server
