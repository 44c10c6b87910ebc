#include "catalog/safety/copy_catalog.h"

#include <algorithm>
#include <set>

#include "catalog/commit/draft.h"
#include "catalog/layout.h"
#include "catalog/own/streams.h"
#include "catalog/own/tables.h"
#include "catalog/read/definitions.h"
#include "catalog/read/inlined.h"
#include "catalog/row_reader.h"
#include "core/text.h"

namespace lochan {
namespace {

constexpr auto kCopiedOwnTables =
    std::to_array({OwnTable::kFiles, OwnTable::kCommitKeys, OwnTable::kTags, OwnTable::kLineage,
                   OwnTable::kTokens});
// The objects of indexes stay behind, and are made again by a refresh.
constexpr auto kRareOwnTables =
    std::to_array({OwnTable::kFolderIndexes, OwnTable::kBorrowedFolders});
constexpr auto kStreamTables = std::to_array({OwnTable::kStreamNodes, OwnTable::kStreamRanges,
                                              OwnTable::kStreamKeys, OwnTable::kStreamLosses});
constexpr auto kClusterTables = std::to_array({OwnTable::kClusterMembers, OwnTable::kClusterKeys});
constexpr const char* kScheduledTable = "ducklake_files_scheduled_for_deletion";

std::set<std::string> UuidsOfSchemas(Session& session) {
  std::set<std::string> uuids;
  const auto results = session.Run({{"SELECT schema_uuid FROM @ducklake_schema"}});
  for (const Cells& cells : results[0]) uuids.insert(RowReader(cells, "ducklake_schema").Text());
  return uuids;
}

// Goes by the newest snapshot that both have kept.
bool HaveDiverged(Session& source, Session& target, SnapshotId through) {
  const auto newest = [&](Session& session) -> std::optional<std::pair<SnapshotId, Instant>> {
    const auto results =
        session.Run({{"SELECT snapshot_id, snapshot_time FROM @ducklake_snapshot WHERE snapshot_id "
                      "<= ? ORDER BY snapshot_id DESC LIMIT 1",
                      {through}}});
    if (results[0].empty()) return std::nullopt;
    RowReader row(results[0][0], "ducklake_snapshot");
    return {{row.Get<SnapshotId>(), row.Time()}};
  };
  while (true) {
    const auto ours = newest(source);
    const auto theirs = newest(target);
    if (!ours || !theirs) return false;
    if (ours->first == theirs->first) return ours != theirs;
    through = std::min(ours->first, theirs->first);
  }
}

class CatalogCopier {
 public:
  CatalogCopier(const CatalogCopy& copy, Session& source, const Patience& patience)
      : copy_(copy), source_(source), target_(copy.to.pool(), Session::Mode::kWrite, patience) {}

  Snapshot Run() {
    const Snapshot latest = ReadLatestSnapshot(source_.Run({SelectLatestSnapshot()})[0]);
    const CatalogShape tables = ReadCatalogShape(source_.Run({source_.backend().ListColumns()})[0]);
    const std::vector<InlinedCopy> inlined = PlanInlined();
    // First, since some databases commit as they make a table.
    ReplaceInlinedTables(inlined, tables);
    for (const auto& [name, columns] : SpecifiedTables()) {
      target_.Run({{"DELETE FROM @" + name}});
      if (copy_.shares_files || name != kScheduledTable) CopySpecified(name, columns);
    }
    for (const InlinedCopy& table : inlined) CopyInlined(table, latest.id);
    for (const auto& [name, columns] : tables) {
      if (name.starts_with(kInlinedDeletes))
        CopyRows(CatalogTable(name), "file_id, row_id, begin_snapshot", "file_id");
    }
    for (OwnTable table : kCopiedOwnTables) {
      target_.Run({{"DELETE FROM @" + NameOf(table)}});
      if (tables.contains(NameOf(table))) CopyRows("@" + NameOf(table), "*", "");
    }
    for (OwnTable table : kRareOwnTables) {
      if (!tables.contains(NameOf(table))) continue;
      target_.Run({{"DELETE FROM @" + NameOf(table)}});
      CopyRows("@" + NameOf(table), "*", "");
    }
    if (tables.contains(NameOf(OwnTable::kStreamNodes))) CopyStreamRecords(kStreamTables);
    if (tables.contains(NameOf(OwnTable::kClusterMembers))) CopyStreamRecords(kClusterTables);
    if (!target_.Run({target_.backend().FindTable(kSummariesTable)})[0].empty())
      target_.Run({{"DELETE FROM @lochan_v1_file_summaries"}});
    target_.Finish({{R"(UPDATE @ducklake_metadata SET "value" = ? WHERE "key" = 'data_path')",
                     {copy_.to.data_path()}},
                    {"DELETE FROM @lochan_v1_backup"},
                    {"INSERT INTO @lochan_v1_backup VALUES (?)", {latest.id}}});
    return latest;
  }

