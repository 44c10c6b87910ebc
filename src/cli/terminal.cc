#include "cli/terminal.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <format>
#include <ranges>
#include <system_error>

#include "lochan/error.h"

namespace lochan::cli {
namespace {

[[noreturn]] void ThrowOutputError() {
  if (errno == EPIPE) throw OutputClosed();
  throw Error(ErrorKind::kUnavailable,
              "Cannot write to standard output: " + std::generic_category().message(errno));
}

}  // namespace

void Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) ThrowOutputError();
}

void FlushOutput() {
  if (std::fflush(stdout) != 0) ThrowOutputError();
}

void Report(std::string_view message) {
  // DuckDB ends with an excerpt of the SQL and a caret, which means nothing on one line, and which
  // would repeat any password in the statement.
  message = message.substr(0, message.find("\n\nLINE "));
  std::string line = "lochan:";
  for (const auto range : std::views::split(message, '\n')) {
    std::string_view part(range.begin(), range.end());
    part.remove_prefix(std::min(part.find_first_not_of(" \t"), part.size()));
    if (!part.empty()) line += ' ' + Printable(part);
  }
  std::fflush(stdout);
  std::fputs((line + '\n').c_str(), stderr);
}

std::string Printable(std::string_view text) {
  constexpr std::string_view kNamed = "\n\r\t";
  std::string printable;
  for (const char c : text) {
    if (const size_t index = kNamed.find(c); index != std::string_view::npos) {
      printable += {'\\', "nrt"[index]};
    } else if (static_cast<unsigned char>(c) < ' ' || c == '\x7f') {
      printable += std::format("\\x{:02x}", static_cast<int>(c));
    } else {
      printable += c;
    }
  }
  return printable;
}

std::string Counted(int64_t count, std::string_view noun) {
  return std::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace lochan::cli
