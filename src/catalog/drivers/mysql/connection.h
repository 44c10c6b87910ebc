#pragma once

#include <memory>

#include "catalog/driver.h"
#include "catalog/drivers/mysql/address.h"

namespace lochan {

// A session with a MySQL server, which runs standard SQL one statement at a time. Its
// transactions are MySQL's own: a statement that defines a table commits them.
class MySqlConnection {
 public:
  static std::unique_ptr<MySqlConnection> Open(const MySqlAddress& address,
                                               const Patience& patience);
  virtual ~MySqlConnection() = default;

  // Throws as Driver::Run() does.
  virtual Rows Run(const Statement& statement, const Patience& patience) = 0;
  // For a statement in MySQL's own terms, whose rows are of no interest.
  virtual void RunVerbatim(const std::string& sql, const Patience& patience) = 0;

  // False once the connection is lost, or a wait was given up.
  virtual bool IsUsable() const = 0;
};

}  // namespace lochan
