#include "engine/transfer/import.h"

#include "core/text.h"
#include "engine/ddl/edits.h"
#include "engine/errors.h"
#include "engine/lineage/recording.h"
#include "engine/steward/file_stats.h"
#include "engine/transfer/import_file.h"
#include "engine/transfer/import_plan.h"
#include "engine/transfer/import_query.h"
#include "engine/transfer/source_file.h"
#include "engine/transfer/upsert.h"

namespace lochan::engine {
namespace {

// Files that follow each other and have the same columns.
struct FileRun {
  std::vector<std::string> columns;
  std::vector<std::string> selects;

  std::string Rows() const { return std::format("({})", Join(selects, ") UNION ALL (")); }
};

class Importer {
 public:
  Importer(LakeTransaction& transaction, const ImportRequest& request, const ImportSources& files)
      : transaction_(transaction),
        request_(request),
        files_(files),
        sql_(transaction.client(), InnerSql::Lakes::kInCallersTransaction),
        name_(SqlName(transaction, request.schema, request.table)) {
    StopTracing(sql_.context());
    if (request.query) sql_.ShareTemporaryTables();
    sql_.parameters() = request.parameters;
    sql_.SetActivity(request.dry_run ? "Reading" : "Importing");
  }

  ImportOutcome Run() {
    AddSchema(transaction_, request_.schema, OnCreateConflict::IGNORE_ON_CONFLICT);
    plan_ = PlanImport(transaction_, sql_, request_, files_, outcome_);
    RefuseIfProblem();
    std::vector<FileRun> runs = FileRuns();
    if (plan_.before &&
        (request_.mode == ImportMode::kOverwrite || request_.mode == ImportMode::kReplace))
      outcome_.rows_deleted = MeasureTable(transaction_, transaction_.Read(plan_.before)).rows;
    if (!request_.dry_run) {
      if (files_[0]->MayReadLake() && ChangesTableFirst())
        runs[0].selects = {"FROM " + sql_.Stage(runs[0].Rows())};
      PrepareTable();
    }
    request_.mode == ImportMode::kUpsert ? RunUpsert(runs) : Append(runs);

    for (size_t i = 0; i < files_.size(); ++i) {
      std::ranges::move(files_[i]->Notes(), std::back_inserter(outcome_.notes));
      if (!plan_.is_new && outcome_.rows_inserted + outcome_.rows_updated == 0) continue;
      std::vector<LineageRecord> records = files_[i]->Lineage(plan_.edges[i]);
      // To lineage, a table and the one that replaces it are the same.
      std::erase_if(records, [&](const LineageRecord& record) {
        return plan_.before && record.source.id == plan_.before->id;
      });
      RecordLineage(transaction_, plan_.table, std::move(records));
    }
    return std::move(outcome_);
  }

 private:
  void RefuseIfProblem() const {
    if (!request_.dry_run && !outcome_.problems.empty())
      Fail(ErrorKind::kInvalid, "{}", outcome_.problems[0]);
  }

  std::vector<FileRun> FileRuns() {
    constexpr size_t kMostFilesInRun = 256;
    std::vector<FileRun> runs;
    for (size_t i = 0; i < files_.size(); ++i) {
      std::vector<std::string> columns;
      std::ranges::transform(plan_.targets[i], std::back_inserter(columns),
                             &ImportSource::Target::name);
      if (columns.empty()) continue;
      const bool is_upsert = request_.mode == ImportMode::kUpsert;
      if (!runs.empty() && runs.back().columns != columns && is_upsert)
        Fail(ErrorKind::kInvalid,
             "{}: it has other columns than the files before it; upsert it by itself",
             files_[i]->name());
      if (runs.empty() || runs.back().columns != columns ||
          (runs.back().selects.size() == kMostFilesInRun && !is_upsert))
        runs.push_back({std::move(columns)});
      runs.back().selects.push_back(files_[i]->Select(sql_, plan_.targets[i]));
    }
    return runs;
  }

  bool ChangesTableFirst() const {
    return plan_.before &&
           (request_.mode == ImportMode::kOverwrite || plan_.table != *plan_.before);
  }

  void PrepareTable() {
    if (plan_.is_new) {
      AddTable(transaction_, plan_.table, OnCreateConflict::REPLACE_ON_CONFLICT);
      return;
    }
    if (request_.mode == ImportMode::kOverwrite) DeleteAllRows();
    if (plan_.table != *plan_.before)
      transaction_.Edit([&](Definitions& all) { all.Put(plan_.table); });
  }

