#include "engine/safety/repair.h"

#include "catalog/safety/drop_files.h"
#include "core/text.h"
#include "engine/errors.h"
#include "engine/files/parquet_input.h"
#include "engine/files/whole_files.h"
#include "engine/search/refresh.h"
#include "engine/settings.h"

namespace lochan::engine {
namespace {

std::optional<std::string> FindGoodCopy(ClientContext& context, const std::string& backup,
                                        const RecordedTable& table, const CheckedFile& file) {
  const std::string place = table.portable_folder + Portable(file.stored().path).text;
  for (const char* within : {"data/", ""}) {
    std::string path = AsFolder(backup) + within + place;
    if (!file.CheckAt(context, path, /*deep=*/true)) return path;
  }
  return std::nullopt;
}

std::string DescribeRows(const CheckedFile& file) {
  constexpr size_t kMostColumns = 8;
  const DataFile& data = file.recorded.data;
  std::vector<std::string> facts = {std::format("{} rows", data.record_count)};
  if (data.row_id_start) facts.push_back(std::format("row ids from {}", *data.row_id_start));
  facts.push_back(
      std::format("there since snapshot {}", data.begin_snapshot.value_or(SnapshotId()).value));
  if (data.end_snapshot) facts.back() += std::format(" and before {}", data.end_snapshot->value);
  for (size_t described = 0; const Column& column : file.shape->columns) {
    const auto stats = file.recorded.stats.find(column.id);
    if (stats == file.recorded.stats.end() || !stats->second.min || !stats->second.max) continue;
    facts.push_back(
        std::format("{} from {} to {}", column.name, *stats->second.min, *stats->second.max));
    if (++described == kMostColumns) break;
  }
  return Join(facts, "; ");
}

// Empty if the file may be dropped.
std::string WhyKept(const RepairPlan& plan, const Finding& finding, const CheckedFile& file) {
  if (file.deletes != nullptr)
    return "Without it deleted rows would come back, so it needs a backup";
  if (finding.problem == Problem::kWrongStatistics)
    return "Its rows can be read, so rewrite the table";
  if (!plan.may_drop) return "Give a backup that has it, or have it dropped";
  return "";
}

}  // namespace

void Repair(LakeTransaction& transaction, const RepairPlan& plan, const TakeRemedy& take) {
  ClientContext& context = transaction.client();
  // Or a slip in its name would have rows dropped.
  if (plan.backup &&
      ListLakeFiles(FileSystem::GetFileSystem(context), AsFolder(*plan.backup)).empty())
    Fail(ErrorKind::kNotFound, "There are no files of a backup in \"{}\". Check the path",
         *plan.backup);
  std::map<ObjectId, std::vector<FileId>> lost;
  const auto mend = [&](const Finding& finding, const RecordedTable* table,
                        const CheckedFile* file) {
    if (file == nullptr) return take(Remedy::kLeft, finding, table, file);
    const auto report = [&](Remedy remedy, std::string detail) {
      take(remedy, {finding.problem, std::move(detail)}, table, file);
    };
    const auto copy =
        plan.backup ? FindGoodCopy(context, *plan.backup, *table, *file) : std::nullopt;
    if (copy &&
        (plan.dry_run || CopyWholeFile(context, *copy, file->path(), file->stored().checksum))) {
      DropFromCache(context, file->path());
      // An index may have been made of the damaged bytes.
      RemoveIndexObjects(
          context, transaction.catalog().lake(), table->id, [&](const IndexObject& object) {
            return !plan.dry_run && std::ranges::binary_search(object.files, file->stored().id);
          });
      return report(Remedy::kReplaced, std::format("From \"{}\"", *copy));
    }
    if (lost.contains(table->id) && lost[table->id].back() == file->recorded.data.id)
      return report(Remedy::kDropped, "With its data file");
    if (const std::string why = WhyKept(plan, finding, *file); !why.empty())
      return report(Remedy::kLeft, std::format("{}. {}", finding.detail, why));
    lost[table->id].push_back(file->recorded.data.id);
    report(Remedy::kDropped, "Gone: " + DescribeRows(*file));
  };
  Verify(transaction, {plan.table, /*deep=*/true}, mend);
  if (!plan.dry_run) DropLostFiles(transaction.catalog().lake(), lost, PatienceOf(context));
}

}  // namespace lochan::engine
