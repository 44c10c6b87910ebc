#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lochan/error.h"

namespace lochan::cli {

// A file that the user named, and that can be read many times: a pipe is first copied to disk.
class InputFile {
 public:
  // "-" is standard input.
  explicit InputFile(const std::string& name);

  const std::string& name() const { return name_; }
  const std::string& path() const { return path_; }  // Absolute.

  // The name's last extension before any .gz, in lower case and without the dot.
  std::string Extension() const;

  // An error, or a remark for the user, that names the file.
  Error Problem(std::string_view message) const;
  void Note(std::string_view message);

  const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  void CopyToDisk(std::FILE* pipe);
  Error SystemProblem(std::string_view action, std::string_view remedy) const;

  std::string name_;
  std::string path_;
  std::unique_ptr<std::FILE, Closer> copy_;
  std::vector<std::string> notes_;
};

}  // namespace lochan::cli
