#include "catalog/own/stream_nodes.h"

#include "catalog/own/tables.h"
#include "core/text.h"

namespace lochan {
namespace {

// Beside `node`, which is the key of both.
using ColumnNames = std::span<const char* const>;
constexpr auto kNodeColumns = std::to_array(
    {"incarnation", "address", "catalog_identity", "may_hold_rows", "watermark", "drained_at"});
constexpr auto kMemberColumns =
    std::to_array({"incarnation", "standing", "zone_name", "public_key", "key_pin", "does_upkeep",
                   "copies", "lease", "beats", "fence", "cleared", "closed_through", "logged_at",
                   "reserved_until", "horizon"});

Cells NodeCells(const StreamNode& node) {
  return {node.origin.incarnation, node.address,           node.catalog_identity,
          node.may_hold_rows,      Micros(node.watermark), node.drained_at};
}

Cells MemberCells(const Membership& member) {
  return {member.incarnation,    static_cast<int>(member.standing),
          member.zone,           member.public_key,
          member.key_pin,        member.does_upkeep,
          member.copies,         member.lease.count(),
          member.beats,          member.fence,
          member.cleared,        member.closed_through,
          Micros(member.logged), Micros(member.reserved),
          member.horizon};
}

Membership TakeMembership(RowReader& row) {
  const auto incarnation = row.MaybeInteger();
  if (!incarnation) return {};
  return {*incarnation,         static_cast<Membership::Standing>(row.Integer()),
          row.Text(),           row.Text(),
          row.Text(),           row.Integer() != 0,
          row.Integer(),        std::chrono::microseconds(row.Integer()),
          row.Integer(),        row.Integer(),
          row.Integer(),        row.Integer(),
          TakeMicros(row),      TakeMicros(row),
          row.Get<SnapshotId>()};
}

std::string Listed(ColumnNames columns, std::string_view before, std::string_view after) {
  std::vector<std::string> items;
  for (const char* column : columns) items.push_back(std::format("{}{}{}", before, column, after));
  return Join(items, ", ");
}

Statement WriteRow(OwnTable table, ColumnNames columns, bool is_new, Cells cells,
                   const std::string& node) {
  cells.emplace_back(node);
  if (!is_new) {
    return {
        std::format("UPDATE @{} SET {} WHERE node = ?", NameOf(table), Listed(columns, "", " = ?")),
        std::move(cells)};
  }
  const std::vector<std::string> marks(cells.size(), "?");
  return {std::format("INSERT INTO @{}({}, node) VALUES ({})", NameOf(table),
                      Listed(columns, "", ""), Join(marks, ", ")),
          std::move(cells)};
}

}  // namespace

NodeTables::NodeTables(Session& session) {
  const auto found = session.Run({session.backend().FindTable(NameOf(OwnTable::kStreamNodes)),
                                  session.backend().FindTable(NameOf(OwnTable::kClusterMembers))});
  has_nodes_ = !found[0].empty();
  has_members_ = !found[1].empty();
}

Statement NodeTables::Select() const {
  return {std::format(
      "SELECT n.node, {}{} FROM @lochan_v1_stream_nodes n{} ORDER BY n.node",
      Listed(kNodeColumns, "n.", ""), has_members_ ? ", " + Listed(kMemberColumns, "m.", "") : "",
      has_members_ ? " LEFT JOIN @lochan_v1_cluster_members m ON m.node = n.node" : "")};
}

std::vector<StreamNode> NodeTables::Read(const Rows& rows) const {
  std::vector<StreamNode> nodes;
  for (const Cells& cells : rows) {
    RowReader row(cells, "lochan_v1_stream_nodes");
    nodes.push_back({{row.Text(), row.Integer()},
                     row.Text(),
                     row.Text(),
                     row.Integer() != 0,
                     TakeMicros(row),
                     row.Get<SnapshotId>(),
                     has_members_ ? TakeMembership(row) : Membership()});
  }
  return nodes;
}

Statements WriteStreamNodes(std::span<const StreamNode> before, std::span<const StreamNode> after) {
  Statements statements;
  for (size_t i = 0; i < after.size(); ++i) {
    const StreamNode& node = after[i];
    const bool is_new = i >= before.size();
    const StreamNode was = is_new ? StreamNode() : before[i];
    if (node == was) continue;
    statements.push_back(
        WriteRow(OwnTable::kStreamNodes, kNodeColumns, is_new, NodeCells(node), node.origin.node));
    if (node.member == was.member) continue;
    statements.push_back(WriteRow(OwnTable::kClusterMembers, kMemberColumns,
                                  was.member.incarnation == 0, MemberCells(node.member),
                                  node.origin.node));
  }
  return statements;
}

}  // namespace lochan
