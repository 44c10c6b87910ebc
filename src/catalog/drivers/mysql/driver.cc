#include "catalog/drivers/mysql/driver.h"

#include <algorithm>
#include <set>

#include "catalog/drivers/mysql/connection.h"
#include "catalog/drivers/mysql/dialect.h"
#include "core/text.h"

namespace lochan {
namespace {

constexpr const char* kHiddenTables = "lochan_v1_hidden_tables";

class MySqlDriver final : public Driver {
 public:
  MySqlDriver(const MySqlAddress& address, const Patience& patience)
      : schema_(address.schema), connection_(MySqlConnection::Open(address, patience)) {}

  std::vector<Rows> Run(std::span<const Statement> statements, const Patience& patience) override {
    patience_ = &patience;
    std::vector<Rows> results;
    results.reserve(statements.size());
    const bool ends_here = !statements.empty() && statements.back().sql == "COMMIT";
    bool has_defined = false;
    for (size_t i = 0; i < statements.size(); ++i) {
      const Statement& statement = statements[i];
      if (holds_lock_ && !std::exchange(has_defined, true)) DefineAhead(statements.subspan(i));
      results.push_back(RunOne(statement));
      if (holds_lock_ && !ends_here && !IsRead(statement)) earlier_writes_.push_back(statement);
    }
    return results;
  }

  bool Reset() noexcept override {
    if (!connection_->IsUsable()) return false;
    try {
      const Patience briefly{std::chrono::seconds(2), {}};
      patience_ = &briefly;
      if (in_transaction_) End("ROLLBACK");
      patience_ = nullptr;
    } catch (...) {
      return false;  // Closing the connection rolls back too.
    }
    return connection_->IsUsable() && !holds_lock_;
  }

 private:
  static bool IsRead(const Statement& statement) {
    return statement.sql.starts_with("SELECT") || statement.sql == kMySqlFindTable ||
           statement.sql == kMySqlListColumns || statement.sql == kMySqlBeginWrite;
  }

  Rows Send(const Statement& statement) { return connection_->Run(statement, *patience_); }
  void SendVerbatim(const std::string& sql) { connection_->RunVerbatim(sql, *patience_); }

  Rows RunOne(const Statement& statement) {
    const std::string& sql = statement.sql;
    if (sql == kMySqlFindTable) return FindTable(*statement.parameters.at(0).text());
    if (sql == kMySqlListColumns) return ListColumns();
    if (sql == kMySqlBeginWrite) {
      TakeLock();
      BeginUnderLock();
    } else if (sql == "COMMIT") {
      End(sql);
    } else if (const auto definition = holds_lock_ ? AsDefinition(sql) : std::nullopt) {
      Publish(*definition);
    } else {
      in_transaction_ |= sql == kMySqlBeginRead;
      return Send(statement);
    }
    return {};
  }

  // The lock is the session's, so it outlasts the commits that definitions cause.
  void TakeLock() {
    in_transaction_ = true;
    const Rows taken =
        Send({"SELECT GET_LOCK(CONCAT('lochan:', SHA2(LOWER(?), 224)), 31536000)", {schema_}});
    if (taken != Rows{{1}}) {
      throw DriverError(Fault::kOther, ErrorKind::kUnavailable,
                        "The MySQL catalog ended our wait for the lake's lock. Try again");
    }
    holds_lock_ = true;
  }

  void BeginUnderLock() {
    // The time-out frees the lock of a writer that has stalled or vanished.
    SendVerbatim("SET @@transaction_isolation = 'READ-COMMITTED', @@SESSION.wait_timeout = 30");
    SendVerbatim(kMySqlBeginWrite);
  }

  void End(const std::string& verb) {
    SendVerbatim(verb);
    in_transaction_ = false;
    earlier_writes_.clear();
    made_ahead_.clear();
    if (!holds_lock_) return;
    // The outcome is settled, and nothing here may be taken for its failure.
    try {
      if (std::exchange(has_hidden_tables_, false)) {
        SendVerbatim("SET lock_wait_timeout = 1");
        DropHiddenTables();
      }
      SendVerbatim(
          "SET wait_timeout = DEFAULT, lock_wait_timeout = DEFAULT, "
          "@lochan_released = RELEASE_ALL_LOCKS()");
      holds_lock_ = false;
    } catch (const Error&) {
      return;  // Reset() gives the connection up, which frees the lock.
    }
  }

