#include "lochan/result.h"

#include <cerrno>
#include <utility>

#include "api/impl.h"
#include "lochan/error.h"

namespace lochan::inline v1 {
namespace {

// The private data of an exported stream.
struct ExportedResult {
  static ExportedResult& Of(ArrowArrayStream* stream) {
    return *static_cast<ExportedResult*>(stream->private_data);
  }

  // No exception may cross the C interface.
  template <typename Out>
  int Call(void (embed::Cursor::*method)(Out*), Out* out) {
    try {
      ((*cursor).*method)(out);
      return 0;
    } catch (const Error& error) {
      last_error = error.what();
      if (error.kind() == ErrorKind::kCancelled) return ECANCELED;
      return error.kind() == ErrorKind::kInvalid ? EINVAL : EIO;
    }
  }

  api::SharedSession session;
  std::unique_ptr<embed::Cursor> cursor;
  std::string last_error;
};

}  // namespace

Result::Result(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Result::Result(Result&&) noexcept = default;
Result& Result::operator=(Result&&) noexcept = default;
Result::~Result() = default;

const std::vector<ResultColumn>& Result::columns() const { return impl_->cursor->columns(); }
std::optional<int64_t> Result::rows_changed() const { return impl_->cursor->rows_changed(); }

bool Result::Next() {
  impl_->started = true;
  return impl_->cursor->Next();
}

std::optional<int64_t> Result::Int64(size_t column) { return impl_->cursor->Int64(column); }
std::optional<double> Result::Double(size_t column) { return impl_->cursor->Double(column); }
std::optional<std::string_view> Result::Text(size_t column) { return impl_->cursor->Text(column); }
std::string Result::Json(size_t column) { return impl_->cursor->Json(column); }

void Result::ExportArrow(ArrowArrayStream* out) && {
  if (impl_->started) {
    throw Error(ErrorKind::kInvalid, "A result cannot be exported once Next has been called");
  }
  const auto impl = std::move(impl_);
  *out = {
      .get_schema =
          [](ArrowArrayStream* self, ArrowSchema* schema) {
            return ExportedResult::Of(self).Call(&embed::Cursor::ExportSchema, schema);
          },
      .get_next =
          [](ArrowArrayStream* self, ArrowArray* batch) {
            return ExportedResult::Of(self).Call(&embed::Cursor::ExportBatch, batch);
          },
      .get_last_error =
          [](ArrowArrayStream* self) { return ExportedResult::Of(self).last_error.c_str(); },
      .release =
          [](ArrowArrayStream* self) {
            delete &ExportedResult::Of(self);
            self->release = nullptr;
          },
      .private_data = new ExportedResult{impl->session, std::move(impl->cursor)},
  };
}

}  // namespace lochan::inline v1
