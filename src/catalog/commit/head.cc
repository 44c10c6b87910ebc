#include "catalog/commit/head.h"

#include <algorithm>
#include <functional>

#include "catalog/layout.h"
#include "catalog/read/snapshots.h"
#include "catalog/row_reader.h"

namespace lochan {
namespace {

// Statements for one round trip, each with what to do with its rows.
class Queries {
 public:
  void ForEachRow(Statement statement, std::function<void(RowReader&)> take) {
    statements_.push_back(std::move(statement));
    takers_.push_back(std::move(take));
  }

  // Runs `first` ahead of them, and gives its results.
  std::vector<Rows> RunAfter(Statements first, Session& session) {
    const size_t count = first.size();
    std::ranges::move(statements_, std::back_inserter(first));
    std::vector<Rows> results = session.Run(std::move(first));
    for (size_t i = 0; i < takers_.size(); ++i) {
      for (const Cells& cells : results[count + i]) {
        RowReader row(cells, "a table's statistics or versions");
        takers_[i](row);
      }
    }
    results.resize(count);
    return results;
  }

 private:
  Statements statements_;
  std::vector<std::function<void(RowReader&)>> takers_;
};

void AskForStats(ObjectId table, TableHead& head, Queries& queries) {
  queries.ForEachRow({"SELECT record_count, next_row_id, file_size_bytes FROM "
                      "@ducklake_table_stats WHERE table_id = ?",
                      {table}},
                     [&head](RowReader& row) {
                       head.stats = {
                           row.Integer(), row.Integer(), row.MaybeInteger().value_or(0), {}};
                     });
  queries.ForEachRow(
      {"SELECT column_id, contains_null, contains_nan, min_value, max_value, extra_stats "
       "FROM @ducklake_table_column_stats WHERE table_id = ?",
       {table}},
      [&head](RowReader& row) {
        if (!head.stats) return;
        TableColumnStats& stats = head.stats->columns[row.Get<FieldId>()];
        stats = {row.MaybeBool(), row.MaybeBool(), row.MaybeText(), row.MaybeText(),
                 row.MaybeText()};
      });
}

void AskForVersions(ObjectId table, TableHead& head, Queries& queries) {
  queries.ForEachRow(
      {"SELECT max(schema_version) FROM @ducklake_schema_versions WHERE table_id = ?", {table}},
      [&head](RowReader& row) { head.version = row.Maybe<SchemaVersion>(); });
  queries.ForEachRow(
      {"SELECT table_name, schema_version FROM @ducklake_inlined_data_tables WHERE table_id = ? "
       "ORDER BY schema_version DESC LIMIT 1",
       {table}},
      [&head](RowReader& row) {
        head.inlined_table = row.Text();
        head.inlined_version = row.Get<SchemaVersion>();
      });
}

}  // namespace

Head ReadHead(Session& session, SnapshotId checked, const PendingCommit& pending,
              const DefinitionEdits& edits) {
  Head head;
  Queries queries;
  for (const auto& [id, changes] : pending.tables) {
    if (id.IsProvisional()) continue;
    TableHead& table = head.tables[id];
    if (!changes.new_files.empty() || !changes.new_inlined.empty() || changes.Compacts())
      AskForStats(id, table, queries);
    if (!changes.new_inlined.empty() || changes.flushed_tables) AskForVersions(id, table, queries);
    if (!changes.deleted_positions.empty() || changes.flushed_tables) {
      queries.ForEachRow(session.backend().FindTable(InlinedDeleteTableName(id)),
                         [&table](RowReader&) { table.has_inlined_delete_table = true; });
    }
  }
  for (const auto& edit : edits.tables) {
    if (!edit.before || !edit.after) continue;
    AskForVersions(edit.before->id, head.tables[edit.before->id], queries);
    AskForStats(edit.before->id, head.tables[edit.before->id], queries);
  }
  // The snapshot is read first, so that the rest is at least as new.
  const auto results =
      queries.RunAfter({SelectLatestSnapshot(), SelectChangesAfter(checked)}, session);
  head.latest = ReadLatestSnapshot(results[0]);
  head.changes = ReadChanges(results[1], checked, head.latest.id);
  return head;
}

std::optional<Head> HeadMemory::Guess(Session& session, Appends appends) {
  if (!head_ || turns_in_a_row_ < kTurnsBeforeGuessing) return std::nullopt;
  for (const PendingCommit* append : appends) {
    if (append->snapshot.id > head_->latest.id) return std::nullopt;
    for (const auto& [id, changes] : append->tables) {
      if (!head_->tables.contains(id)) return std::nullopt;
    }
  }
  Statements opening = session.backend().BeginWriteAfter(head_->latest);
  if (opening.empty()) return std::nullopt;
  session.OpenWith(std::move(opening));
  return std::exchange(head_, std::nullopt);
}

Head HeadMemory::Read(Session& session, Appends appends) {
  constexpr size_t kMostTablesKept = 16;
  std::optional<Head> last = std::exchange(head_, std::nullopt);
  Head head{.changes = ChangeSet()};
  Queries queries;
  for (const PendingCommit* append : appends) {
    for (const auto& [id, changes] : append->tables) {
      const auto [table, is_new] = head.tables.try_emplace(id);
      if (!is_new) continue;
      AskForStats(id, table->second, queries);
      AskForVersions(id, table->second, queries);
    }
  }
  head.latest = ReadLatestSnapshot(queries.RunAfter({SelectLatestSnapshot()}, session)[0]);
  if (!last || last->latest != head.latest) {
    turns_in_a_row_ = 0;
    return head;
  }
  turns_in_a_row_ = std::min(turns_in_a_row_ + 1, kTurnsBeforeGuessing);
  if (last->tables.size() < kMostTablesKept) head.tables.merge(last->tables);
  return head;
}

}  // namespace lochan
