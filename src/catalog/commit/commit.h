#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "catalog/commit/delete_plan.h"
#include "catalog/lake.h"
#include "core/pending.h"

namespace lochan {

struct CommitPolicy {
  Patience patience;
  // Lochan's writers queue, so only another kind of writer or a lost connection costs a retry.
  int64_t max_retries = 10;
  std::chrono::milliseconds retry_wait{100};
  double retry_backoff = 1.5;
  // So many rows, inserted or deleted, stay in the catalog.
  std::function<int64_t(const Table&)> inline_limit;
};

// Commits atomically, and gives the new snapshot if it made one. Data files are never rewritten.
//
// After kUnknownOutcome the commit may have landed, and the caller must keep its files. After any
// other error it has not, and the caller should discard them.
std::optional<Snapshot> Commit(Lake& lake, const PendingCommit& pending, DeleteFileStore& store,
                               const CommitPolicy& policy);

}  // namespace lochan
