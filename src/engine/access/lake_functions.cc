#include "engine/access/lake_functions.h"

#include "core/text.h"
#include "engine/access/caller.h"
#include "engine/errors.h"

namespace lochan::engine {
namespace {

enum class Audience : uint8_t {
  kReaders,  // It tells each only of what they may read.
  kWriters,
  kReadersOfLake,
  kWritersOfTable,
  kAdminsOfTable,  // Or of the schema or the lake, if it names no table.
  kAdminsOfLake,
};

const std::map<std::string, Audience>& Audiences() {
  using enum Audience;
  static const std::map<std::string, Audience> kAudiences = {
      {"ducklake_current_snapshot", kReaders},
      {"ducklake_last_committed_snapshot", kReaders},
      {"ducklake_list_files", kReaders},
      {"ducklake_options", kReaders},
      {"ducklake_snapshots", kReaders},
      {"ducklake_table_changes", kReaders},
      {"ducklake_table_deletions", kReaders},
      {"ducklake_table_info", kReaders},
      {"ducklake_table_insertions", kReaders},
      {"lochan_absent", kReaders},
      {"lochan_changed_tables", kReaders},
      {"lochan_changes", kReaders},
      {"lochan_data_files", kReaders},
      {"lochan_describe", kReaders},
      {"lochan_dictionary", kReaders},
      {"lochan_diff", kReaders},
      {"lochan_file_stats", kReaders},
      {"lochan_freshness", kReaders},
      {"lochan_grep", kReaders},
      {"lochan_indexes", kReaders},
      {"lochan_lineage", kReaders},
      {"lochan_lineage_diagram", kReaders},
      {"lochan_log", kReaders},
      {"lochan_match_events", kReaders},
      {"lochan_matching_ranges", kReaders},
      {"lochan_name_at", kReaders},
      {"lochan_rights", kReaders},
      {"lochan_rows_at", kReaders},
      {"lochan_schema_diff", kReaders},
      {"lochan_schemas", kReaders},
      {"lochan_search", kReaders},
      {"lochan_search_columns", kReaders},
      {"lochan_sequence", kReaders},
      {"lochan_tables", kReaders},
      {"lochan_tags", kReaders},
      {"lochan_transaction", kReaders},

      {"ducklake_set_commit_message", kWriters},
      {"lochan_set_commit_key", kWriters},

      {"ducklake_settings", kReadersOfLake},
      {"lochan_cluster_status", kReadersOfLake},
      {"lochan_status", kReadersOfLake},
      {"lochan_stream_losses", kReadersOfLake},
      {"lochan_stream_nodes", kReadersOfLake},

      {"lochan_declare_lineage", kWritersOfTable},
      {"lochan_document", kWritersOfTable},
      {"lochan_forget_lineage", kWritersOfTable},
      {"lochan_import_query", kWritersOfTable},

      {"ducklake_flush_inlined_data", kAdminsOfTable},
      {"ducklake_merge_adjacent_files", kAdminsOfTable},
      {"ducklake_rewrite_data_files", kAdminsOfTable},
      {"ducklake_set_option", kAdminsOfTable},
      {"lochan_create_index", kAdminsOfTable},
      {"lochan_drop_index", kAdminsOfTable},
      {"lochan_recluster", kAdminsOfTable},
      {"lochan_refresh_indexes", kAdminsOfTable},
      {"lochan_rewrite_table", kAdminsOfTable},

      {"ducklake_cleanup_old_files", kAdminsOfLake},
      {"ducklake_delete_orphaned_files", kAdminsOfLake},
      {"ducklake_expire_snapshots", kAdminsOfLake},
      {"lochan_create_tag", kAdminsOfLake},
      {"lochan_create_token", kAdminsOfLake},
      {"lochan_declare_loss", kAdminsOfLake},
      {"lochan_drop_tag", kAdminsOfLake},
      {"lochan_erase", kAdminsOfLake},
      {"lochan_maintain", kAdminsOfLake},
      {"lochan_restore", kAdminsOfLake},
      {"lochan_revoke_token", kAdminsOfLake},
      {"lochan_summarize_files", kAdminsOfLake},
      {"lochan_tokens", kAdminsOfLake},
      {"lochan_verify", kAdminsOfLake},
  };
  return kAudiences;
}

Audience AudienceOf(const std::string& function) {
  if (const auto found = Audiences().find(function); found != Audiences().end())
    return found->second;
  Fail(ErrorKind::kForbidden, "The server does not run {}", function);
}

// The two functions that take `table_name` have no table among their arguments.
Role RoleOverSubject(Right right, const std::string& function, const vector<Value>& arguments,
                     const named_parameter_map_t& named) {
  const auto given = [&](const char* name) -> std::optional<std::string> {
    const auto found = named.find(name);
    if (found == named.end() || found->second.IsNull()) return std::nullopt;
    return found->second.ToString();
  };
  Role role{right, given("schema"), given("table_name")};
  if (!role.schema) role.schema = given("schema_name");
  if (function != "ducklake_set_option" && arguments.size() > 1)
    role.table = arguments[1].ToString();
  if (role.table && !role.schema) role.schema = DEFAULT_SCHEMA;
  return role;
}

}  // namespace

bool IsRemoteLakeFunction(const std::string& name) { return Audiences().contains(name); }

void RequireRoleForCall(ClientContext& context, const std::string& function,
                        const vector<Value>& arguments, const named_parameter_map_t& named) {
  const auto caller = CallerOf(context);
  if (!caller) return;
  switch (AudienceOf(function)) {
    case Audience::kReaders:
      return;
    case Audience::kWriters:
      if (!caller->roles.TouchLake(Right::kWrite)) RequireRole(context, {Right::kWrite});
      return;
    case Audience::kReadersOfLake:
      return RequireRole(context, {Right::kRead});
    case Audience::kWritersOfTable:
      return RequireRole(context, RoleOverSubject(Right::kWrite, function, arguments, named));
    case Audience::kAdminsOfTable:
      return RequireRole(context, RoleOverSubject(Right::kAdmin, function, arguments, named));
    case Audience::kAdminsOfLake:
      return RequireRole(context, {Right::kAdmin});
  }
}

void NoteCall(ClientContext& context, const std::string& function, const vector<Value>& arguments,
              const named_parameter_map_t& named) {
  if (!CallerOf(context) || AudienceOf(function) < Audience::kAdminsOfTable) return;
  std::vector<std::string> given;
  for (const Value& argument : arguments) given.push_back(argument.ToSQLString());
  for (const auto& [name, value] : std::map(named.begin(), named.end()))
    given.push_back(std::format("{} => {}", name, value.ToSQLString()));
  NoteAct(context, std::format("{}({})", function, Join(given, ", ")));
}

}  // namespace lochan::engine
