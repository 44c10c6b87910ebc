#include "engine/iceberg/serve/manifests.h"

#include <ranges>

#include "engine/errors.h"
#include "engine/files/whole_files.h"
#include "engine/parallel.h"
#include "engine/settings.h"

namespace lochan::engine {
namespace {

// In the header of a chunk's first manifest, which is written last.
constexpr const char* kHasSecondKey = "lochan.has-second";

std::string ManifestName(const iceberg::Chunk& chunk, bool is_second) {
  return chunk.name + (is_second ? "-m1.avro" : "-m0.avro");
}

iceberg::ManifestLayout LayoutOf(const Serving& serving, const WantedChunk& wanted,
                                 const iceberg::Manifest& manifest) {
  static const iceberg::PartitionSpec kUnpartitioned;
  return {serving.shapes.At(wanted.chunk->changed_at).served,
          manifest.entries.at(0).spec_id == 0 ? kUnpartitioned : serving.spec, wanted.has_deletes};
}

void NoteManifest(const Serving& serving, const WantedChunk& wanted, const std::string& name,
                  const iceberg::Manifest& manifest, size_t bytes, MadeChunk& made) {
  iceberg::ManifestFile& file = made.manifests.emplace_back(
      iceberg::SummarizeManifest(LayoutOf(serving, wanted, manifest), manifest));
  file.path = serving.derived.LocationOf(name);
  file.size_bytes = bytes;
  file.sequence = wanted.chunk->changed_at.value;
  file.snapshot_id = serving.id_of(wanted.chunk->changed_at);
  made.names.push_back(name);
  for (const iceberg::ManifestEntry& entry : manifest.entries) {
    const std::string_view own = FileNameOf(entry.path);
    if (SourceKeyIn(own) && !wanted.chunk->is_of_removed) made.names.emplace_back(own);
  }
}

// What an earlier run has left. A damaged manifest is kCorrupt.
std::optional<MadeChunk> FindInStorage(const Serving& serving, const WantedChunk& wanted) {
  MadeChunk made;
  for (const bool is_second : {false, true}) {
    const std::string name = ManifestName(*wanted.chunk, is_second);
    const auto bytes = serving.derived.Read(name);
    if (!bytes) return std::nullopt;
    iceberg::Manifest manifest;
    try {
      manifest = iceberg::ReadManifest(*bytes, {});
      if (manifest.entries.empty()) throw Error(ErrorKind::kInvalid, "it is cut short");
    } catch (const Error& error) {
      Fail(ErrorKind::kCorrupt, "\"{}\" is damaged: {}. Delete its folder, which is only a cache",
           serving.derived.LocationOf(name), error.what());
    }
    NoteManifest(serving, wanted, name, manifest, bytes->size(), made);
    if (!manifest.header.contains(kHasSecondKey)) break;
  }
  const auto is_there = [&](const std::string& name) { return serving.derived.Has(name); };
  return std::ranges::all_of(made.names, is_there) ? std::optional(std::move(made)) : std::nullopt;
}

// The entries that some chunks need of one source in one era.
struct NeededEntries {
  std::vector<const iceberg::Item*> delete_items;
  iceberg::ManifestEntry data;
  std::vector<iceberg::ManifestEntry> deletes;
  std::string refusal;
};
using Needs = std::map<std::pair<size_t, SnapshotId>, NeededEntries>;

Needs NeedsOf(const Serving& serving, std::span<const WantedChunk> wanted) {
  Needs needs;
  for (const auto& [chunk, has_deletes] : wanted) {
    const SnapshotId era = serving.shapes.At(chunk->changed_at).era;
    for (const iceberg::Item& item : chunk->among) {
      if (!chunk->Holds(item)) continue;
      auto& items = needs[{item.owner, era}].delete_items;
      if (has_deletes && std::ranges::count(items, &item) == 0) items.push_back(&item);
    }
  }
  return needs;
}

std::map<FileId, RecordedFacts> FactsFor(const Serving& serving, const Needs& needs) {
  std::set<FileId> files;
  for (const auto& [key, entries] : needs) {
    const Source& source = *serving.sources[key.first];
    if (!source.inlined) files.insert(source.file.data.id);
  }
  std::set<FieldId> leaves;
  for (const iceberg::Shape& shape : serving.shapes.all()) {
    ForEachField(shape.columns, [&](const Column& field, const Column*) {
      if (!field.type.IsNested()) leaves.insert(field.id);
    });
  }
  return LoadFileFacts(serving.lake.pool(), serving.table->id, files, leaves,
                       PatienceOf(serving.context));
}

MadeChunk WriteChunk(const Serving& serving, const WantedChunk& wanted, const Needs& needs) {
  using enum iceberg::ManifestEntry::Status;
  const iceberg::Chunk& chunk = *wanted.chunk;
  const SnapshotId era = serving.shapes.At(chunk.changed_at).era;
  std::map<int64_t, iceberg::Manifest> by_spec;
  for (const iceberg::Item& item : chunk.among) {
    if (!chunk.Holds(item)) continue;
    const NeededEntries& own = needs.at({item.owner, era});
    if (!own.refusal.empty()) return {.refusal = own.refusal};
    const size_t place = std::ranges::find(own.delete_items, &item) - own.delete_items.begin();
    iceberg::ManifestEntry& entry = by_spec[own.data.spec_id].entries.emplace_back(
        wanted.has_deletes ? own.deletes.at(place) : own.data);
    entry.status = chunk.Adds(item) ? kAdded : kExisting;
    if (chunk.is_of_removed) entry.status = kDeleted;
    entry.snapshot_id =
        entry.status == kExisting ? item.begin.value : serving.id_of(chunk.changed_at);
  }
  if (by_spec.size() > 1) by_spec.begin()->second.header[kHasSecondKey] = "true";
  MadeChunk made;
  std::vector<std::pair<std::string, std::string>> files;
  for (const auto& [spec, manifest] : by_spec) {
    const auto& [name, bytes] =
        files.emplace_back(ManifestName(chunk, !files.empty()),
                           iceberg::WriteManifest(LayoutOf(serving, wanted, manifest), manifest));
    NoteManifest(serving, wanted, name, manifest, bytes.size(), made);
  }
  for (const auto& [name, bytes] : std::views::reverse(files)) serving.derived.Write(name, bytes);
  return made;
}

}  // namespace

void ForEachWaiting(const Serving& serving, size_t count, const std::function<void(size_t)>& work) {
  constexpr size_t kLeastThreads = 8;
  ForEachOnOwnThreads(
      std::max(ThreadsForFiles(serving.context, serving.table_folder), kLeastThreads), count,
      [&](size_t place) {
        serving.check();
        work(place);
      });
}

void Manifests::Make(const Serving& serving, std::span<const WantedChunk> wanted) {
  Needs needs = NeedsOf(serving, wanted);
  const auto facts = FactsFor(serving, needs);
  std::vector<Needs::value_type*> list;
  for (auto& need : needs) list.push_back(&need);
  ForEachOnOwnThreads(
      ThreadsForFiles(serving.context, serving.table_folder), list.size(), [&](size_t place) {
        static const RecordedFacts kNone;
        serving.check();
        auto& [key, own] = *list[place];
        const Source& source = *serving.sources[key.first];
        const auto known = source.inlined ? facts.end() : facts.find(source.file.data.id);
        try {
          const SourceEntries entries(serving, source, key.second,
                                      known == facts.end() ? kNone : known->second, forms_);
          own.data = entries.data();
          own.deletes = entries.Deletes(own.delete_items);
        } catch (const Exception& error) {
          if (!HasKind(ErrorData(error), ErrorKind::kUnsupported)) throw;
          own.refusal = MessageOf(error);
        }
      });
  std::vector<MadeChunk> made(wanted.size());
  ForEachWaiting(serving, wanted.size(),
                 [&](size_t place) { made[place] = WriteChunk(serving, wanted[place], needs); });
  for (size_t place = 0; place < wanted.size(); ++place)
    made_[wanted[place].chunk->name] = std::move(made[place]);
}

void Manifests::Provide(const Serving& serving, const std::vector<WantedChunk>& wanted) {
  std::set<std::string_view> names;
  std::vector<WantedChunk> unknown;
  for (const WantedChunk& one : wanted) {
    if (names.insert(one.chunk->name).second && !made_.contains(one.chunk->name))
      unknown.push_back(one);
  }
  std::erase_if(made_, [&](const auto& entry) { return !names.contains(entry.first); });
  std::vector<std::optional<MadeChunk>> found(unknown.size());
  ForEachWaiting(serving, unknown.size(),
                 [&](size_t place) { found[place] = FindInStorage(serving, unknown[place]); });
  // It bounds the statistics that are in memory.
  constexpr int64_t kFilesAtOnce = 8192;
  std::vector<WantedChunk> some;
  int64_t files = 0;
  for (size_t place = 0; place < unknown.size(); ++place) {
    if (auto& made = found[place]) {
      made_[unknown[place].chunk->name] = *std::move(made);
    } else {
      files += some.emplace_back(unknown[place]).chunk->files;
    }
    if (files < kFilesAtOnce && (some.empty() || place + 1 < unknown.size())) continue;
    Make(serving, std::exchange(some, {}));
    files = 0;
  }
}

std::vector<std::string> Manifests::AllNames() const {
  std::set<std::string> names;
  for (const auto& [name, made] : made_) names.insert(made.names.begin(), made.names.end());
  return {names.begin(), names.end()};
}

}  // namespace lochan::engine