  bool Exists(const std::string& table) {
    return !Send({"SELECT 1 FROM information_schema.tables WHERE table_schema = ? AND "
                  "table_name = ?",
                  {schema_, table}})
                .empty();
  }

  std::set<std::string> HiddenTables() {
    std::set<std::string> tables;
    if (!Exists(kHiddenTables)) return tables;
    for (const Cells& row : Send({std::format("SELECT table_name FROM @{}", kHiddenTables)}))
      tables.insert(*row[0].text());
    return tables;
  }

  Rows FindTable(const std::string& table) {
    return Exists(table) && !HiddenTables().contains(table) ? Rows{{1}} : Rows();
  }

  Rows ListColumns() {
    Rows rows =
        Send({"SELECT CAST(table_name AS VARCHAR), CAST(column_name AS VARCHAR) FROM "
              "information_schema.columns WHERE table_schema = ?",
              {schema_}});
    const std::set<std::string> hidden = HiddenTables();
    std::erase_if(rows, [&](const Cells& row) { return hidden.contains(*row[0].text()); });
    return rows;
  }

  void Hide(const std::string& table) {
    Send({std::format("INSERT INTO @{} VALUES (?)", kHiddenTables), {table}});
  }

  void Unhide(const std::string& table) {
    Send({std::format("DELETE FROM @{} WHERE table_name = ?", kHiddenTables), {table}});
  }

  void DropHiddenTables() {
    for (const std::string& table : HiddenTables()) {
      Send({"DROP TABLE IF EXISTS @" + Quote(table)});
      Unhide(table);
    }
  }

  // Steps out of the transaction to make what these statements will, and then repeats its writes.
  void DefineAhead(std::span<const Statement> statements) {
    const bool is_needed = std::ranges::any_of(statements, [&](const Statement& statement) {
      const auto definition = AsDefinition(statement.sql);
      return definition &&
             (definition->kind != Definition::Kind::kDropTable || !has_hidden_tables_);
    });
    if (!is_needed) return;
    SendVerbatim("ROLLBACK");
    if (!std::exchange(has_hidden_tables_, true)) {
      if (!Exists(kHiddenTables)) {
        Send({std::format("CREATE TABLE @{}(table_name VARCHAR({}) PRIMARY KEY)", kHiddenTables,
                          kLongestMySqlName)});
      }
      DropHiddenTables();
    }
    for (const Statement& statement : statements) {
      if (const auto definition = AsDefinition(statement.sql)) MakeHidden(*definition, statement);
    }
    BeginUnderLock();
    for (const Statement& statement : earlier_writes_) RunOne(statement);
  }

  void MakeHidden(const Definition& definition, const Statement& statement) {
    if (definition.kind == Definition::Kind::kDropTable) return;
    // A table that exists must never be hidden. Its statement fails, or does nothing, as it is.
    if (definition.kind == Definition::Kind::kCreateTable && !Exists(definition.table)) {
      Hide(definition.table);
      made_ahead_.insert(definition.table);
    }
    Send(statement);
  }

  void Publish(const Definition& definition) {
    if (definition.kind != Definition::Kind::kDropTable) {
      if (definition.kind == Definition::Kind::kCreateTable &&
          made_ahead_.contains(definition.table)) {
        Unhide(definition.table);
      }
    } else if (!definition.is_optional || !FindTable(definition.table).empty()) {
      Send({"DELETE FROM @" + Quote(definition.table)});
      Hide(definition.table);
    }
  }

  std::string schema_;
  std::unique_ptr<MySqlConnection> connection_;
  const Patience* patience_ = nullptr;  // Of the call in progress.
  bool in_transaction_ = false;
  bool holds_lock_ = false;
  // These are of the writer's transaction.
  bool has_hidden_tables_ = false;
  std::set<std::string> made_ahead_;
  Statements earlier_writes_;
};

}  // namespace

std::unique_ptr<Driver> ConnectToMySql(const MySqlAddress& address, const Patience& patience) {
  return std::make_unique<MySqlDriver>(address, patience);
}

}  // namespace lochan
