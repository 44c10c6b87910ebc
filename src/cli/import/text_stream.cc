#include "cli/import/text_stream.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <format>
#include <utility>

#include "cli/interrupt.h"

namespace lochan::cli {
namespace {

using std::string_view_literals::operator""sv;

constexpr size_t kBlockBytes = 64 * 1024;
constexpr size_t kMaxUtf8BytesPerByte = 4;
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

}  // namespace

ByteStream::ByteStream(const InputFile& file)
    : file_(file), stream_(gzopen(file.path().c_str(), "rb"), gzclose) {
  if (!stream_) throw file.Problem("cannot open it; check the path and its permissions");
}

std::string ByteStream::Read(size_t at_most) {
  ThrowIfInterrupted();
  std::string bytes(at_most, '\0');
  bytes.resize(gzfread(bytes.data(), 1, bytes.size(), stream_.get()));
  int status = Z_OK;
  gzerror(stream_.get(), &status);
  if (status == Z_ERRNO) throw file_.Problem("cannot read it; check the disk");
  if (status != Z_OK) throw file_.Problem("the gzip data is cut or damaged; fetch the file again");
  return bytes;
}

TextStream::TextStream(const InputFile& file, std::string encoding)
    : file_(file),
      encoding_(std::move(encoding)),
      bytes_(file),
      decoder_(iconv_open("UTF-8", encoding_.c_str())) {
  if (reinterpret_cast<intptr_t>(decoder_) == -1) {
    throw Error(ErrorKind::kInvalid,
                std::format("Unknown encoding \"{}\"; iconv -l lists the names", encoding_));
  }
}

TextStream::~TextStream() { iconv_close(decoder_); }

size_t TextStream::Line() {
  line_ += std::count(eback() + counted_, gptr(), '\n');
  counted_ = gptr() - eback();
  return line_;
}

TextStream::int_type TextStream::underflow() {
  while (gptr() == egptr()) {
    if (!DecodeBlock()) return traits_type::eof();
  }
  return traits_type::to_int_type(*gptr());
}

bool TextStream::DecodeBlock() {
  Line();
  const std::string block = bytes_.Read(kBlockBytes);
  undecoded_ += block;
  if (undecoded_.empty()) return false;

  text_.resize(undecoded_.size() * kMaxUtf8BytesPerByte);
  char* in = undecoded_.data();
  char* out = text_.data();
  size_t in_left = undecoded_.size();
  size_t out_left = text_.size();
  const bool stopped = iconv(decoder_, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1);
  // A character that straddles two blocks stops iconv too.
  const bool invalid = stopped && (errno == EILSEQ || block.empty());
  // The text before a bad byte is handed out first, and the next call stops at once.
  if (invalid && out == text_.data()) {
    throw EncodingError(file_.Problem(std::format(
        "line {} is not valid {}; name the file's encoding with --encoding", line_, encoding_)));
  }
  undecoded_.erase(0, undecoded_.size() - in_left);

  const bool has_mark = std::exchange(at_start_, false) && text_.starts_with(kUtf8Mark);
  setg(text_.data(), text_.data() + (has_mark ? kUtf8Mark.size() : 0), out);
  counted_ = 0;
  return true;
}

std::string DetectEncoding(InputFile& file) {
  const std::string head = ByteStream(file).Read(4);
  if (head.starts_with(kUtf8Mark)) return "UTF-8";
  if (head == "\xFF\xFE\0\0"sv) return "UTF-32LE";
  if (head == "\0\0\xFE\xFF"sv) return "UTF-32BE";
  if (head.starts_with("\xFF\xFE") || head.find('\0') == 1) return "UTF-16LE";
  if (head.starts_with("\xFE\xFF") || head.starts_with('\0')) return "UTF-16BE";

  TextStream text(file, "UTF-8");
  bool seen_utf8 = false;
  try {
    for (int c = text.sbumpc(); c != EOF; c = text.sbumpc()) seen_utf8 |= c > 0x7F;
    return "UTF-8";
  } catch (const EncodingError&) {
    // UTF-8 with a bad byte in it: another encoding would garble the parts that are sound.
    if (seen_utf8) throw;
  }
  file.Note("not UTF-8, so read as Windows-1252; if that is wrong, pass --encoding");
  return "WINDOWS-1252";
}

}  // namespace lochan::cli
