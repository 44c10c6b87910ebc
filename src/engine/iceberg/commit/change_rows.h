#pragma once

#include "engine/attach/transaction.h"
#include "engine/iceberg/serve/publisher.h"
#include "formats/iceberg/requests.h"

namespace lochan::engine {

// Does to the table's rows what the client's snapshots do to `base`. The transaction then conflicts
// with any other change to them. `table` is as the commit leaves it.
void ChangeRowsAsClient(LakeTransaction& transaction, const Table& table, const Publication& base,
                        const iceberg::Updated& commit, const std::function<void()>& check);

}  // namespace lochan::engine
