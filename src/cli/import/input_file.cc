#include "cli/import/input_file.h"

#include <cerrno>
#include <filesystem>
#include <format>
#include <system_error>

#include "cli/import/ascii.h"

namespace lochan::cli {

InputFile::InputFile(const std::string& name) : name_(name == "-" ? "standard input" : name) {
  if (name == "-") {
    CopyToDisk(stdin);
    return;
  }
  const std::unique_ptr<std::FILE, Closer> file(std::fopen(name.c_str(), "rb"));
  if (!file) throw SystemProblem("open it", "check the path and its permissions");
  if (std::filesystem::is_directory(name)) throw Problem("it is a folder; name the files in it");
  if (std::filesystem::is_regular_file(name)) {
    path_ = std::filesystem::absolute(name);
  } else {
    CopyToDisk(file.get());
  }
}

void InputFile::CopyToDisk(std::FILE* pipe) {
  constexpr std::string_view kRemedy = "make room in /tmp, or import from a file";
  copy_.reset(std::tmpfile());
  if (!copy_) throw SystemProblem("copy it", kRemedy);
  std::vector<char> block(1 << 16);
  while (const size_t size = std::fread(block.data(), 1, block.size(), pipe)) {
    if (std::fwrite(block.data(), 1, size, copy_.get()) != size) {
      throw SystemProblem("copy it", kRemedy);
    }
  }
  if (std::ferror(pipe) != 0) throw SystemProblem("read it", "import from a file");
  if (std::fflush(copy_.get()) != 0) throw SystemProblem("copy it", kRemedy);
  // The copy has no name, so it is gone however the program ends.
  path_ = std::format("/proc/self/fd/{}", fileno(copy_.get()));
}

std::string InputFile::Extension() const {
  std::filesystem::path path = Lowered(name_);
  if (path.extension() == ".gz") path = path.stem();
  return path.has_extension() ? path.extension().string().substr(1) : "";
}

Error InputFile::Problem(std::string_view message) const {
  return {ErrorKind::kInvalid, std::format("{}: {}", name_, message)};
}

Error InputFile::SystemProblem(std::string_view action, std::string_view remedy) const {
  return Problem(
      std::format("cannot {}: {}; {}", action, std::generic_category().message(errno), remedy));
}

void InputFile::Note(std::string_view message) {
  notes_.push_back(std::format("{}: {}", name_, message));
}

}  // namespace lochan::cli
