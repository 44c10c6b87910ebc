#include "catalog/drivers/postgres.h"

#include <algorithm>
#include <array>

#include "catalog/drivers/postgres_connection.h"
#include "core/text.h"

namespace lochan {
namespace {

constexpr size_t kLongestPostgresName = 63;

class PostgresBackend final : public Backend {
 public:
  explicit PostgresBackend(PostgresAddress address) : address_(std::move(address)) {}

  std::string_view kind() const override { return "postgres"; }
  std::string Describe() const override { return address_.Describe(); }
  bool Exists() const override { return true; }

  void Create(const Patience& patience) override {
    const auto connection = Connect(patience);
    Statements look = BeginWrite();
    // CREATE SCHEMA IF NOT EXISTS would ask for a right that an existing schema does not need.
    look.push_back({"SELECT 1 FROM pg_catalog.pg_namespace WHERE nspname = ?", {address_.schema}});
    if (!connection->Run(look, patience).back().empty()) return;
    connection->Run(Statements{{"CREATE SCHEMA " + Quote(address_.schema)}, {"COMMIT"}}, patience);
  }

  std::unique_ptr<Driver> Connect(const Patience& patience) override {
    return ConnectToPostgres(address_, patience);
  }

  Statements BeginRead() const override {
    return {{"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"}};
  }

  Statements BeginWrite() const override {
    // The time-out frees the lock of a writer that has stalled or vanished.
    return {{"BEGIN ISOLATION LEVEL READ COMMITTED"},
            {"SELECT set_config('idle_in_transaction_session_timeout', '30s', true), "
             "pg_advisory_xact_lock(hashtext('lochan'), hashtext(?))",
             {address_.schema}}};
  }

  Statements BeginWriteAfter(const Snapshot& latest) const override {
    // Plain SQL has no other way to fail on purpose than a division by zero.
    return {{"BEGIN ISOLATION LEVEL READ COMMITTED"},
            {"SELECT 1 / CAST(pg_try_advisory_xact_lock(hashtext('lochan'), hashtext(?)) AS "
             "INTEGER) AS lochan_is_alone",
             {address_.schema}},
            {"SELECT 1 / CAST(snapshot_id = ? AND snapshot_time = ? AS INTEGER) AS "
             "lochan_is_up_to_date FROM (SELECT * FROM @ducklake_snapshot ORDER BY snapshot_id "
             "DESC LIMIT 1) latest",
             {latest.id, FormatInstant(latest.time)}}};
  }

  // The loser's row is stored before its key is refused, and is then a dead row that nobody
  // deleted. Rows hold only the low 32 bits of their transaction's id.
  std::optional<Statement> SelectSignsOfLosers(SnapshotId first, SnapshotId last) const override {
    return Statement{
        "SELECT pg_stat_get_dead_tuples(relation) - pg_stat_get_tuples_deleted(relation), "
        "EXISTS (SELECT 1 FROM generate_series(greatest(oldest, newest - 1000), newest) AS xid "
        "WHERE txid_status(xid) = 'aborted') "
        "FROM (SELECT min(tableoid) AS relation, min(xid) AS oldest, max(xid) AS newest FROM ("
        "SELECT s.tableoid, horizon - ((horizon - CAST(CAST(s.xmin AS TEXT) AS BIGINT)) & "
        "4294967295) AS xid "
        "FROM @ducklake_snapshot s, txid_snapshot_xmax(txid_current_snapshot()) AS horizon "
        "WHERE snapshot_id BETWEEN ? AND ?) stored) span",
        {first, last}};
  }

  Statement SelectIdentity() const override {
    return {
        "SELECT concat('postgres:', system_identifier, '/', d.oid, '/', n.oid) FROM "
        "pg_catalog.pg_control_system(), pg_catalog.pg_database d, pg_catalog.pg_namespace n "
        "WHERE d.datname = current_database() AND n.nspname = ?",
        {address_.schema}};
  }

  Statement FindTable(std::string name) const override {
    return {
        "SELECT 1 FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n "
        "ON n.oid = c.relnamespace WHERE n.nspname = ? AND c.relname = ?",
        {address_.schema, std::move(name)}};
  }

  Statement ListColumns() const override {
    return {
        "SELECT c.relname, a.attname FROM pg_catalog.pg_attribute a "
        "JOIN pg_catalog.pg_class c ON c.oid = a.attrelid "
        "JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace "
        "WHERE n.nspname = ? AND c.relkind IN ('r', 'p') AND a.attnum > 0 AND NOT a.attisdropped",
        {address_.schema}};
  }

  std::string NoLaterThan(std::string_view column) const override {
    return std::format("{} <= ?", column);
  }

  bool WantsIndexes() const override { return true; }
  bool HasPartialIndexes() const override { return true; }

  std::string InlinedType(const Column& column) const override {
    using enum TypeId;
    switch (column.type.id) {
      case kBoolean:
        return "BOOLEAN";
      case kInt8:
      case kInt16:
        return "SMALLINT";
      case kInt32:
      case kUint8:
      case kUint16:
        return "INTEGER";
      case kInt64:
      case kUint32:
        return "BIGINT";
      case kFloat32:
        return "REAL";
      case kFloat64:
        return "DOUBLE PRECISION";
      case kDecimal:
        return ToString(column.type);
      case kTime:
        return "TIME";
      case kTimeTz:
        return "TIME WITH TIME ZONE";
      case kInterval:
        return "INTERVAL";
      case kUuid:
        return "UUID";
      case kVarchar:
      case kJson:
      case kBlob:
        return "BYTEA";
      default:
        return "VARCHAR";
    }
  }

  bool CanHold(const Columns& columns) const override {
    // A row must fit a page of 8160 bytes even when each value takes 32.
    constexpr size_t kMostColumns = 250;
    constexpr auto kSystemColumns =
        std::to_array<std::string_view>({"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"});
    return columns.size() <= kMostColumns &&
           std::ranges::none_of(columns, [&](const Column& column) {
             return column.name.size() > kLongestPostgresName ||
                    std::ranges::count(kSystemColumns, column.name) > 0;
           });
  }

 private:
  PostgresAddress address_;
};

}  // namespace

std::unique_ptr<Backend> MakePostgresBackend(const std::string& connection,
                                             std::map<std::string, std::string> defaults,
                                             std::string schema) {
  if (schema.size() > kLongestPostgresName) {
    throw Error(ErrorKind::kInvalid,
                "METADATA_SCHEMA is longer than PostgreSQL's {} bytes. Shorten it",
                kLongestPostgresName);
  }
  return std::make_unique<PostgresBackend>(
      PostgresAddress::Parse(connection, std::move(defaults), std::move(schema)));
}

}  // namespace lochan
