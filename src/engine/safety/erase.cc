#include "engine/safety/erase.h"

#include <unistd.h>

#include <filesystem>

#include "catalog/own/tags.h"
#include "catalog/read/history.h"
#include "catalog/safety/traces.h"
#include "catalog/upkeep/expire.h"
#include "catalog/upkeep/named_files.h"
#include "core/text.h"
#include "engine/errors.h"
#include "engine/iceberg/serve/derived_folder.h"
#include "engine/iceberg/serve/sweep.h"
#include "engine/search/refresh.h"
#include "engine/settings.h"
#include "engine/upkeep/cleanup.h"

namespace lochan::engine {
namespace {

// An index has the words of deleted rows too. One that is being written may have any.
bool HasTraces(const IndexObject& object, const RecordedTable& table,
               std::span<const FileId> staying) {
  return table.is_dropped || object.state != IndexObject::State::kLive || object.files.empty() ||
         !std::ranges::includes(staying, object.files);
}

class Erasure {
 public:
  Erasure(LakeTransaction& transaction, const ErasureScope& scope, const TakeErasureStep& take)
      : transaction_(transaction),
        lake_(transaction.catalog().lake()),
        patience_(PatienceOf(transaction.client())),
        scope_(scope),
        take_(take) {
    Session session(lake_.pool(), Session::Mode::kRead, patience_);
    for (RecordedTable& table : LoadRecordedTables(session, lake_.data_path())) {
      const auto is_named = [&](const std::string& name) {
        return FoldCase(name) == FoldCase(*scope.table);
      };
      const bool is_chosen =
          !scope.table ||
          (FoldCase(table.schema) == FoldCase(scope.schema) &&
           (is_named(table.name) ||
            (table.is_dropped && std::ranges::any_of(table.former_names, is_named))));
      (is_chosen ? tables_ : others_).push_back(std::move(table));
    }
    if (scope.table && tables_.empty()) {
      Fail(ErrorKind::kNotFound,
           "No snapshot has a table \"{}\" in schema \"{}\". Name none to erase from all",
           *scope.table, scope.schema);
    }
  }

  void Run() {
    const std::vector<Traces> traces = FindAllTraces();
    const std::vector<SnapshotId> planned = SnapshotsThatNeed(traces, /*with_latest=*/true);
    if (!scope_.dry_run) lake_.home().RequireOwnership(patience_);
    for (size_t i = 0; i < tables_.size(); ++i) {
      for (const std::string& path : traces[i].live_files) take_("rewrite file", &tables_[i], path);
      if (traces[i].inlined_rows > 0)
        take_("remove inlined rows", &tables_[i], std::to_string(traces[i].inlined_rows));
      if (!scope_.dry_run && !traces[i].live_files.empty()) Rewrite(tables_[i]);
    }
    const std::vector<SnapshotId> doomed =
        scope_.dry_run ? planned : SnapshotsThatNeed(FindAllTraces(), /*with_latest=*/false);
    for (SnapshotId snapshot : doomed)
      take_("expire snapshot", nullptr, std::to_string(snapshot.value));
    ListDoomedFiles(traces);
    if (scope_.dry_run) {
      RemoveFiles();
      for (const RecordedTable& table : tables_) ListIndexedTraces(table);
      return;
    }
    ExpireSnapshots(lake_, doomed, patience_);
    for (const RecordedTable& table : tables_) ForgetBounds(lake_.pool(), table.id, patience_);
    RemoveFiles();
    for (const RecordedTable& table : tables_) RemoveIndexedTraces(table);
    lake_.pool().backend().Scrub(patience_);
    CheckNothingIsLeft(traces);
  }

 private:
  std::vector<Traces> FindAllTraces() {
    std::vector<Traces> all;
    all.reserve(tables_.size());
    for (const RecordedTable& table : tables_)
      all.push_back(FindTraces(lake_.pool(), table, patience_));
    return all;
  }

  // A real run tells of the others as it removes them.
  void ListDoomedFiles(const std::vector<Traces>& traces) {
    const auto is_borrowed = BorrowedFiles(transaction_);
    for (size_t i = 0; i < tables_.size(); ++i) {
      for (const auto* paths : {&traces[i].live_files, &traces[i].ended_files}) {
        for (const std::string& path : *paths) {
          if (is_borrowed(path)) {
            take_("leave file to its owner", &tables_[i], path);
          } else if (scope_.dry_run) {
            take_("remove file", &tables_[i], path);
          }
        }
      }
    }
  }

  // One with a tag is kInvalid.
  std::vector<SnapshotId> SnapshotsThatNeed(const std::vector<Traces>& traces, bool with_latest) {
    std::vector<std::pair<SnapshotId, SnapshotId>> spans;
    for (const Traces& of_table : traces)
      std::ranges::copy(of_table.spans, std::back_inserter(spans));
    std::ranges::sort(spans);
    std::vector<SnapshotId> needing;
    const SnapshotId latest = lake_.ReadPresent(patience_).snapshot.id;
    auto next = spans.begin();
    SnapshotId needed_before;
    ForEachSnapshot(lake_.pool(), {}, latest, patience_, [&](const SnapshotRecord& record) {
      const SnapshotId id = record.snapshot.id;
      for (; next != spans.end() && next->first <= id; ++next)
        needed_before = std::max(needed_before, next->second);
      if (id < needed_before && (with_latest || id < latest)) needing.push_back(id);
    });
    Session session(lake_.pool(), Session::Mode::kRead, patience_);
    for (const auto& [name, snapshot] : LoadTags(session)) {
      if (!std::ranges::binary_search(needing, snapshot)) continue;
      Fail(ErrorKind::kInvalid,
           "Snapshot {}, which has the tag \"{}\", needs files or rows that are to be erased. Drop "
           "the tag first",
           snapshot.value, name);
    }
    return needing;
  }

