#include "engine/iceberg/serve/publisher.h"

#include <ranges>

#include "catalog/read/survivors.h"
#include "engine/errors.h"
#include "engine/files/whole_files.h"
#include "engine/parallel.h"
#include "engine/settings.h"
#include "formats/digest.h"
#include "formats/iceberg/partitioning.h"

namespace lochan::engine {
namespace {

SnapshotTags LoadServedTags(const Publisher::Request& request) {
  const Patience patience = PatienceOf(request.context);
  SnapshotTags tags = [&] {
    Session session(request.lake.pool(), Session::Mode::kRead, patience);
    return LoadTags(session);
  }();
  const auto snapshots = std::views::values(tags);
  const auto left =
      KeepUnexpired(request.lake.pool(), {snapshots.begin(), snapshots.end()}, patience);
  std::erase_if(tags, [&](const auto& tag) {
    return tag.first == iceberg::kMainBranch || tag.second > request.through.id ||
           !left.contains(tag.second);
  });
  return tags;
}

iceberg::TableNames NamesOfMappings(const NameMappings& mappings, const Table& table) {
  iceberg::TableNames names;
  for (const auto& [id, mapping] : mappings) iceberg::AddNames(*mapping, table.columns, names);
  return names;
}

// What a snapshot has removed matters only to the conflicts of clients that read its parent, and
// no client can have read one that is refused.
void CheckCurrent(const Manifests& manifests, const ServedSnapshot& current,
                  const iceberg::PartitionSpec& spec, Publication& made) {
  for (const auto& [chunk, has_deletes] : current.chunks) {
    if (chunk->is_of_removed) continue;
    const MadeChunk& own = manifests.Of(*chunk);
    if (!own.refusal.empty()) Fail(ErrorKind::kUnsupported, "{}", own.refusal);
    for (const iceberg::ManifestFile& file : own.manifests)
      made.is_wholly_partitioned &= file.spec_id == spec.id;
  }
}

void AddHistory(const iceberg::Shapes& shapes, const std::vector<ServedSnapshot>& snapshots,
                iceberg::TableMetadata& metadata) {
  for (const iceberg::Shape& shape : shapes.all()) {
    if (shape.refusal.empty() && &shape != &shapes.present())
      metadata.schemas.insert(std::prev(metadata.schemas.end()), shape.served);
  }
  for (const ServedSnapshot& served : snapshots) {
    metadata.snapshots.push_back(served.snapshot);
    metadata.log.emplace_back(served.snapshot.millis, served.snapshot.id);
    metadata.snapshot_id = served.snapshot.id;
    for (const std::string& tag : served.tags) metadata.refs[tag] = {served.snapshot.id};
  }
}

}  // namespace

// Cleanup removes the metadata before what that names. Only a race with it, or a user, leaves a
// hole.
bool Publisher::HasLostFiles(const Request& request) {
  constexpr std::chrono::minutes kTimeBetweenProbes(10);
  const DerivedFolder derived(request.context, request.lake.environment(), request.folders.served);
  if (!derived.Has(std::string(FileNameOf(memory_->last->file)))) return true;
  const Instant now = request.lake.environment().Now();
  if (now - memory_->probed_at < kTimeBetweenProbes) return false;
  memory_->probed_at = now;
  std::vector<std::string> names = memory_->manifests.AllNames();
  names.insert(names.end(), memory_->lists.begin(), memory_->lists.end());
  std::atomic<bool> has_lost = false;
  ForEachOnOwnThreads(ThreadsForFiles(request.context, request.folders.served), names.size(),
                      [&](size_t place) {
                        if (!derived.Has(names[place])) has_lost = true;
                      });
  return has_lost;
}

bool Publisher::IsCurrent(const Request& request, const SnapshotTags& tags) const {
  const Memory& memory = *memory_;
  if (!memory.last || tags != memory.tags ||
      (request.table != memory.last->table && *request.table != *memory.last->table))
    return false;
  const Patience patience = PatienceOf(request.context);
  if (request.through.id != memory.checked.id) {
    const auto changes = ChangesSince(request.lake, memory.checked.id, patience);
    const ObjectId id = request.table->id;
    if (!changes || changes->MayHaveAddedRows(id) || changes->MayHaveRemovedRows(id) ||
        changes->changes().contains({ChangeKind::kAlteredTable, id, {}}))
      return false;
  }
  return KeepUnexpired(request.lake.pool(), memory.survivors, patience) == memory.survivors;
}

void Publisher::Store(const Serving& serving, std::vector<ServedSnapshot>& snapshots,
                      Publication& made) {
  Manifests& manifests = memory_->manifests;
  std::vector<WantedChunk> wanted;
  std::unordered_set<const iceberg::Chunk*> seen;
  for (const ServedSnapshot& served : snapshots) {
    std::ranges::copy_if(served.chunks, std::back_inserter(wanted),
                         [&](const WantedChunk& one) { return seen.insert(one.chunk).second; });
  }
  manifests.Provide(serving, wanted);
  if (!snapshots.empty()) CheckCurrent(manifests, snapshots.back(), serving.spec, made);
  const auto is_refused = [&](const WantedChunk& one) {
    return !one.chunk->is_of_removed && !manifests.Of(*one.chunk).refusal.empty();
  };
  if (std::ranges::any_of(wanted, is_refused)) {
    std::erase_if(snapshots, [&](const ServedSnapshot& served) {
      return std::ranges::any_of(served.chunks, is_refused);
    });
  }
  const auto name_of = [](const ServedSnapshot& served) {
    return std::string(FileNameOf(served.snapshot.manifest_list));
  };
  std::set<std::string> lists;
  std::vector<const ServedSnapshot*> unknown;
  for (const ServedSnapshot& served : snapshots) {
    if (!memory_->lists.contains(*lists.insert(name_of(served)).first)) unknown.push_back(&served);
  }
  ForEachWaiting(serving, unknown.size(), [&](size_t place) {
    const ServedSnapshot& served = *unknown[place];
    if (serving.derived.Has(name_of(served))) return;
    std::vector<const iceberg::ManifestFile*> files;
    for (const WantedChunk& one : std::views::reverse(served.chunks)) {
      for (const auto& file : manifests.Of(*one.chunk).manifests) files.push_back(&file);
    }
    serving.derived.Write(name_of(served), iceberg::WriteManifestList(served.snapshot, files));
  });
  memory_->lists = std::move(lists);
}

void Publisher::Build(const Request& request, const SnapshotTags& tags) {
  Memory& memory = *memory_;
  const Table& table = *request.table;
  Publication made{request.table, request.folders};
  const iceberg::PartitionSpec spec = iceberg::SpecOf(table);
  const iceberg::Shapes shapes =
      LoadServedShapes(request.lake, table, spec, request.through.id, PatienceOf(request.context));
  iceberg::Locations locations = request.folders.locations();
  if (request.is_export) locations.data.clear();
  Table loosened = table;
  for (size_t place = 0; Column& column : loosened.columns)
    column.nullable = shapes.present().columns.at(place++).nullable;
  made.metadata = iceberg::DescribeTable(loosened, locations, shapes.present().served.id);
  made.is_wholly_partitioned = iceberg::IsWholeSpec(spec, table);

  const auto of_tags = std::views::values(tags);
  const std::set<SnapshotId> tagged(of_tags.begin(), of_tags.end());
  const Sources::Request reading{request.context,   request.lake, request.table, request.through,
                                 request.snapshots, tagged,       shapes,        spec};
  memory.sources.Update(reading);
  made.file_count = memory.sources.all().size();
  made.through = request.through.id;

  const DerivedFolder derived(request.context, request.lake.environment(), request.folders.served);
  Serving serving{request.context,
                  request.lake,
                  request.table,
                  request.folders.table,
                  derived,
                  memory.sources.all(),
                  shapes,
                  spec,
                  NamesOfMappings(memory.sources.mappings(), table)};
  if (!serving.names.empty()) {
    const std::string text = iceberg::TextOfNames(serving.names);
    made.metadata.properties[iceberg::kNameMappingProperty] = text;
    serving.names_key = formats::Digest().Add(text).Short();
  }
  serving.check = request.check;
  serving.id_of = [&ids = memory.client_ids](SnapshotId snapshot) {
    const auto found = ids.find(snapshot);
    return found == ids.end() ? snapshot.value : found->second;
  };
  ServedHistory history(reading, memory.sources.parts(), tags, memory.client_ids);
  history.Plan(serving);
  std::vector<ServedSnapshot>& snapshots = history.snapshots();
  if (!request.dry_run) Store(serving, snapshots, made);
  AddHistory(shapes, snapshots, made.metadata);
  made.text = iceberg::TextOfMetadata(made.metadata);
  if (!request.is_export) {
    const std::string name =
        std::format("{:05}-{}.metadata.json", snapshots.empty() ? 0 : snapshots.back().point.value,
                    formats::Digest().Add(made.text).Hex());
    made.file = derived.LocationOf(name);
    // Cleanup takes the newest for the present one, and a table may return to an earlier state.
    if (!request.dry_run && (!memory.last || memory.last->file != made.file))
      derived.WriteAnew(name, made.text);
  }
  memory.survivors.clear();
  for (const ServedSnapshot& served : snapshots) memory.survivors.insert(served.survivor);
  if (!memory.last) memory.probed_at = request.lake.environment().Now();
  memory.tags = tags;
  memory.last = std::make_shared<const Publication>(std::move(made));
}

std::shared_ptr<const Publication> Publisher::Publish(Request request) {
  if (request.lake.encrypted()) {
    Fail(ErrorKind::kUnsupported,
         "The lake is encrypted, and Iceberg's clients have no way to its keys. Read it over "
         "Flight SQL");
  }
  std::unique_lock lock(mutex_, std::defer_lock);
  while (!lock.try_lock_for(Wait::kSlice)) request.check();
  if (memory_->last && request.through.id < memory_->checked.id) {
    request.through = memory_->checked;
    request.table = memory_->last->table;
  }
  if (memory_->last && HasLostFiles(request)) memory_ = std::make_unique<Memory>();
  const SnapshotTags tags = LoadServedTags(request);
  while (!IsCurrent(request, tags)) {
    const bool is_from_memory = memory_->last != nullptr;
    try {
      Build(request, tags);
      break;
    } catch (const std::exception&) {
      // What it remembers may name files that expiry has removed.
      memory_ = std::make_unique<Memory>();
      if (!is_from_memory) throw;
      request.check();
    }
  }
  memory_->checked = request.through;
  if (!request.with_sources) return memory_->last;
  auto whole = std::make_shared<Publication>(*memory_->last);
  whole->sources = memory_->sources.all();
  return whole;
}

}  // namespace lochan::engine
