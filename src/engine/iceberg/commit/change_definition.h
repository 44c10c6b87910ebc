#pragma once

#include "engine/attach/transaction.h"
#include "formats/iceberg/metadata.h"

namespace lochan::engine {

// A table without columns, which is not in the lake until it is added. A UUID that is malformed or
// taken is kInvalid.
Table BlankTable(LakeTransaction& transaction, const std::string& schema, const std::string& name,
                 const std::optional<std::string>& uuid);

// `table` with the columns, keys and properties that a client has made of its `served` ones. What
// the client left alone stays, even if Iceberg shows only a part of it.
Table DefinedAsClient(LakeTransaction& transaction, Table table,
                      const formats::iceberg::TableMetadata& served,
                      const formats::iceberg::TableMetadata& wanted, bool keeps_rows);

}  // namespace lochan::engine