  void Rewrite(const RecordedTable& table) {
    Connection connection(*transaction_.client().db);
    connection.context->config.user_settings = transaction_.client().config.user_settings;
    const std::string lake = Quote(transaction_.catalog().GetName(), '\'');
    for (const std::string& sql :
         {std::string("BEGIN"),
          std::format("CALL system.main.ducklake_set_commit_message({}, NULL, 'Erasure')", lake),
          std::format("CALL system.main.ducklake_rewrite_data_files({}, {}, schema => {}, "
                      "delete_threshold => 0)",
                      lake, Quote(table.name, '\''), Quote(table.schema, '\'')),
          std::string("COMMIT")}) {
      if (const auto result = connection.Query(sql); result->HasError()) result->ThrowError();
    }
  }

  // The catalog does not say whose a scheduled file was, so all go that are no other table's.
  void RemoveFiles() {
    const auto owner_among = [](const std::vector<RecordedTable>& tables, const std::string& path) {
      const auto found = std::ranges::find_if(
          tables, [&](const RecordedTable& table) { return path.starts_with(table.folder); });
      return found == tables.end() ? nullptr : &*found;
    };
    CleanupScope scope{.dry_run = scope_.dry_run};
    scope.includes = [&](const std::string& path) {
      return owner_among(tables_, path) != nullptr || owner_among(others_, path) == nullptr;
    };
    std::vector<std::string> removed = RemoveOldFiles(transaction_, scope);
    // Another kind of writer would commit a file that we had taken.
    scope.older_than = lake_.environment().Now() - kDefaultGrace;
    scope.includes = [&](const std::string& path) {
      const RecordedTable* owner = owner_among(tables_, path);
      return owner != nullptr &&
             (IsLakeFileName(FileNameOf(path)) || path.starts_with(owner->folder + kClientFolder));
    };
    std::ranges::move(RemoveOrphanedFiles(transaction_, scope), std::back_inserter(removed));
    for (const std::string& path : removed) {
      const RecordedTable* owner = owner_among(tables_, path);
      take_("remove file", owner, path);
      if (!scope_.dry_run && owner != nullptr) RemoveEmptyFolders(path, owner->folder);
    }
    const auto is_chosen = [&](const Table& table) {
      return std::ranges::count(tables_, table.id, &RecordedTable::id) > 0;
    };
    for (const std::string& path : WipeDerivedFiles(transaction_, scope_.dry_run, is_chosen))
      take_("remove file", nullptr, path);
  }

  void ListIndexedTraces(const RecordedTable& table) {
    std::vector<FileId> staying;
    for (const auto& [data, delete_files, inlined] :
         LoadHistory(lake_.pool(), table.id, {}, {INT64_MAX}, patience_).files) {
      if (!data.end_snapshot && delete_files.empty() && inlined.empty()) staying.push_back(data.id);
    }
    std::ranges::sort(staying);
    Session session(lake_.pool(), Session::Mode::kRead, patience_);
    for (const IndexObject& object : LoadIndexObjects(session, table.id)) {
      if (HasTraces(object, table, staying))
        take_("remove index object", &table, object.path.Under(lake_.data_path()));
    }
  }

  void RemoveIndexedTraces(const RecordedTable& table) {
    const std::vector<FileId> known = [&] {
      Session session(lake_.pool(), Session::Mode::kRead, patience_);
      return LoadDataFileIds(session, table.id);
    }();
    const auto has_traces = [&](const IndexObject& object) {
      return HasTraces(object, table, known);
    };
    for (const std::string& path :
         RemoveIndexObjects(transaction_.client(), lake_, table.id, has_traces))
      take_("remove index object", &table, path);
  }

  // A partition's folder is named after its rows' value.
  void RemoveEmptyFolders(const std::string& path, const std::string& table_folder) {
    if (!IsLocalPath(path)) return;
    FileSystem& files = FileSystem::GetFileSystem(transaction_.client());
    for (auto folder = std::filesystem::path(path).parent_path();
         folder.native().size() > table_folder.size() &&
         rmdir(files.ExpandPath(folder).c_str()) == 0;)
      folder = folder.parent_path();
  }

  // Rows that were deleted while this ran are no concern of its.
  void CheckNothingIsLeft(const std::vector<Traces>& before) {
    const std::vector<std::string> named = LoadNamedFiles(lake_, patience_).in_use;
    const std::set<std::string_view> left(named.begin(), named.end());
    for (const Traces& traces : before) {
      for (const auto* paths : {&traces.live_files, &traces.ended_files}) {
        for (const std::string& path : *paths) {
          if (!left.contains(path)) continue;
          Fail(ErrorKind::kConflict,
               "\"{}\" is still needed, since others changed the lake meanwhile. Run the erasure "
               "again",
               path);
        }
      }
    }
  }

  LakeTransaction& transaction_;
  Lake& lake_;
  Patience patience_;
  const ErasureScope& scope_;
  const TakeErasureStep& take_;
  std::vector<RecordedTable> tables_;
  std::vector<RecordedTable> others_;
};

}  // namespace

void EraseDeletedRows(LakeTransaction& transaction, const ErasureScope& scope,
                      const TakeErasureStep& take) {
  Erasure(transaction, scope, take).Run();
}

}  // namespace lochan::engine
