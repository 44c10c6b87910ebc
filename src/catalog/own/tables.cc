#include "catalog/own/tables.h"

#include <array>

namespace lochan {
namespace {

struct OwnShape {
  const char* name;
  const char* columns;
};

// In the order of OwnTable. MySQL takes a text for a key only if it has a length.
constexpr auto kOwnShapes = std::to_array<OwnShape>({
    {"lochan_v1_files", "file_name VARCHAR(128) PRIMARY KEY, checksum BIGINT"},
    {"lochan_v1_home", "catalog_identity VARCHAR, data_path VARCHAR, is_copy BIGINT"},
    {"lochan_v1_commit_keys", "key_hash VARCHAR(64) PRIMARY KEY, snapshot_id BIGINT"},
    {"lochan_v1_tags", "tag_name VARCHAR, snapshot_id BIGINT"},
    {"lochan_v1_backup", "snapshot_id BIGINT"},
    {"lochan_v1_lineage",
     "snapshot_id BIGINT, sequence_number BIGINT, target_id BIGINT, operation VARCHAR, source_id "
     "BIGINT, "
     "source_schema VARCHAR, source_name VARCHAR, source_snapshot BIGINT, column_edges VARCHAR, "
     "note VARCHAR"},
    {"lochan_v1_stream_nodes",
     "node VARCHAR(64) PRIMARY KEY, incarnation BIGINT, address VARCHAR, catalog_identity VARCHAR, "
     "may_hold_rows BIGINT, watermark BIGINT, drained_at BIGINT"},
    {"lochan_v1_stream_ranges",
     "snapshot_id BIGINT, entry BIGINT, dataset VARCHAR, tenant VARCHAR, shard BIGINT, node "
     "VARCHAR, incarnation BIGINT, first_sequence BIGINT, last_sequence BIGINT, total_rows BIGINT, "
     "late_rows BIGINT, last_arrival BIGINT, watermark BIGINT, PRIMARY KEY (snapshot_id, entry)"},
    {"lochan_v1_stream_keys", "node VARCHAR, last_arrival BIGINT, batch_keys VARCHAR"},
    {"lochan_v1_stream_losses",
     "node VARCHAR, lost_from BIGINT, lost_until BIGINT, reason VARCHAR"},
    {"lochan_v1_stream_passes", "node VARCHAR(64) PRIMARY KEY, pass VARCHAR, key_pin VARCHAR"},
    {"lochan_v1_cluster_members",
     "node VARCHAR(64) PRIMARY KEY, incarnation BIGINT, standing BIGINT, zone_name VARCHAR, "
     "public_key VARCHAR, key_pin VARCHAR, does_upkeep BIGINT, copies BIGINT, lease BIGINT, "
     "beats BIGINT, fence BIGINT, cleared BIGINT, closed_through BIGINT, logged_at BIGINT, "
     "reserved_until BIGINT, "
     "horizon BIGINT"},
    {"lochan_v1_cluster_keys",
     "snapshot_id BIGINT PRIMARY KEY, last_arrival BIGINT, batch_keys VARCHAR"},
    {"lochan_v1_tokens",
     "token_hash VARCHAR(64) PRIMARY KEY, token_name VARCHAR, roles VARCHAR, created_at BIGINT, "
     "created_by VARCHAR, expires_at BIGINT, revoked_at BIGINT"},
    {"lochan_v1_index_objects",
     "object_name VARCHAR(64) PRIMARY KEY, table_id BIGINT, column_id BIGINT, index_kind VARCHAR, "
     "path VARCHAR, path_is_relative BIGINT, object_state BIGINT, changed_at BIGINT, file_ids "
     "VARCHAR, size_bytes BIGINT, directory_bytes BIGINT, encryption_key VARCHAR"},
    {"lochan_v1_folder_indexes",
     "table_id BIGINT, column_id BIGINT, index_kind VARCHAR, folder VARCHAR, column_name VARCHAR, "
     "column_type VARCHAR, is_exact BIGINT"},
    {"lochan_v1_borrowed_folders", "folder VARCHAR"},
});

const OwnShape& ShapeOf(OwnTable table) { return kOwnShapes.at(static_cast<size_t>(table)); }

}  // namespace

std::string NameOf(OwnTable table) { return ShapeOf(table).name; }

bool HasOwnTable(Session& session, OwnTable table) {
  return !session.Run({session.backend().FindTable(NameOf(table))})[0].empty();
}

void ProvideOwnTable(ConnectionPool& pool, OwnTable table, const Patience& patience) {
  const Statement find = pool.backend().FindTable(NameOf(table));
  if (!Session(pool, Session::Mode::kRead, patience).Finish({find})[0].empty()) return;
  for (bool is_last : {false, true}) {
    Session session(pool, Session::Mode::kWrite, patience);
    try {
      if (HasOwnTable(session, table)) return;
      session.Finish(
          {{std::format("CREATE TABLE @{}({})", NameOf(table), ShapeOf(table).columns)}});
      return;
    } catch (const DriverError& error) {
      if (is_last || error.fault() != Fault::kDisconnected) throw;
    }
  }
}

Statements EmptyOwnTables(Session& session) {
  Statements searches;
  for (const OwnShape& shape : kOwnShapes)
    searches.push_back(session.backend().FindTable(shape.name));
  Statements statements;
  for (size_t i = 0; const Rows& found : session.Run(std::move(searches))) {
    if (!found.empty())
      statements.push_back({std::format("DELETE FROM @{}", kOwnShapes.at(i).name)});
    ++i;
  }
  return statements;
}

bool OptionalTable::Provide(const Patience& patience) {
  if (state_ != State::kUnknown) return state_ == State::kThere;
  try {
    ProvideOwnTable(pool_, table_, patience);
    if (prepare_) prepare_(patience);
    state_ = State::kThere;
  } catch (const DriverError& error) {
    if (error.fault() != Fault::kDenied) throw;
    state_ = State::kDenied;
  }
  return state_ == State::kThere;
}

bool OptionalTable::Reconsider(Fault fault, const Patience& patience) {
  if (fault == Fault::kDenied) {
    state_ = State::kDenied;
    return true;
  }
  if (fault != Fault::kMissingTable) return false;
  state_ = State::kUnknown;
  Session session(pool_, Session::Mode::kRead, patience);
  return !HasOwnTable(session, table_);
}

}  // namespace lochan
