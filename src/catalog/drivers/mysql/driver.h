#pragma once

#include <memory>

#include "catalog/driver.h"
#include "catalog/drivers/mysql/address.h"

// MySQL commits whenever a table is created or dropped, so this driver makes those two atomic
// itself. A table that is named in `lochan_v1_hidden_tables` does not exist for it, and that name
// comes and goes with the transaction:
//
//   CREATE TABLE  The table is named there and made before the transaction, which unnames it.
//   DROP TABLE    The transaction empties and names it.
//
// Whoever holds the lake's lock may drop the tables that are named there.
namespace lochan {

// Statements that the driver answers itself. They do what the Backend's of those names must.
inline constexpr const char* kMySqlBeginRead = "START TRANSACTION READ ONLY";
inline constexpr const char* kMySqlBeginWrite = "START TRANSACTION READ WRITE";
inline constexpr const char* kMySqlFindTable = "FIND TABLE ?";
inline constexpr const char* kMySqlListColumns = "LIST COLUMNS";

std::unique_ptr<Driver> ConnectToMySql(const MySqlAddress& address, const Patience& patience);

}  // namespace lochan
