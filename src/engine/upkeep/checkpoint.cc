#include "engine/upkeep/checkpoint.h"

#include "core/text.h"
#include "engine/errors.h"

namespace lochan::engine {

void RunCheckpoint(ClientContext& context, const std::string& lake) {
  Connection connection(*context.db);
  connection.context->config.user_settings = context.config.user_settings;
  std::vector<std::string> failures;
  for (const char* step :
       {"ducklake_flush_inlined_data", "ducklake_expire_snapshots", "ducklake_merge_adjacent_files",
        "ducklake_rewrite_data_files", "ducklake_cleanup_old_files",
        "ducklake_delete_orphaned_files", "lochan_summarize_files"}) {
    if (context.interrupted) throw InterruptException();
    const auto result = connection.Query(
        std::format("SELECT count(*) FROM system.main.{}({})", step, Quote(lake, '\'')));
    if (result->HasError())
      failures.push_back(std::format("{}: {}", step, result->GetErrorObject().RawMessage()));
  }
  if (!failures.empty())
    Fail(ErrorKind::kUnavailable, "CHECKPOINT did what it could, but not all. {}",
         Join(failures, ". "));
}

}  // namespace lochan::engine
