#include "lochan/lake.h"

#include <filesystem>
#include <format>
#include <map>
#include <system_error>
#include <utility>

#include "api/impl.h"
#include "api/lake_folder.h"
#include "api/location.h"
#include "engine/embed/database.h"
#include "lochan/error.h"

namespace lochan::inline v1 {
namespace {

// The catalog remembers the path, and must not depend on where its maker happened to stand.
std::string AbsoluteDataPath(const std::string& path) {
  if (path.find("://") != std::string::npos) return path;
  std::error_code error;
  const auto absolute = std::filesystem::absolute(path, error);
  return error ? path : (absolute / "").lexically_normal().string();
}

std::map<std::string, Parameter> AttachOptions(const OpenOptions& options) {
  std::map<std::string, Parameter> attach;
  attach["create_if_not_exists"] = options.mode == OpenMode::kCreate;
  if (options.mode == OpenMode::kReadOnly) attach["read_only"] = true;
  if (!options.data_path.empty()) attach["data_path"] = AbsoluteDataPath(options.data_path);
  if (options.override_data_path) attach["override_data_path"] = true;
  if (!options.metadata_schema.empty()) attach["metadata_schema"] = options.metadata_schema;
  if (options.snapshot_version) attach["snapshot_version"] = *options.snapshot_version;
  if (!options.snapshot_time.empty()) attach["snapshot_time"] = options.snapshot_time;
  return attach;
}

}  // namespace

struct Lake::Impl {
  ~Impl() {
    if (!remove_if_unused || !folder->TryLockAlone() || !IsUnused()) return;
    database.reset();
    folder->Remove();
  }

  void Attach(const std::string& catalog, const OpenOptions& options) {
    const auto session = database->Connect();
    if (const auto timeout = options.catalog_timeout) {
      session->Execute(std::format("SET GLOBAL lochan_catalog_timeout_ms = {}", timeout->count()));
    }
    const std::stop_callback cancel(options.stop, [&] { session->Cancel(); });
    if (options.stop.stop_requested()) throw Error(ErrorKind::kCancelled, "Cancelled");
    try {
      session->Attach("lochan:" + catalog, api::kAlias, AttachOptions(options));
    } catch (const Error& error) {
      const bool wants_snapshot = options.snapshot_version || !options.snapshot_time.empty();
      if (error.kind() != ErrorKind::kNotFound || wants_snapshot) throw;
      // The engine's remedy is for those who write ATTACH.
      throw Error(ErrorKind::kNotFound,
                  "There is no lake in that catalog; check its name, or make one by creating or "
                  "importing a table");
    }
  }

  // False when in doubt.
  bool IsUnused() {
    std::error_code error;
    if (!std::filesystem::exists(folder->catalog(), error)) return !error;
    try {
      const auto session = database->Connect();
      const auto latest = session->Query(
          std::format("SELECT max(snapshot_id) FROM {}.snapshots()", api::kAlias), {});
      return latest->Next() && latest->Int64(0) == 0;
    } catch (const Error&) {
      return false;
    }
  }

  std::optional<api::LakeFolder> folder;
  std::optional<embed::Database> database;
  bool remove_if_unused = false;
};

Lake::Lake(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

Lake Lake::Open(std::string_view location, const OpenOptions& options) {
  const auto [is_folder, text] = api::ParseLocation(location);
  auto impl = std::make_shared<Impl>();
  impl->database.emplace();
  if (!is_folder) {
    impl->Attach(text, options);
    return Lake(std::move(impl));
  }

  if (!options.data_path.empty()) {
    throw Error(ErrorKind::kInvalid,
                "A folder lake keeps its files in its own data/; to put them elsewhere, name the "
                "catalog as sqlite:FILE");
  }
  const auto& folder = impl->folder.emplace(text, options.mode == OpenMode::kCreate);
  // Overriding is what lets a folder be moved or copied.
  OpenOptions in_folder = options;
  in_folder.data_path = folder.data();
  in_folder.override_data_path = true;
  impl->remove_if_unused = folder.is_new();  // In case the attach fails.
  impl->Attach("sqlite:" + folder.catalog().string(), in_folder);
  impl->remove_if_unused = folder.is_new() && options.remove_if_unused;
  return Lake(std::move(impl));
}

Connection Lake::Connect() const {
  const auto close = [lake = impl_](embed::Session* session) { delete session; };
  api::SharedSession session(impl_->database->Connect().release(), close);
  session->Execute(std::format("USE {}", api::kAlias));
  return Connection(std::make_unique<Connection::Impl>(std::move(session)));
}

std::string_view Version() { return LOCHAN_VERSION; }

}  // namespace lochan::inline v1
