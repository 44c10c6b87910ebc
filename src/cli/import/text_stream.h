#pragma once

#include <iconv.h>
#include <zlib.h>

#include <cstddef>
#include <memory>
#include <streambuf>
#include <string>

#include "cli/import/input_file.h"

namespace lochan::cli {

// A file's bytes, unpacked if it is gzipped.
class ByteStream {
 public:
  explicit ByteStream(const InputFile& file);

  // Empty at the end.
  std::string Read(size_t at_most);

 private:
  const InputFile& file_;
  std::unique_ptr<gzFile_s, decltype(&gzclose)> stream_;
};

// Thrown at bytes that are not in the encoding.
class EncodingError : public Error {
 public:
  explicit EncodingError(const Error& error) : Error(error) {}
};

// A file's text as valid UTF-8, without a byte order mark.
class TextStream : public std::streambuf {
 public:
  // `encoding` is a name that iconv knows.
  TextStream(const InputFile& file, std::string encoding);
  TextStream(const TextStream&) = delete;
  TextStream& operator=(const TextStream&) = delete;
  ~TextStream() override;

  // The line of the next character, from 1.
  size_t Line();

 private:
  int_type underflow() override;
  bool DecodeBlock();

  const InputFile& file_;
  std::string encoding_;
  ByteStream bytes_;
  iconv_t decoder_;
  std::string undecoded_;
  std::string text_;
  bool at_start_ = true;
  size_t line_ = 1;
  size_t counted_ = 0;  // How much of text_ is reflected in line_.
};

// Goes by the byte order mark, else by the bytes. May read the whole file, and leave a note on it.
std::string DetectEncoding(InputFile& file);

}  // namespace lochan::cli