 private:
  static constexpr std::string_view kInlinedDeletes = "ducklake_inlined_delete_";

  struct InlinedCopy {
    ObjectId table;
    InlinedTable stored;
    Columns columns;
    bool fits = false;  // In the other catalog.
  };

  std::vector<InlinedCopy> PlanInlined() {
    std::vector<InlinedCopy> all;
    const auto owners =
        source_.Run({{"SELECT DISTINCT table_id FROM @ducklake_inlined_data_tables"}});
    for (const Cells& cells : owners[0]) {
      const auto table = RowReader(cells, "ducklake_inlined_data_tables").Get<ObjectId>();
      for (InlinedTable& stored : ReadInlinedTables(source_.Run({SelectInlinedTables(table)})[0])) {
        Columns columns = ReadColumns(source_.Run({SelectColumns(table, stored.columns_at)})[0]);
        const bool fits = !columns.empty() && CanInline(target_.backend(), columns);
        all.push_back({table, std::move(stored), std::move(columns), fits});
      }
    }
    return all;
  }

  // A name never stands for two shapes, so a table of an earlier copy only needs emptying.
  void ReplaceInlinedTables(std::span<const InlinedCopy> inlined, const CatalogShape& tables) {
    std::map<std::string, Statements> wanted;
    for (const InlinedCopy& table : inlined) {
      if (table.fits) {
        wanted[table.stored.name] =
            CreateInlinedDataTable(target_.backend(), table.stored.name, table.columns);
      }
    }
    for (const auto& [name, columns] : tables) {
      if (!name.starts_with(kInlinedDeletes)) continue;
      const auto id = ParseInteger(name.substr(kInlinedDeletes.size()));
      if (id) wanted[name] = {CreateInlinedDeleteTable({*id})};
    }
    Statements statements;
    for (const auto& [name, columns] :
         ReadCatalogShape(target_.Run({target_.backend().ListColumns()})[0])) {
      if (!name.starts_with("ducklake_inlined_") || SpecifiedTables().contains(name)) continue;
      statements.push_back(
          {(wanted.erase(name) > 0 ? "DELETE FROM " : "DROP TABLE ") + CatalogTable(name)});
    }
    for (auto& [name, creation] : wanted)
      std::ranges::move(creation, std::back_inserter(statements));
    target_.Run(std::move(statements));
  }

  void CopyInlined(const InlinedCopy& table, SnapshotId latest) {
    const std::string& name = table.stored.name;
    Statements statements;
    SelectInlinedRows(table.table, {table.stored}, {std::nullopt, latest, true}, statements);
    std::vector<Rows> results = source_.Run(std::move(statements));
    if (!table.fits)
      target_.Run({{"DELETE FROM @ducklake_inlined_data_tables WHERE table_name = ?", {name}}});
    for (const auto& stored : ReadInlinedRows({table.stored}, latest, results)) {
      InlinedRows batch = *stored;
      if (!table.fits || !copy_.convert(batch)) {
        throw Error(ErrorKind::kUnsupported,
                    "A {} catalog cannot hold the rows that are inlined in {}. Run "
                    "ducklake_flush_inlined_data, and then this again",
                    target_.backend().kind(), name);
      }
      Rows rows;
      for (InlinedRow& row : batch.rows) {
        Cells& cells = rows.emplace_back(Cells{row.row_id, row.begin_snapshot, row.end_snapshot});
        std::ranges::move(row.values, std::back_inserter(cells));
      }
      target_.Run(InsertRows(CatalogTable(name), std::move(rows)));
    }
  }

  // No node serves the copy, so its readers must not wait for one.
  void CopyStreamRecords(std::span<const OwnTable> tables) {
    for (OwnTable table : tables) {
      target_.Run({{"DELETE FROM @" + NameOf(table)}});
      CopyRows("@" + NameOf(table), "*", "");
    }
    target_.Run({{"UPDATE @lochan_v1_stream_nodes SET may_hold_rows = 0"}});
  }

  void CopySpecified(const std::string& name, const std::vector<SpecifiedColumn>& columns) {
    std::vector<std::string> names;
    std::optional<size_t> path;
    for (const SpecifiedColumn& column : columns) {
      if (column.name == "path" && !copy_.shares_files) path = names.size();
      names.push_back(Quote(column.name));
    }
    const std::string listed = Join(names, ", ");
    CopyRows(std::format("@{}", name), listed, columns[0].type == "BIGINT" ? names[0] : "",
             [&](Cells& cells) {
               for (size_t i = 0; i < cells.size(); ++i) {
                 if (cells[i].is_null()) continue;
                 const Cells one = {cells[i]};
                 if (columns[i].type == "BOOLEAN") cells[i] = RowReader(one, name).MaybeBool();
                 if (columns[i].type == "TIMESTAMPTZ")
                   cells[i] = FormatInstant(RowReader(one, name).Time());
               }
               if (!path || cells[*path].is_null()) return;
               const Cells stored = {cells[*path], cells[*path + 1]};
               cells[*path] = Portable(RowReader(stored, name).Path()).text;
               cells[*path + 1] = true;
             });
  }

