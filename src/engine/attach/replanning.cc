#include "engine/attach/replanning.h"

#include "engine/attach/lake_catalog.h"
#include "engine/write/insert_values.h"

namespace lochan::engine {
namespace {

class Replanning final : public ClientContextState {
 public:
  RebindQueryInfo OnExecutePrepared(ClientContext& context, PreparedStatementCallbackInfo& info,
                                    RebindQueryInfo /*so_far*/) override {
    if (info.parameters.parameters)
      OfferParameters(info.prepared_statement, *info.parameters.parameters);
    return Decide(context, info.prepared_statement);
  }

  RebindQueryInfo OnRebindPreparedStatement(ClientContext& context,
                                            BindPreparedStatementCallbackInfo& info,
                                            RebindQueryInfo /*so_far*/) override {
    if (info.parameters) OfferParameters(info.prepared_statement, *info.parameters);
    return Decide(context, info.prepared_statement);
  }

 private:
  static RebindQueryInfo Decide(ClientContext& context, const PreparedStatementData& prepared) {
    for (const auto& [name, identity] : prepared.properties.read_databases) {
      const auto database = DatabaseManager::Get(context).GetDatabase(name);
      if (database && dynamic_cast<LakeCatalog*>(&database->GetCatalog()) != nullptr)
        return RebindQueryInfo::ATTEMPT_TO_REBIND;
    }
    return RebindQueryInfo::DO_NOT_REBIND;
  }
};

}  // namespace

void ReplanReadsOfLakes(ClientContext& context) {
  context.registered_state->GetOrCreate<Replanning>("lochan_replanning");
}

}  // namespace lochan::engine
