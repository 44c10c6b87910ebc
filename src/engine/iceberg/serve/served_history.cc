#include "engine/iceberg/serve/served_history.h"

#include "catalog/read/definitions.h"
#include "catalog/read/history.h"
#include "catalog/read/survivors.h"
#include "engine/settings.h"
#include "formats/digest.h"

namespace lochan::engine {
namespace {

bool OnlyRewrites(const ChangeSet& changes, ObjectId table) {
  const auto has = [&](ChangeKind kind) { return changes.changes().contains({kind, table, {}}); };
  return has(ChangeKind::kRewriteDelete) && !changes.MayHaveAddedRows(table) &&
         !has(ChangeKind::kDeletedFromTable) && !has(ChangeKind::kInlinedDelete);
}

struct FileCounts {
  int64_t files = 0;
  int64_t rows = 0;
};
struct ContentCounts {
  FileCounts live;
  FileCounts added;
  FileCounts removed;
};

// Clients find conflicts and new rows in what each snapshot did to its parent. Where that is not
// known they must fail, as they do at a parent that has been expired. With no parent at all, they
// would take the snapshot for the table's first.
constexpr int64_t kUnknownParent = 0;

// Expiry takes the traces of later changes away, and the point may then stand for fewer rows than
// the lake's snapshot of that id had. So it gets an id that goes by their number.
int64_t IdOfExpired(const iceberg::Parts& parts, SnapshotId point) {
  const int64_t hash =
      formats::Digest().Add(point.value).Add(iceberg::CountRows(parts, point)).Short();
  return (hash & INT64_MAX) | iceberg::kLeastClientSnapshotId;
}

std::string OperationOf(const ServedSnapshot& served, const ContentCounts& data,
                        const ContentCounts& deletes) {
  const bool removes = data.removed.files + deletes.added.files > 0;
  if (!served.follows)
    return data.added.files == data.live.files && deletes.live.files == 0 ? "append" : "overwrite";
  if (served.only_rewrites) return "replace";
  if (!removes) return "append";
  return data.added.files == 0 ? "delete" : "overwrite";
}

void Summarize(ServedSnapshot& served) {
  ContentCounts data;
  ContentCounts deletes;
  for (const auto& [chunk, has_deletes] : served.chunks) {
    ContentCounts& counts = has_deletes ? deletes : data;
    FileCounts& own = chunk->is_of_removed ? counts.removed : counts.live;
    own = {own.files + chunk->files, own.rows + chunk->rows};
    if (chunk->changed_at == served.point && served.point == served.survivor)
      counts.added = {counts.added.files + chunk->added_files,
                      counts.added.rows + chunk->added_rows};
  }
  iceberg::Properties& summary = served.snapshot.summary;
  summary["operation"] = OperationOf(served, data, deletes);
  if (!served.follows && summary["operation"] != "append") served.snapshot.parent = kUnknownParent;
  for (const auto& [key, count] : std::initializer_list<std::pair<std::string, int64_t>>{
           {"total-data-files", data.live.files},
           {"total-records", data.live.rows},
           {"total-delete-files", deletes.live.files},
           {"total-position-deletes", deletes.live.rows},
           {"total-equality-deletes", 0},
           {"added-data-files", data.added.files},
           {"added-records", data.added.rows},
           {"deleted-data-files", data.removed.files},
           {"deleted-records", data.removed.rows},
           {"added-delete-files", deletes.added.files},
           {"removed-delete-files", deletes.removed.files}}) {
    if (count > 0 || key.starts_with("total-")) summary[key] = std::to_string(count);
  }
  summary[iceberg::kLakeSnapshotKey] = std::to_string(served.survivor.value);
}

int64_t KeyOfPartitioning(const Serving& serving) {
  formats::Digest digest;
  digest.Add(serving.spec.id);
  for (const iceberg::PartitionField& field : serving.spec.fields)
    digest.Add(field.source.value).Add(field.transform);
  for (const PartitionKey& key : serving.table->partitioning.value_or(Partitioning()).keys)
    digest.Add(key.was_retyped ? 1 : 0);
  return digest.Short();
}

}  // namespace

iceberg::Shapes LoadServedShapes(Lake& lake, const Table& table, const iceberg::PartitionSpec& spec,
                                 SnapshotId through, const Patience& patience) {
  std::set<SnapshotId> changes = [&] {
    Session session(lake.pool(), Session::Mode::kRead, patience);
    return LoadColumnChanges(session, table.id);
  }();
  changes.erase(changes.upper_bound(through), changes.end());
  std::vector<iceberg::Shape> shapes;
  Statements statements;
  for (const auto& [since, survivor] : LoadSurvivors(lake.pool(), changes, patience)) {
    const auto next = changes.upper_bound(since);
    if (next == changes.end() || survivor.snapshot.id >= *next) continue;
    shapes.push_back({since, *next});
    statements.push_back(SelectColumns(table.id, survivor.snapshot.id));
  }
  if (!statements.empty()) {
    Session session(lake.pool(), Session::Mode::kRead, patience);
    for (size_t place = 0; const Rows& rows : session.Finish(std::move(statements)))
      shapes[place++].columns = ReadColumns(rows);
  }
  shapes.push_back({changes.empty() ? through : *changes.rbegin(), iceberg::kNever, table.columns});
  for (iceberg::Shape& shape : shapes) {
    const std::function<void(Columns&)> drop_tags = [&](Columns& columns) {
      for (Column& column : columns) {
        column.tags.clear();
        drop_tags(column.children);
      }
    };
    drop_tags(shape.columns);
  }
  std::erase_if(shapes, [](const iceberg::Shape& shape) { return shape.columns.empty(); });
  return {std::move(shapes), spec};
}

ServedHistory::ServedHistory(const Sources::Request& request, const iceberg::Parts& parts,
                             const SnapshotTags& tags, std::map<SnapshotId, int64_t>& client_ids)
    : parts_(parts) {
  const auto points = iceberg::ChangePoints(parts, request.shapes, request.through.id);
  const auto chosen = iceberg::ChoosePoints(points, request.newest, request.tagged);
  const auto growth = iceberg::GrowthPoints(parts, chosen);
  const auto survivors = LoadSurvivors(request.lake.pool(), chosen, PatienceOf(request.context));
  std::set<int64_t> ids;
  for (const auto& [point, record] : survivors) {
    const auto place = std::ranges::lower_bound(points, point);
    const SnapshotId next = std::next(place) == points.end() ? request.through.id.Next() : place[1];
    const iceberg::Shape& shape = request.shapes.At(point);
    if (record.snapshot.id >= next || !shape.refusal.empty()) continue;
    const bool is_itself = record.snapshot.id == point;
    auto client = is_itself
                      ? iceberg::FindClientSnapshot(record.note.extra_info, request.table->uuid)
                      : std::nullopt;
    if (client && ids.insert(client->id).second) {
      client_ids[point] = client->id;
    } else {
      client = {is_itself ? point.value : IdOfExpired(parts, point)};
    }
    const auto millis = std::chrono::floor<std::chrono::milliseconds>(record.snapshot.time);
    ServedSnapshot served{point,
                          record.snapshot.id,
                          {.id = client->id,
                           .sequence = point.value,
                           .millis = millis.time_since_epoch().count(),
                           .schema_id = shape.served.id,
                           .summary = std::move(client->summary)}};
    served.only_rewrites = served.snapshot.operation() == "replace" ||
                           (is_itself && OnlyRewrites(record.changes, request.table->id));
    for (const auto& [name, tagged] : tags) {
      if (tagged >= point && tagged < next) served.tags.push_back(name);
    }
    if (!snapshots_.empty()) {
      const ServedSnapshot& before = snapshots_.back();
      served.snapshot.millis = std::max(served.snapshot.millis, before.snapshot.millis);
      served.follows = is_itself && before.point == place[-1] && !growth.contains(point) &&
                       request.shapes.At(before.point).era == shape.era;
      if (served.follows) served.snapshot.parent = before.snapshot.id;
    }
    snapshots_.push_back(std::move(served));
  }
}

void ServedHistory::Plan(const Serving& serving) {
  const auto context_of = [&](bool has_deletes) {
    formats::Digest shared;
    shared.Add(DerivedFolder::Salt()).Add(serving.table_folder).Add(serving.derived.LocationOf(""));
    shared.Add(serving.names_key).Add(has_deletes ? 1 : 0);
    return [&serving, key = shared.Short(),
            partitioning = KeyOfPartitioning(serving)](SnapshotId changed_at) {
      const iceberg::Shape& shape = serving.shapes.At(changed_at);
      formats::Digest digest;
      digest.Add(key).Add(shape.key).Add(serving.id_of(changed_at));
      return digest.Add(shape.era == serving.shapes.present().era ? partitioning : 0).Short();
    };
  };
  std::set<SnapshotId> points;
  for (const ServedSnapshot& served : snapshots_) points.insert(served.point);
  iceberg::Chunker& data =
      data_.emplace(std::vector(parts_.data.begin(), parts_.data.end()), context_of(false));
  iceberg::Chunker& deletes =
      deletes_.emplace(iceberg::DeleteItems(parts_, points), context_of(true));
  for (ServedSnapshot& served : snapshots_) {
    const iceberg::TableSnapshot& snapshot = served.snapshot;
    formats::Digest digest;
    for (iceberg::Chunker* chunker : {&data, &deletes}) {
      for (const iceberg::Chunk* chunk :
           chunker->At(served.point, serving.shapes.At(served.point).era, served.follows)) {
        served.chunks.push_back({chunk, chunker == &deletes});
        digest.Add(chunk->name);
      }
    }
    Summarize(served);
    digest.Add(DerivedFolder::Salt()).Add(snapshot.sequence).Add(snapshot.parent.value_or(-1));
    served.snapshot.manifest_list =
        serving.derived.LocationOf(std::format("snap-{}-{}.avro", snapshot.id, digest.Hex()));
  }
}

}  // namespace lochan::engine