  // In slices of `key`, if there is one, so that memory does not grow with the table.
  void CopyRows(const std::string& table, const std::string& columns, const std::string& key,
                const std::function<void(Cells&)>& adapt = {}) {
    const auto copy = [&](const std::string& where, Cells parameters) {
      Rows rows = std::move(source_.Run(
          {{std::format("SELECT {} FROM {}{}", columns, table, where), std::move(parameters)}})[0]);
      if (adapt) std::ranges::for_each(rows, adapt);
      target_.Run(InsertRows(columns == "*" ? table : std::format("{}({})", table, columns),
                             std::move(rows)));
    };
    if (key.empty()) return copy("", {});
    constexpr int64_t kRowsInSlice = 100'000;
    const auto extent =
        source_.Run({{std::format("SELECT count(*), min({0}), max({0}) FROM {1}", key, table)}});
    RowReader row(extent[0].at(0), table);
    const int64_t count = row.Integer();
    if (count <= kRowsInSlice) return copy("", {});
    const int64_t first = row.MaybeInteger().value_or(0);
    const int64_t last = row.MaybeInteger().value_or(0);
    const int64_t width = ((last - first) / ((count / kRowsInSlice) + 1)) + 1;
    for (int64_t from = first; from <= last; from += width)
      copy(std::format(" WHERE {0} >= ? AND {0} < ?", key), {from, from + width});
    copy(std::format(" WHERE {} IS NULL", key), {});
  }

  const CatalogCopy& copy_;
  Session& source_;
  Session target_;
};

}  // namespace

void CheckOverwritable(const CatalogCopy& copy, const Patience& patience) {
  Session source(copy.from.pool(), Session::Mode::kRead, patience);
  Session target(copy.to.pool(), Session::Mode::kRead, patience);
  const auto identity = [](Session& session) {
    return session.Run({session.backend().SelectIdentity()})[0];
  };
  const auto latest = [](Session& session) {
    return ReadLatestSnapshot(session.Run({SelectLatestSnapshot()})[0]).id;
  };
  const auto refuse = [&](std::string_view why) {
    throw Error(ErrorKind::kInvalid, "Cannot copy the lake to {}: {}. Choose another place",
                copy.to.backend().Describe(), why);
  };
  if (identity(source) == identity(target)) refuse("that is the lake itself");
  const SnapshotId held = latest(target);
  if (held == SnapshotId()) return;
  const std::set<std::string> ours = UuidsOfSchemas(source);
  if (!HasOwnTable(target, OwnTable::kBackup) ||
      std::ranges::none_of(UuidsOfSchemas(target),
                           [&](const std::string& uuid) { return ours.contains(uuid); }))
    refuse("it holds another lake");
  if (target.Run({{"SELECT 1 FROM @lochan_v1_backup WHERE snapshot_id = ?", {held}}})[0].empty())
    refuse("it has commits of its own");
  if (held > latest(source)) refuse("it is newer than this lake");
  if (HaveDiverged(source, target, held))
    refuse("it holds the later history of another copy of this lake");
}

Snapshot CopyCatalog(const CatalogCopy& copy, Session& source, const Patience& patience) {
  for (OwnTable table : kCopiedOwnTables) ProvideOwnTable(copy.to.pool(), table, patience);
  ProvideOwnTable(copy.to.pool(), OwnTable::kBackup, patience);
  if (HasOwnTable(source, OwnTable::kStreamNodes)) ProvideStreamTables(copy.to.pool(), patience);
  if (HasOwnTable(source, OwnTable::kClusterMembers))
    ProvideClusterTables(copy.to.pool(), patience);
  for (OwnTable table : kRareOwnTables) {
    if (HasOwnTable(source, table)) ProvideOwnTable(copy.to.pool(), table, patience);
  }
  if (copy.shares_files) {
    const Rows identity = source.Run({source.backend().SelectIdentity()})[0];
    copy.to.home().RecordAsCopyOf(RowReader(identity.at(0), "its identity").Text(), patience);
  }
  const Snapshot latest = CatalogCopier(copy, source, patience).Run();
  copy.to.pool().backend().Scrub(patience);  // The lake may have erased rows.
  return latest;
}

}  // namespace lochan
