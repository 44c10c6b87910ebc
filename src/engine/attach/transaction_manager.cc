#include "engine/attach/transaction_manager.h"

#include "engine/attach/replanning.h"
#include "engine/upkeep/checkpoint.h"

namespace lochan::engine {

Transaction& LakeTransactionManager::StartTransaction(ClientContext& context) {
  ReplanReadsOfLakes(context);
  auto transaction = std::make_unique<LakeTransaction>(*this, context, catalog_);
  const Transaction* key = transaction.get();
  const std::scoped_lock lock(mutex_);
  return *open_.emplace(key, std::move(transaction)).first->second;
}

std::unique_ptr<LakeTransaction> LakeTransactionManager::Take(Transaction& transaction) {
  const std::scoped_lock lock(mutex_);
  auto found = open_.extract(&transaction);
  return found ? std::move(found.mapped()) : nullptr;
}

ErrorData LakeTransactionManager::CommitTransaction(ClientContext& /*context*/,
                                                    Transaction& transaction) {
  ErrorData outcome;
  try {
    transaction.Cast<LakeTransaction>().Commit();
  } catch (const std::exception& error) {
    outcome = ErrorData(error);
  }
  Take(transaction);
  return outcome;
}

std::vector<std::string> LakeTransactionManager::PathsOfOpenTransactions() {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> paths;
  for (const auto& [key, transaction] : open_)
    std::ranges::move(transaction->new_files().AllPaths(), std::back_inserter(paths));
  return paths;
}

void LakeTransactionManager::RollbackTransaction(Transaction& transaction) { Take(transaction); }

void LakeTransactionManager::Checkpoint(ClientContext& context, bool /*force*/) {
  if (!db.IsReadOnly()) RunCheckpoint(context, db.GetName());
}

}  // namespace lochan::engine
