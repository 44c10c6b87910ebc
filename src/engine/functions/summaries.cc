#include "catalog/summaries/store.h"
#include "engine/functions/lake_function.h"
#include "engine/settings.h"

namespace lochan::engine {
namespace {

void SummarizeFiles(Call& call) {
  const auto definitions = call.transaction().definitions();
  const auto schema_name = call.NamedText("schema");
  const auto schema = schema_name ? RequireSchema(call.transaction(), *schema_name) : nullptr;
  const auto only = call.argument_count() > 0
                        ? RequireTable(call.transaction(), schema_name, call.Text(0))
                        : nullptr;
  // Indexing a large catalog is one long wait, which the caller has asked for.
  Patience patience = PatienceOf(call.context());
  patience.timeout = std::max<std::chrono::milliseconds>(patience.timeout, std::chrono::hours(6));
  ForgetSummariesOfGoneTables(call.lake().pool(), PatienceOf(call.context()));
  for (const auto& [id, table] : definitions->tables()) {
    if (id.IsProvisional() || (only && only->id != id) ||
        (schema && schema->id != table->schema_id))
      continue;
    const FileGroup covered = call.lake().tables().Summarize(*table, patience);
    if (covered.files > 0)
      call.Emit({definitions->FindSchema(table->schema_id)->name, table->name, covered.files});
  }
}

}  // namespace

std::vector<LakeFunction> SummaryFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  return {{.name = "lochan_summarize_files",
           .arguments = {text},
           .optional_arguments = 1,
           .named = {{"schema", text}},
           .columns = {{"schema_name", text},
                       {"table_name", text},
                       {"files_summarized", LogicalType::BIGINT}},
           .run = SummarizeFiles,
           .writes = true}};
}

}  // namespace lochan::engine
