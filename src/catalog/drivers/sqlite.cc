#include "catalog/drivers/sqlite.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <thread>

#include "catalog/drivers/sqlite_connection.h"
#include "core/text.h"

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

void SetJournalMode(Driver& connection, const std::string& mode, const Patience& patience) {
  // SQLite does not wait for the lock that this takes.
  WaitFor(patience, "another process to unlock the SQLite catalog", [&](auto slice) {
    try {
      connection.Run(Statements{{"PRAGMA journal_mode = " + mode}}, patience);
      return true;
    } catch (const DriverError& failure) {
      if (failure.fault() != Fault::kLostRace) throw;
      std::this_thread::sleep_for(slice);
      return false;
    }
  });
}

class SqliteBackend final : public Backend {
 public:
  SqliteBackend(std::string path, bool read_only, std::optional<std::string> journal_mode)
      : path_(std::move(path)), read_only_(read_only), journal_mode_(std::move(journal_mode)) {}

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
    if (!journal_mode_ && !IsOnNetworkDrive(folder)) SetJournalMode(*connection, "wal", patience);
  }

  std::unique_ptr<Driver> Connect(const Patience& patience) override {
    if (read_only_) return ConnectToSqlite(path_, SqliteAccess::kRead, patience);
    auto connection = ConnectToSqlite(path_, SqliteAccess::kWrite, patience);
    if (journal_mode_) SetJournalMode(*connection, *journal_mode_, patience);
    return connection;
  }

  Statements BeginRead() const override { return {{"BEGIN"}}; }
  Statements BeginWrite() const override { return {{"BEGIN IMMEDIATE"}}; }

  void Scrub(const Patience& patience) override {
    const Statements statements = {{"VACUUM"}, {"PRAGMA wal_checkpoint(TRUNCATE)"}};
    Connect(patience)->Run(statements, patience);
  }

  bool IsLocalFile() const override { return true; }
  Statement SelectIdentity() const override { return SelectIdentityOfFile(path_); }

  Statement FindTable(std::string name) const override {
    return {"SELECT 1 FROM sqlite_master WHERE name = ?", {std::move(name)}};
  }

  Statement ListColumns() const override {
    return {
        "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c "
        "WHERE t.type = 'table'"};
  }

  std::string NoLaterThan(std::string_view column) const override {
    return std::format("lochan_micros({}) <= lochan_micros(?)", column);
  }

  bool WantsIndexes() const override { return true; }
  bool HasPartialIndexes() const override { return true; }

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
  std::optional<std::string> journal_mode_;
};

}  // namespace

std::unique_ptr<Backend> MakeSqliteBackend(std::string path, bool read_only,
                                           std::optional<std::string> journal_mode) {
  // The other modes do not survive a crash.
  constexpr auto kModes = std::to_array<std::string_view>({"wal", "delete", "truncate", "persist"});
  if (journal_mode) {
    journal_mode = FoldCase(*journal_mode);
    if (std::ranges::count(kModes, *journal_mode) == 0) {
      throw Error(ErrorKind::kInvalid,
                  "\"{}\" is not a safe journal mode for a SQLite catalog. Use wal, delete, "
                  "truncate or persist",
                  *journal_mode);
    }
  }
  return std::make_unique<SqliteBackend>(std::move(path), read_only, std::move(journal_mode));
}

}  // namespace lochan
