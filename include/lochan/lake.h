#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "lochan/connection.h"
#include "lochan/export.h"

namespace lochan::inline v1 {

enum class OpenMode {
  kReadOnly,
  kReadWrite,
  kCreate,  // Read and write, and make the lake if it is not there.
};

// Set fields by name: later versions may add some at the end.
struct OpenOptions {
  OpenMode mode = OpenMode::kReadWrite;

  // Where the Parquet files are. A new lake that is named by a catalog string needs it; an old one
  // remembers it, and refuses another unless told to override. Not for a folder.
  std::string data_path;
  bool override_data_path = false;

  // The schema of the catalog database that holds the lake's tables, if not the default one.
  std::string metadata_schema;

  // Opens the lake read-only, as it was at this snapshot or this time. Set at most one.
  std::optional<int64_t> snapshot_version;
  std::string snapshot_time;

  // How long any one wait on the catalog may last, in Open and afterwards, if not the default.
  std::optional<std::chrono::milliseconds> catalog_timeout;

  // If this call makes a folder lake, and it is closed with nothing committed and nobody else
  // having it open through this API, removes it again.
  bool remove_if_unused = false;

  // A stop request makes Open throw kCancelled. It has no effect once Open has returned.
  std::stop_token stop;
};

// An open lake. Safe to use from any thread. Copies share it, and it closes when the last copy, and
// the last object that came from one, is gone. Other processes may have the same lake open, unless
// its catalog is a DuckDB file.
class LOCHAN_API Lake {
 public:
  // `location` is a folder, which holds catalog.sqlite and data/ and may be moved as a whole, or a
  // catalog string: sqlite:FILE, duckdb:FILE, postgres:dbname=... or a postgresql:// URL.
  //
  // Throws kNotFound, and leaves nothing behind, if no lake is there and the mode is not kCreate.
  // No message contains a password from `location`.
  [[nodiscard]] static Lake Open(std::string_view location, const OpenOptions& options = {});

  [[nodiscard]] Connection Connect() const;

 private:
  struct Impl;
  explicit Lake(std::shared_ptr<Impl> impl);

  std::shared_ptr<Impl> impl_;
};

// The library's version, such as "0.1.0".
LOCHAN_API std::string_view Version();

}  // namespace lochan::inline v1
