#include "engine/delta/export_log.h"

#include "core/documentation.h"
#include "engine/delta/delta_log.h"
#include "engine/delta/export_files.h"
#include "engine/errors.h"
#include "engine/files/create_once.h"
#include "engine/parallel.h"
#include "formats/delta/commit_text.h"
#include "formats/delta/schema.h"
#include "formats/delta/stats.h"

namespace lochan::engine {
namespace {

namespace delta = formats::delta;

using Settings = std::map<std::string, std::string>;

// Not by the table's UUID, since a table that is replaced each night should keep its export.
Settings SettingsOfExport(LakeTransaction& transaction, const std::string& name) {
  const auto main = transaction.definitions()->FindSchema(DEFAULT_SCHEMA);
  return {{"lochan.lake", main ? main->uuid : ""}, {"lochan.table", name}};
}

// Each side's cleanup takes the files in its folder that it does not know.
void RefuseOverlap(LakeTransaction& transaction, const std::string& location) {
  const std::string data =
      LocateFolder(*transaction.client().db, transaction.catalog().lake().data_path());
  if (!location.starts_with(data) && !data.starts_with(location)) return;
  Fail(ErrorKind::kInvalid, "\"{}\" overlaps the lake's data path. Export to another folder",
       location);
}

// Another writer's rows would be removed by the next version.
void RequireOwnExport(const delta::State& state, const Settings& settings) {
  const auto is_ours = [&](const auto& file) {
    return !file->origin.empty() && !file->deletions && FolderOfFile(file->path) == state.location;
  };
  const bool has_our_protocol =
      state.protocol == delta::Protocol() ||
      state.protocol == delta::ProtocolFor({{.type = {TypeId::kTimestamp}}});
  const bool is_of_table = std::ranges::includes(state.metadata.configuration, settings);
  if (is_of_table && has_our_protocol && state.metadata.configuration == settings &&
      state.metadata.partition_columns.empty() && std::ranges::all_of(state.files, is_ours))
    return;
  Fail(ErrorKind::kInvalid, "The Delta table \"{}\" {}. Export to another folder", state.location,
       is_of_table ? "has been changed by another writer"
                   : "is not an export of this lake's table of that name");
}

class DeltaExporter {
 public:
  DeltaExporter(LakeTransaction& transaction, const TableState& state, const std::string& path)
      : context_(transaction.client()),
        state_(state),
        log_(context_, path),
        columns_(delta::InDeltaTypes(state.table->columns)),
        made_(*context_.db, transaction.catalog().lake().environment()),
        destination_{context_, made_, log_.location(),
                     transaction.DestinationOf(*state.table, context_).options} {
    RefuseOverlap(transaction, log_.location());
    destination_.options.encrypted = false;
    if (log_.exists()) before_ = log_.Load(log_.latest());
  }
  DeltaExporter(const DeltaExporter&) = delete;
  DeltaExporter& operator=(const DeltaExporter&) = delete;
  ~DeltaExporter() { made_.DiscardRest(); }

  DeltaExport Run(const Settings& settings) {
    if (before_) RequireOwnExport(before_->state(), settings);
    PlanDefinition(settings);
    PlanFiles();
    done_.version = before_ ? before_->facts().version : -1;
    if (actions_.metadata || !actions_.added.empty() || !actions_.removed.empty()) Commit();
    return done_;
  }

 private:
  void PlanDefinition(const Settings& settings) {
    const delta::Metadata metadata{
        .id = before_ ? before_->facts().identity : NewUuid(made_.environment()),
        .description = DocumentationOf(state_.table->tags).description.value_or(""),
        .schema = delta::SchemaToJson(columns_),
        .configuration = settings};
    if (!before_ || metadata != before_->state().metadata) actions_.metadata = metadata;
    const delta::Protocol protocol = delta::ProtocolFor(columns_);
    if (!before_ || protocol.reader_version > before_->state().protocol.reader_version)
      actions_.protocol = protocol;
  }

  void PlanFiles() {
    std::vector<ExportPart> parts = CutIntoParts(context_, state_);
    std::unordered_set<std::string> wanted;
    for (const ExportPart& part : parts) wanted.insert(part.origin);
    std::unordered_set<std::string> present;
    for (size_t place = 0; before_ && place < before_->state().files.size(); ++place) {
      const delta::LogicalFile& file = *before_->state().files[place];
      present.insert(file.origin);
      if (wanted.contains(file.origin)) {
        done_.rows += file.record_count.value_or(0);
      } else {
        actions_.removed.push_back(file);
      }
    }
    done_.files_removed = std::ssize(actions_.removed);
    std::erase_if(parts, [&](const ExportPart& part) { return present.contains(part.origin); });
    std::vector<ExportedPart> exported(parts.size());
    ForEachInParallel(context_, "Exporting files", parts.size(), [&](size_t place) {
      exported[place] = ExportPartTo(destination_, columns_, parts[place].state);
    });
    for (size_t place = 0; place < parts.size(); ++place) {
      for (const NewFile& file : exported[place].files) {
        ++(exported[place].is_link ? done_.files_linked : done_.files_written);
        done_.rows += file.data.record_count;
        actions_.added.push_back(std::make_shared<const delta::LogicalFile>(delta::LogicalFile{
            .path = file.data.path.Under(log_.location()),
            .size_bytes = file.data.size_bytes,
            .stats = delta::StatsToJson(columns_, file.stats, file.data.record_count),
            .origin = parts[place].origin}));
      }
    }
  }

  void Commit() {
    const std::string text =
        delta::CommitText(actions_, log_.location(), made_.environment().Now());
    // If the outcome is unknown, the log may name them.
    for (const auto& file : actions_.added) made_.Keep(file->path);
    const std::string name = delta::CommitName(++done_.version);
    if (CreateOnce(context_, log_.location() + delta::kLogFolder + name, text)) return;
    for (const auto& file : actions_.added) made_.Discard(file->path);
    Fail(ErrorKind::kConflict,
         "Another writer has made version {} of the Delta table \"{}\". Run the export again",
         done_.version, log_.location());
  }

  ClientContext& context_;
  const TableState& state_;
  DeltaLog log_;
  Columns columns_;
  NewFiles made_;
  Destination destination_;
  std::shared_ptr<const DeltaTable> before_;
  delta::Actions actions_{.operation = "WRITE"};
  DeltaExport done_;
};

}  // namespace

DeltaExport ExportAsDelta(LakeTransaction& transaction, const std::string& name,
                          const TableState& state, const std::string& path) {
  return DeltaExporter(transaction, state, path).Run(SettingsOfExport(transaction, name));
}

}  // namespace lochan::engine
