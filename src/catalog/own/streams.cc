#include "catalog/own/streams.h"

#include <algorithm>

#include "catalog/own/stream_nodes.h"
#include "catalog/own/tables.h"
#include "catalog/row_reader.h"

namespace lochan {
namespace {

// Runs a rule on the nodes, and gives the statements that store what it changed.
template <typename Rule>
Statements AmendNodes(Session& session, const Rule& rule) {
  const NodeTables tables(session);
  const std::vector<StreamNode> before = tables.Read(session.Run({tables.Select()})[0]);
  std::vector<StreamNode> after = before;
  rule(after);
  return WriteStreamNodes(before, after);
}

// A drain changes the ranges, so it gains nothing by those that are remembered.
StreamRecords LoadForDrain(Session& session) {
  StreamRanges ranges;
  return LoadStreamRecords(session, ranges);
}

}  // namespace

void ProvideStreamTables(ConnectionPool& pool, const Patience& patience) {
  // Readers go by the last.
  for (OwnTable table : {OwnTable::kStreamRanges, OwnTable::kStreamKeys, OwnTable::kStreamLosses,
                         OwnTable::kStreamNodes})
    ProvideOwnTable(pool, table, patience);
}

void ProvideClusterTables(ConnectionPool& pool, const Patience& patience) {
  for (OwnTable table : {OwnTable::kClusterKeys, OwnTable::kClusterMembers})
    ProvideOwnTable(pool, table, patience);
}

StreamRecords LoadStreamRecords(Session& session, StreamRanges& ranges) {
  const NodeTables tables(session);
  if (!tables.exist()) return {};
  const auto results = session.Run(
      {tables.Select(),
       StreamRanges::SelectVersion(),
       {"SELECT node, lost_from, lost_until, reason FROM @lochan_v1_stream_losses ORDER BY "
        "lost_until"}});
  StreamRecords records{tables.Read(results[0]), ranges.Load(session, results[1])};
  for (const Cells& cells : results[2]) {
    RowReader row(cells, "lochan_v1_stream_losses");
    records.losses.push_back({row.Text(), TakeMicros(row), TakeMicros(row), row.Text()});
  }
  return records;
}

std::vector<PackedKeys> LoadStreamKeys(Session& session, std::optional<SnapshotId> after) {
  Statements selects;
  if (after || HasOwnTable(session, OwnTable::kClusterKeys)) {
    selects.push_back(
        {"SELECT last_arrival, batch_keys, snapshot_id FROM @lochan_v1_cluster_keys "
         "WHERE snapshot_id > ?",
         {after.value_or(SnapshotId())}});
  }
  if (!after && HasOwnTable(session, OwnTable::kStreamKeys))
    selects.push_back({"SELECT last_arrival, batch_keys, 0 FROM @lochan_v1_stream_keys"});
  std::vector<PackedKeys> packs;
  if (selects.empty()) return packs;
  for (const Rows& rows : session.Run(std::move(selects))) {
    for (const Cells& cells : rows) {
      RowReader row(cells, "the keys of drained batches");
      packs.push_back({TakeMicros(row), row.Text(), row.Get<SnapshotId>()});
    }
  }
  return packs;
}

StreamPass LoadStreamPass(ConnectionPool& pool, const std::string& node,
                          const Patience& patience) try {
  Session session(pool, Session::Mode::kRead, patience);
  if (!HasOwnTable(session, OwnTable::kStreamPasses)) return {};
  const Rows rows = session.Finish(
      {{"SELECT pass, key_pin FROM @lochan_v1_stream_passes WHERE node = ?", {node}}})[0];
  if (rows.empty()) return {};
  RowReader row(rows[0], "lochan_v1_stream_passes");
  return {row.Text(), row.Text()};
} catch (const DriverError& error) {
  if (error.fault() != Fault::kDenied) throw;
  return {};
}

std::string LoadCatalogIdentity(Session& session) {
  const auto results = session.Run({session.backend().SelectIdentity()});
  return RowReader(results[0].at(0), "its identity").Text();
}

Drain AdmitDrain(Session& session, const Drain& drain) {
  std::vector<PackedKeys> later_keys;
  if (drain.keys_known_through && !drain.keys.text.empty())
    later_keys = LoadStreamKeys(session, drain.keys_known_through);
  return AdmitDrain(drain, LoadForDrain(session), later_keys);
}

Statements RecordDrain(const Drain& drain, SnapshotId snapshot) {
  Statements statements = StreamRanges::Insert(drain.ranges, snapshot);
  if (drain.keys.text.empty()) return statements;
  const bool is_of_cluster = drain.keys_known_through.has_value();
  statements.push_back({is_of_cluster ? "INSERT INTO @lochan_v1_cluster_keys VALUES (?, ?, ?)"
                                      : "INSERT INTO @lochan_v1_stream_keys VALUES (?, ?, ?)",
                        {is_of_cluster ? Cell(snapshot) : Cell(drain.drainer.node),
                         Micros(drain.keys.last_arrival), drain.keys.text}});
  return statements;
}

SnapshotId RecordRepeats(ConnectionPool& pool, const Drain& drain, const Patience& patience) {
  Session session(pool, Session::Mode::kWrite, patience);
  const StreamRecords records = LoadForDrain(session);
  Drain admitted = AdmitDrain(drain, records, {});
  const SnapshotId snapshot = PlaceRepeats(admitted, records);
  session.Finish(RecordDrain(admitted, snapshot));
  return snapshot;
}

void JoinLake(ConnectionPool& pool, const StreamNode& node, const StreamPass& pass,
              const Patience& patience) {
  ProvideOwnTable(pool, OwnTable::kStreamPasses, patience);
  ProvideStreamTables(pool, patience);
  if (node.is_member()) ProvideClusterTables(pool, patience);
  WriteRepeatably(pool, patience, "The node's start", [&](Session& session) {
    StreamNode joiner = node;
    joiner.catalog_identity = LoadCatalogIdentity(session);
    Statements statements = AmendNodes(session, [&](auto& nodes) { ApplyJoin(nodes, joiner); });
    statements.push_back(
        {"DELETE FROM @lochan_v1_stream_passes WHERE node = ?", {node.origin.node}});
    statements.push_back({"INSERT INTO @lochan_v1_stream_passes VALUES (?, ?, ?)",
                          {node.origin.node, pass.secret, pass.key_pin}});
    session.Finish(std::move(statements));
  });
}

void ReportToLake(ConnectionPool& pool, const NodeReport& report, const Patience& patience) {
  WriteRepeatably(pool, patience, "The node's report", [&](Session& session) {
    NodeReport placed = report;
    // A catalog that has failed over may have another identity, and is still this node's.
    placed.node.catalog_identity = LoadCatalogIdentity(session);
    Statements statements = AmendNodes(session, [&](auto& nodes) { ApplyReport(nodes, placed); });
    statements.push_back({"DELETE FROM @lochan_v1_stream_keys WHERE node = ? AND last_arrival < ?",
                          {report.node.origin.node, Micros(report.oldest_key)}});
    if (report.node.is_member()) {
      statements.push_back({"DELETE FROM @lochan_v1_cluster_keys WHERE last_arrival < ?",
                            {Micros(report.oldest_key)}});
    }
    std::ranges::transform(report.obsolete_ranges, std::back_inserter(statements),
                           StreamRanges::Delete);
    session.Finish(std::move(statements));
  });
}

void RecordStreamLoss(ConnectionPool& pool, const StreamLoss& loss,
                      const std::optional<Origin>& given_up, const Patience& patience) {
  ProvideStreamTables(pool, patience);
  WriteRepeatably(pool, patience, "The declaration of the loss", [&](Session& session) {
    Statements statements;
    if (given_up)
      statements = AmendNodes(session, [&](auto& nodes) { ApplyLoss(nodes, *given_up); });
    statements.push_back({"DELETE FROM @lochan_v1_stream_losses WHERE node = ? AND lost_until = ?",
                          {loss.node, Micros(loss.until)}});
    statements.push_back({"INSERT INTO @lochan_v1_stream_losses VALUES (?, ?, ?, ?)",
                          {loss.node, Micros(loss.from), Micros(loss.until), loss.reason}});
    session.Finish(std::move(statements));
  });
}

}  // namespace lochan
