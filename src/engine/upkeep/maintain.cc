#include "engine/upkeep/maintain.h"

#include "core/text.h"
#include "engine/attach/inner_sql.h"
#include "engine/errors.h"

namespace lochan::engine {
namespace {

struct UpkeepStep {
  const char* name;
  const char* function;
  const char* unit = nullptr;       // Null if there is nothing to tell, and no dry run.
  const char* per_table = nullptr;  // The column to add up.
};

constexpr auto kUpkeepSteps = std::to_array<UpkeepStep>({
    {"flush", "ducklake_flush_inlined_data", "rows", "rows_flushed"},
    {"expire", "ducklake_expire_snapshots", "snapshots"},
    {"merge", "ducklake_merge_adjacent_files", "files", "files_processed"},
    {"rewrite", "ducklake_rewrite_data_files", "files", "files_processed"},
    {"index", "lochan_refresh_indexes", "files", "files_indexed"},
    {"clean up", "ducklake_cleanup_old_files", "files"},
    {"remove orphans", "ducklake_delete_orphaned_files", "files"},
    {"summarize", "lochan_summarize_files"},
});

void RunStep(InnerSql& sql, const UpkeepStep& step, const std::string& lake,
             const Maintenance& how) {
  sql.SetActivity(std::format("Upkeep: {}", step.name));
  const std::string call = std::format("system.main.{}({}{})", step.function, Quote(lake, '\''),
                                       how.dry_run ? ", dry_run => true" : "");
  const auto done = sql.Run(
      step.per_table != nullptr
          ? std::format(
                "SELECT schema_name, table_name, sum({})::BIGINT FROM {} GROUP BY ALL ORDER BY ALL",
                step.per_table, call)
          : "SELECT NULL, NULL, count(*) FROM " + call);
  if (!how.report || step.unit == nullptr) return;
  for (const auto& row : done->Collection().GetRows()) {
    if (row.GetValue(2).GetValue<int64_t>() > 0)
      how.report({step.name, row.GetValue(0), row.GetValue(1), row.GetValue(2), step.unit});
  }
}

}  // namespace

void Maintain(ClientContext& context, const std::string& lake, const Maintenance& how) {
  InnerSql sql(context, InnerSql::Lakes::kInOwnTransactions);
  std::vector<std::string> failures;
  for (const UpkeepStep& step : kUpkeepSteps) {
    try {
      if (!how.dry_run || step.unit != nullptr) RunStep(sql, step, lake, how);
    } catch (const Exception& error) {
      failures.push_back(std::format("{}: {}", step.function, MessageOf(error)));
    }
    if (context.interrupted) throw InterruptException();
  }
  if (!failures.empty())
    Fail(ErrorKind::kUnavailable, "{} did what it could, but not all. {}", how.caller,
         Join(failures, ". "));
}

}  // namespace lochan::engine
