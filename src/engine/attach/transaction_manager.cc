#include "engine/attach/transaction_manager.h"

#include "engine/errors.h"
#include "engine/upkeep/flush.h"

namespace lochan::engine {

Transaction& LakeTransactionManager::StartTransaction(ClientContext& context) {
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
  try {
    Take(transaction)->Commit();
    return {};
  } catch (const std::exception& error) {
    return ErrorData(error);
  }
}

void LakeTransactionManager::RollbackTransaction(Transaction& transaction) { Take(transaction); }

void LakeTransactionManager::Checkpoint(ClientContext& context, bool /*force*/) {
  if (db.IsReadOnly()) return;
  LakeTransaction& transaction = LakeTransaction::Of(context, catalog_);
  const auto definitions = transaction.definitions();
  for (const auto& [id, table] : definitions->tables()) FlushInlined(transaction, *table);
}

}  // namespace lochan::engine
