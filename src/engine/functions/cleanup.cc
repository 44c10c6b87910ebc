#include "engine/upkeep/cleanup.h"

#include "engine/errors.h"
#include "engine/functions/lake_function.h"
#include "engine/iceberg/serve/sweep.h"

namespace lochan::engine {
namespace {

CleanupScope CleanupScopeOf(const Call& call) {
  const bool takes_all = call.Flag("cleanup_all");
  if (takes_all && call.Named("older_than"))
    Fail(ErrorKind::kInvalid, "Give either cleanup_all or older_than, not both");
  if (takes_all) return {std::nullopt, call.Flag("dry_run")};
  return {
      call.AgeLimit("delete_older_than").value_or(call.lake().environment().Now() - kDefaultGrace),
      call.Flag("dry_run")};
}

template <auto Remove, bool kIsThorough>
void RemoveAndList(Call& call) {
  const CleanupScope scope = CleanupScopeOf(call);
  for (const std::string& path : Remove(call.transaction(), scope)) call.Emit({path});
  for (const std::string& path : SweepDerivedFiles(call.transaction(), scope, kIsThorough))
    call.Emit({path});
}

}  // namespace

std::vector<LakeFunction> CleanupFunctions() {
  const auto cleanup = [](const char* name, void (*run)(Call&)) {
    return LakeFunction{.name = name,
                        .named = {{"older_than", LogicalType::TIMESTAMP_TZ},
                                  {"cleanup_all", LogicalType::BOOLEAN},
                                  {"dry_run", LogicalType::BOOLEAN}},
                        .columns = {{"path", LogicalType::VARCHAR}},
                        .run = run,
                        .writes = true};
  };
  return {cleanup("ducklake_cleanup_old_files", RemoveAndList<RemoveOldFiles, false>),
          cleanup("ducklake_delete_orphaned_files", RemoveAndList<RemoveOrphanedFiles, true>)};
}

}  // namespace lochan::engine
