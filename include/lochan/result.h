#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lochan/arrow.h"
#include "lochan/column.h"
#include "lochan/export.h"

namespace lochan::inline v1 {

// What a statement returned. Read it row by row, or hand it over as an Arrow stream.
//
// A query's rows are computed as they are read, so a result may be larger than memory, and reading
// may fail. The next statement on the same connection ends the query; reading on then throws
// kInvalid. A result is never silently cut short. Use it on one thread at a time, and not while
// another thread uses its connection. It may outlive the Connection and the Lake.
class LOCHAN_API Result {
 public:
  Result(Result&&) noexcept;
  Result& operator=(Result&&) noexcept;
  ~Result();

  // Empty if the statement returns no rows by its nature, like CREATE, or INSERT without RETURNING.
  const std::vector<ResultColumn>& columns() const;

  // Set if the statement returns a count in place of rows: INSERT, UPDATE, DELETE, MERGE, COPY and
  // CREATE TABLE AS.
  std::optional<int64_t> rows_changed() const;

  // Moves to the next row, at first to the first. False when there are no more.
  bool Next();

  // A value of the current row, cast as SQL would cast it; empty for NULL. These throw kInvalid if
  // there is no current row or no such column, or if the cast fails.
  std::optional<int64_t> Int64(size_t column);
  std::optional<double> Double(size_t column);
  // The view is valid until Next is called.
  std::optional<std::string_view> Text(size_t column);

  // The same value as JSON. Numbers keep every digit. Lists become arrays, structs and maps become
  // objects, and the rest, with NaN and the infinities, become strings.
  std::string Json(size_t column);

  // Moves the rows into `out`, which the caller must release. Throws kInvalid if Next has been
  // called. The stream is bound by the same rules as the result; where Next would throw, get_next
  // returns ECANCELED, EINVAL or EIO.
  void ExportArrow(ArrowArrayStream* out) &&;

 private:
  friend class Connection;
  friend class PreparedStatement;
  struct Impl;
  explicit Result(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace lochan::inline v1
