#include "engine/outside/outside_table.h"

#include "engine/errors.h"
#include "engine/files/whole_files.h"
#include "engine/outside/stored_columns.h"
#include "engine/scan/deleted_rows.h"
#include "engine/scan/field_ids.h"

namespace lochan::engine {

OutsideTable::OutsideTable(Facts facts, FileEntries files)
    : facts_(std::move(facts)), files_(std::move(files)) {
  Table table{.folder = facts_.location, .columns = facts_.schema.columns};
  table.name = facts_.location;
  table_ = std::make_shared<const Table>(std::move(table));
}

const std::vector<ValueRange>& OutsideTable::Ranges(ClientContext& context, FieldId leaf) const {
  const std::scoped_lock lock(mutex_);
  if (!ranges_.contains(leaf))
    ranges_[leaf] = ReadRanges(context, *FindField(table_->columns, leaf));
  return ranges_[leaf];
}

FileEntries OutsideTable::Prune(ClientContext& context, const Predicate& predicate) const {
  std::map<FieldId, const std::vector<ValueRange>*> ranges;
  for (const FieldId field : predicate.Fields()) ranges[field] = &Ranges(context, field);
  FileEntries kept;
  std::ranges::copy_if(files_, std::back_inserter(kept), [&](const auto& file) {
    return MayMatch(predicate,
                    [&](FieldId field) { return &(*ranges.at(field))[file->data.id.value]; });
  });
  return kept;
}

shared_ptr<ParquetReader> OutsideTable::OpenAsStored(ClientContext& context,
                                                     const FileEntry& file) const {
  const std::string& path = file.data.path.text;
  OpenFileInfo info = UnchangingFile(path, file.data.size_bytes);
  if (!IsLocalPath(path)) {
    // Another table may have been in its place, with files of the same names.
    auto& known = info.extended_info->options;
    known["last_modified"] =
        Value::TIMESTAMP(timestamp_t(ModifiedAt(file).time_since_epoch().count()));
    known["validate_external_file_cache"] = Value::BOOLEAN(true);
  }
  ParquetOptions options;
  options.can_have_nan = true;
  shared_ptr<ParquetReader> reader;
  try {
    reader = make_shared_ptr<ParquetReader>(context, info, options);
  } catch (const std::exception& error) {
    const ErrorData data(error);
    const ExceptionType type = data.Type();
    if (type == ExceptionType::INTERRUPT || type == ExceptionType::OUT_OF_MEMORY ||
        type == ExceptionType::PERMISSION || type == ExceptionType::MISSING_EXTENSION)
      throw;
    const auto status = data.ExtraInfo().find("status_code");
    if (status != data.ExtraInfo().end() ? status->second == "404" : !OpenIfThere(context, path)) {
      Fail(ErrorKind::kNotFound,
           "\"{}\" is missing, and version {} of the {} table needs it. It may have been {}", path,
           facts_.version, facts_.format, facts_.format == "Delta" ? "vacuumed" : "expired");
    }
    Fail(type == ExceptionType::HTTP || type == ExceptionType::IO ? ErrorKind::kUnavailable
                                                                  : ErrorKind::kCorrupt,
         "Cannot read the {} table's file \"{}\": {}", facts_.format, path, MessageOf(data));
  }
  if (file.data.record_count >= 0 &&
      std::cmp_not_equal(reader->NumRows(), file.data.record_count)) {
    Fail(ErrorKind::kCorrupt, "\"{}\" has {} rows, and the {} table says {}", path,
         reader->NumRows(), facts_.format, file.data.record_count);
  }
  return reader;
}

shared_ptr<ParquetReader> OutsideTable::Open(ClientContext& context, const FileEntry& file) const {
  auto reader = OpenAsStored(context, file);
  DataFile mapped;
  mapped.record_count = static_cast<int64_t>(reader->NumRows());
  mapped.mapping =
      std::make_shared<NameMapping>(MatchStoredColumns(facts_.schema, *reader).mapping);
  ProvideFieldIds(*table_, mapped, *reader);
  if (file.delete_file)
    reader->deletion_filter = FilterOfRows(DeletedRows(context, file, mapped.record_count), mapped);
  return reader;
}

}  // namespace lochan::engine
