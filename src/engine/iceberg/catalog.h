#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/caller.h"
#include "core/error.h"
#include "formats/iceberg/requests.h"

namespace duckdb {
class DatabaseInstance;
}

namespace lochan::engine {

// An error that the REST protocol has a name for.
class IcebergRefusal : public Error {
 public:
  enum class Reason : uint8_t { kNoNamespace, kNoTable, kExists, kNotEmpty };

  IcebergRefusal(Reason reason, const std::string& message)
      : Error(ErrorKind::kInvalid, "{}", message), reason_(reason) {}

  Reason reason() const { return reason_; }

 private:
  Reason reason_;
};

// What a server remembers of the tables that it has served. Safe to use from any thread.
class ServedTables {
 public:
  explicit ServedTables(int64_t snapshots);
  ~ServedTables();

 private:
  friend class IcebergCatalog;
  class Impl;
  std::unique_ptr<Impl> impl_;
};

// An attached lake as an Iceberg catalog, for one request. Nothing of DuckDB's shows here, and each
// call is a transaction of its own. Every failure is an Error, unless it is from `check`. A write
// has taken no effect unless that is kUnknownOutcome.
class IcebergCatalog {
 public:
  using TableName = formats::iceberg::TableName;
  using Properties = formats::iceberg::Properties;

  struct Setting {
    duckdb::DatabaseInstance& database;
    std::string alias;
    std::shared_ptr<const Caller> caller;
    std::function<void()> check;  // It throws if the work is to stop. Safe from any thread.
    ServedTables& served;
  };
  explicit IcebergCatalog(Setting setting) : setting_(std::move(setting)) {}

  std::vector<std::string> ListSchemas();
  Properties DescribeSchema(const std::string& name);
  void CreateSchema(const formats::iceberg::NewNamespace& request);
  // Gives the properties that it had.
  Properties AlterSchema(const std::string& name, const formats::iceberg::PropertyChanges& changes);
  void DropSchema(const std::string& name);

  struct Loaded {
    std::optional<std::string> location;  // Of the metadata. A staged table has none.
    std::string metadata;
  };
  std::vector<std::string> ListTables(const std::string& schema);
  void RequireTable(const TableName& name);
  Loaded LoadTable(const TableName& name);
  Loaded CreateTable(const std::string& schema, const formats::iceberg::NewTable& request);
  Loaded CommitTable(const formats::iceberg::TableCommit& commit);
  // As one snapshot of the lake.
  void CommitTables(const std::vector<formats::iceberg::TableCommit>& commits);
  void RenameTable(const TableName& from, const TableName& to);
  // Its files stay for as long as a snapshot has it.
  void DropTable(const TableName& name);

 private:
  class Work;

  template <typename Body>
  auto Run(const Body& body);
  Loaded LoadAfterCommit(const TableName& name);

  Setting setting_;
};

}  // namespace lochan::engine