  // A DELETE would list each row.
  void DeleteAllRows() {
    const Table& table = *plan_.before;
    if (transaction_.HasChanged(table)) {
      sql_.Run("DELETE FROM " + name_);
      return;
    }
    const TableContents contents = transaction_.Read(plan_.before).contents;
    std::vector<int64_t> ids;
    for (const auto& batch : contents.inlined)
      std::ranges::transform(batch->rows, std::back_inserter(ids), &InlinedRow::row_id);
    RowSet inlined;
    inlined.Add(std::move(ids));
    transaction_.Change(table, [&](TableChanges& changes) {
      changes.restored_below_row_id = 0;
      changes.DeleteInlined(inlined, contents);
      for (const auto& file : contents.files) changes.ended_files.insert(file->data.id);
    });
  }

  void Append(const std::vector<FileRun>& runs) {
    for (const FileRun& run : runs) {
      std::vector<std::string> names;
      names.reserve(run.columns.size());
      for (const std::string& column : run.columns) names.push_back(Quote(column));
      outcome_.rows_read += request_.dry_run
                                ? CountChecked(run.columns, std::format("({})", run.Rows()))
                                : sql_.Count(std::format("INSERT INTO {} ({}) {}", name_,
                                                         Join(names, ", "), run.Rows()));
    }
    outcome_.rows_inserted = outcome_.rows_read;
  }

  // Counts the rows, and notes what NOT NULL would refuse.
  int64_t CountChecked(const std::vector<std::string>& columns, const std::string& rows) {
    const auto counts = sql_.Run("SELECT count(*), count(COLUMNS(*)) FROM " + rows);
    const auto count = [&](idx_t place) { return counts->GetValue(place, 0).GetValue<int64_t>(); };
    NoteRefusedNulls([&](const Column& column) {
      const auto place = std::ranges::find(columns, column.name);
      if (place == columns.end()) return column.default_value ? 0 : count(0);
      return count(0) - count(1 + (place - columns.begin()));
    });
    return count(0);
  }

  void NoteRefusedNulls(const std::function<int64_t(const Column&)>& count_nulls) {
    for (const Column& column : plan_.table.columns) {
      if (const int64_t nulls = column.nullable ? 0 : count_nulls(column)) {
        outcome_.problems.push_back(std::format("Column {} is NOT NULL, but has no value in {}",
                                                Quote(column.name), Counted(nulls, "row")));
      }
    }
  }

  // In a dry run the table may lack some columns, or not be there.
  std::string PresentRows() const {
    std::vector<std::string> values;
    for (const Column& column : plan_.table.columns) {
      const bool is_there = !plan_.is_new && FindField(plan_.before->columns, column.id) != nullptr;
      values.push_back((is_there ? "" : std::format("CAST(NULL AS {}) AS ", TypeText(column))) +
                       Quote(column.name));
    }
    return std::format("SELECT {} {}", Join(values, ", "),
                       plan_.is_new ? "WHERE false" : "FROM " + name_);
  }

  void RunUpsert(const std::vector<FileRun>& runs) {
    if (runs.empty()) return;
    Upsert upsert(sql_, request_, plan_.table, runs[0].columns, runs[0].Rows());
    upsert.Preview(PresentRows(), outcome_);
    RefuseIfProblem();
    if (request_.dry_run) {
      NoteRefusedNulls(
          [&](const Column& column) { return upsert.CountNulls(column, PresentRows(), outcome_); });
    } else if (outcome_.rows_inserted + outcome_.rows_updated > 0) {
      upsert.Merge(name_);
    }
  }

  LakeTransaction& transaction_;
  const ImportRequest& request_;
  const ImportSources& files_;
  InnerSql sql_;
  std::string name_;
  ImportPlan plan_;
  ImportOutcome outcome_;
};

ImportSources OpenSources(LakeTransaction& transaction, const ImportRequest& request) {
  ImportSources sources;
  if (request.query) sources.push_back(OpenImportQuery(transaction, *request.query));
  for (const std::string& pattern : request.files) {
    for (const std::string& path : ExpandPattern(transaction.client(), pattern)) {
      const auto label = request.labels.find(path);
      sources.push_back(
          OpenImportFile(transaction.client(), path,
                         label != request.labels.end() ? label->second : WithoutCredentials(path),
                         request.reading));
    }
  }
  if (sources.empty()) Fail(ErrorKind::kInvalid, "Name at least one file to import");
  return sources;
}

}  // namespace

ImportOutcome Import(LakeTransaction& transaction, const ImportRequest& request) {
  const ImportSources files = OpenSources(transaction, request);
  const PendingCommit saved = transaction.Save();
  while (true) {
    try {
      ImportOutcome outcome = Importer(transaction, request, files).Run();
      if (request.dry_run) transaction.GoBackTo(saved);
      return outcome;
    } catch (const std::exception&) {
      transaction.GoBackTo(saved);
      if (std::ranges::count_if(files, &ImportSource::SurveyIfSurprised) == 0) throw;
    }
  }
}

}  // namespace lochan::engine
