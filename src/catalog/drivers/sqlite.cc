#include "catalog/drivers/sqlite.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>

#include "catalog/drivers/sqlite_connection.h"

#ifdef __linux__
#include <sys/vfs.h>
#endif

namespace lochan {
namespace {

bool IsOnNetworkDrive([[maybe_unused]] const std::filesystem::path& folder) {
#ifdef __linux__
  // From statfs(2): NFS, SMB, SMB2, CIFS, 9P, Ceph, AFS, Lustre, GPFS, and FUSE for sshfs and its
  // like.
  constexpr auto kNetworkTypes =
      std::to_array<uint32_t>({0x6969, 0x517B, 0xFE534D42, 0xFF534D42, 0x01021997, 0x00C36400,
                               0x5346414F, 0x0BD00BD0, 0x47504653, 0x65735546});
  struct statfs drive{};
  return statfs(folder.c_str(), &drive) != 0 ||
         std::ranges::count(kNetworkTypes, static_cast<uint32_t>(drive.f_type)) > 0;
#else
  return true;  // The rollback journal is safe everywhere.
#endif
}

class SqliteBackend final : public Backend {
 public:
  SqliteBackend(std::string path, bool read_only) : path_(std::move(path)), read_only_(read_only) {}

  std::string_view kind() const override { return "sqlite"; }
  std::string Describe() const override { return "sqlite:" + path_; }

  bool Exists() const override {
    std::error_code error;
    return std::filesystem::exists(path_, error) || error;
  }

  void Create(const Patience& patience) override {
    const auto folder = std::filesystem::absolute(path_).parent_path();
    std::error_code error;
    std::filesystem::create_directories(folder, error);
    if (error) {
      throw Error(ErrorKind::kUnavailable,
                  "Cannot make the folder \"{}\" for the catalog: {}. Choose a place that you may "
                  "write to",
                  folder.string(), error.message());
    }
    const auto connection = ConnectToSqlite(path_, SqliteAccess::kCreate, patience);
    if (IsOnNetworkDrive(folder)) return;
    // SQLite does not wait for the lock that this takes.
    WaitFor(patience, "another process to unlock the SQLite catalog", [&](auto slice) {
      try {
        connection->Run(Statements{{"PRAGMA journal_mode = WAL"}}, patience);
        return true;
      } catch (const DriverError& failure) {
        if (failure.fault() != Fault::kLostRace) throw;
        std::this_thread::sleep_for(slice);
        return false;
      }
    });
  }

  std::unique_ptr<Driver> Connect(const Patience& patience) override {
    return ConnectToSqlite(path_, read_only_ ? SqliteAccess::kRead : SqliteAccess::kWrite,
                           patience);
  }

  Statements BeginRead() const override { return {{"BEGIN"}}; }
  Statements BeginWrite() const override { return {{"BEGIN IMMEDIATE"}}; }

  Statement FindTable(std::string name) const override {
    return {"SELECT 1 FROM sqlite_master WHERE name = ?", {std::move(name)}};
  }

  std::string NoLaterThan(std::string_view column) const override {
    return std::format("lochan_micros({}) <= lochan_micros(?)", column);
  }

  bool WantsIndexes() const override { return true; }

  std::string_view CatalogType(std::string_view type) const override {
    return type == "BIGINT" || type == "BOOLEAN" ? "BIGINT" : "VARCHAR";
  }

  std::string InlinedType(const Column& column) const override {
    using enum TypeId;
    switch (column.type.id) {
      case kBoolean:
      case kInt8:
      case kInt16:
      case kInt32:
      case kInt64:
      case kUint8:
      case kUint16:
      case kUint32:
        return "BIGINT";
      case kBlob:
        return "BLOB";
      default:
        return "VARCHAR";
    }
  }

  bool CanHold(const Columns& columns) const override {
    constexpr size_t kMostColumns = 1990;  // SQLITE_MAX_COLUMN is 2000, and we add a few.
    return columns.size() <= kMostColumns;
  }

 private:
  std::string path_;
  bool read_only_;
};

}  // namespace

std::unique_ptr<Backend> MakeSqliteBackend(std::string path, bool read_only) {
  return std::make_unique<SqliteBackend>(std::move(path), read_only);
}

}  // namespace lochan
