#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "catalog/patience.h"
#include "core/cell.h"
#include "core/definitions.h"
#include "core/error.h"
#include "core/snapshot.h"

namespace lochan {

// Outside quotes, `?` stands for the next parameter, and `@` before a table's name for the schema
// that holds the lake's tables. `@@` stays as it is.
struct Statement {
  std::string sql;
  Cells parameters = {};
  bool gives_only_blobs = false;  // A hint, with which they may be sent without encoding.
};

using Statements = std::vector<Statement>;

// Integers and booleans come back as integers, binary strings as blobs, and the rest as text.
using Rows = std::vector<Cells>;

// A database's own error code, reduced to what we do about it.
enum class Fault : uint8_t {
  kLostRace,  // A key was taken, or another transaction won. Ours can only roll back.
  kMissingTable,
  kDisconnected,  // Any prefix of the statements may have run, even all of them.
  kInDoubt,       // A COMMIT's log could not be made durable. A recovery may yet find it there.
  kDenied,        // The user lacks a right.
  kOther,
};

class DriverError : public Error {
 public:
  DriverError(Fault fault, ErrorKind kind, std::string_view message)
      : Error(kind, "{}", message), fault_(fault) {}

  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

// One connection to a catalog database, for one thread at a time.
class Driver {
 public:
  virtual ~Driver() = default;

  // Runs the statements in order, in one round trip, and gives the rows of each. It stops at the
  // first that fails, with a DriverError; a wait that ends early throws a plain Error.
  virtual std::vector<Rows> Run(std::span<const Statement> statements,
                                const Patience& patience) = 0;

  // Rolls back any open transaction. False if the connection should not be used again.
  virtual bool Reset() noexcept = 0;
};

inline constexpr std::string_view kFileIdentity = "file:";

// A catalog database: how to reach it, and what sets its SQL apart. Safe to call from any thread.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual std::string_view kind() const = 0;
  // Where it is, without any secret.
  virtual std::string Describe() const = 0;

  // Whether there is a database to connect to. One that is a file may not have been made yet.
  virtual bool Exists() const = 0;
  // Makes the database if it is a file, and the schema for the lake's tables.
  virtual void Create(const Patience& patience) = 0;
  virtual std::unique_ptr<Driver> Connect(const Patience& patience) = 0;

  // Opens a transaction all of whose statements see one state.
  virtual Statements BeginRead() const = 0;
  // Opens a transaction once those of other Lochan processes have ended, and sees their writes.
  virtual Statements BeginWrite() const = 0;
  // Like BeginWrite(), but never waits: it loses the race unless the lock is free and `latest` is
  // still the latest. Empty where a round trip is not worth saving.
  virtual Statements BeginWriteAfter(const Snapshot& /*latest*/) const { return {}; }
  // Gives two signs that a writer has lost the race for a snapshot's id: a number that rises with
  // each such loss, up to some seconds late; and whether any transaction on the whole server failed
  // while these snapshots were made. Empty where a loss leaves no trace.
  virtual std::optional<Statement> SelectSignsOfLosers(SnapshotId /*first*/,
                                                       SnapshotId /*last*/) const {
    return std::nullopt;
  }

  virtual bool IsLocalFile() const { return false; }
  // Gives a text that tells this catalog from every copy of it. That of a file is kFileIdentity and
  // its whole path.
  virtual Statement SelectIdentity() const = 0;
  // Overwrites what deleted rows have left in the database's files, where a client can.
  virtual void Scrub(const Patience& /*patience*/) {}
  // Gives a row if the lake's schema has the table.
  virtual Statement FindTable(std::string name) const = 0;
  // Gives the name of each table in the lake's schema with that of each of its columns.
  virtual Statement ListColumns() const = 0;
  // A condition that `column`, a TIMESTAMPTZ, is no later than the next parameter.
  virtual std::string NoLaterThan(std::string_view column) const = 0;
  virtual bool WantsIndexes() const = 0;
  virtual bool HasPartialIndexes() const { return false; }
  // Whether ALTER TABLE can be rolled back. If not, RENAME TABLE must move several tables at once.
  virtual bool AltersInTransactions() const { return true; }

  // What the specification's BIGINT, VARCHAR, BOOLEAN, UUID or TIMESTAMPTZ is here.
  virtual std::string_view CatalogType(std::string_view type) const { return type; }
  // The type in which the column's values are inlined.
  virtual std::string InlinedType(const Column& column) const = 0;
  // Whether a table here can have these columns, under their own names.
  virtual bool CanHold(const Columns& columns) const = 0;
  // Whether nested values are inlined as the engine's own, and not as text.
  virtual bool TakesNativeValues() const { return false; }
};

// Backend::SelectIdentity() for a catalog that is a local file.
Statement SelectIdentityOfFile(const std::string& path);

enum class Placeholders : uint8_t { kQuestionMarks, kNumbered };

// A statement's text in a database's own terms. An empty `schema` leaves names unqualified.
std::string Translate(std::string_view sql, std::string_view quoted_schema,
                      Placeholders placeholders);

}  // namespace lochan
