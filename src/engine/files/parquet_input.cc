#include "engine/files/parquet_input.h"

#include "duckdb/storage/external_file_cache.hpp"
#include "engine/errors.h"
#include "engine/files/whole_files.h"

namespace lochan::engine {
namespace {

[[noreturn]] void FailDamaged(const std::string& path, std::string_view why) {
  Fail(ErrorKind::kCorrupt, "The lake's file \"{}\" is damaged: {}. Restore it from a backup", path,
       why);
}

// Errors that say nothing about the file pass as they are.
void RethrowUnlessAboutFile(const std::exception& error) {
  switch (ErrorData(error).Type()) {
    case ExceptionType::INTERRUPT:
    case ExceptionType::OUT_OF_MEMORY:
    case ExceptionType::PERMISSION:
    case ExceptionType::MISSING_EXTENSION:
    case ExceptionType::AUTOLOAD:
    case ExceptionType::INVALID_CONFIGURATION:
    case ExceptionType::NOT_IMPLEMENTED:
      throw;
    default:
      break;
  }
}

// What a store says of a file that it would not give tells nothing of the file's contents.
void FailIfStoreRefused(const std::string& path, const std::exception& error) {
  const ErrorData data(error);
  if (IsLocalPath(path) || (data.Type() != ExceptionType::HTTP && data.Type() != ExceptionType::IO))
    return;
  Fail(ErrorKind::kUnavailable,
       "Cannot read the lake's file \"{}\": {}. Check the store, the secret for it, and that the "
       "file is there",
       path, MessageOf(data));
}

[[noreturn]] void ExplainFailureToOpen(ClientContext& context, const std::string& path,
                                       const StoredFile& file, const std::string& message) {
  unique_ptr<FileHandle> handle;
  try {
    handle = FileSystem::GetFileSystem(context).OpenFile(
        path, FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS);
  } catch (const Exception& error) {
    Fail(ErrorKind::kUnavailable, "Cannot open the lake's file \"{}\": {}. Restore access to it",
         path, MessageOf(error));
  }
  if (!handle) {
    Fail(ErrorKind::kCorrupt,
         "Cannot open file \"{}\": it is missing. Restore it from a backup, or attach with "
         "DATA_PATH "
         "and OVERRIDE_DATA_PATH if the lake's files have moved",
         path);
  }
  const auto size = static_cast<int64_t>(handle->GetFileSize());
  FailDamaged(path, size < file.size_bytes
                        ? std::format("it was cut to {} of its {} bytes", size, file.size_bytes)
                        : message);
}

// But for those that are empty.
std::vector<idx_t> GroupsStartingIn(const ParquetReader& reader, int64_t first, int64_t end) {
  std::vector<idx_t> groups;
  int64_t start = 0;
  const auto& all = reader.GetFileMetadata()->row_groups;
  for (idx_t group = 0; group < all.size() && start < end; start += all[group++].num_rows) {
    if (start >= first && all[group].num_rows > 0) groups.push_back(group);
  }
  return groups;
}

// False at the end.
bool ScanOnce(ClientContext& context, ParquetReader& reader, ParquetReaderScanState& state,
              DataChunk& chunk) {
  try {
    return reader.Scan(context, state, chunk).GetResultType() != AsyncResultType::FINISHED;
  } catch (const std::exception& error) {
    RethrowUnlessAboutFile(error);
    FailIfStoreRefused(reader.GetFileName(), error);
    FailDamaged(reader.GetFileName(), MessageOf(error));
  }
}

}  // namespace

shared_ptr<ParquetReader> OpenParquetUncounted(ClientContext& context, const Table& table,
                                               const StoredFile& file) {
  OpenFileInfo info = UnchangingFile(file.path.Under(table.folder), file.size_bytes);
  if (!StringUtil::CIEquals(file.format, "parquet")) {
    Fail(ErrorKind::kUnsupported, "\"{}\" is in the format {}, which Lochan cannot read", info.path,
         file.format);
  }
  auto& known = info.extended_info->options;
  if (file.footer_bytes > 0) known["footer_size"] = Value::UBIGINT(file.footer_bytes.value_or(0));
  if (file.encryption_key)
    known["encryption_key"] = Value::BLOB_RAW(Blob::FromBase64(string_t(*file.encryption_key)));
  ParquetOptions options;
  options.can_have_nan = true;
  shared_ptr<ParquetReader> reader;
  try {
    reader = make_shared_ptr<ParquetReader>(context, info, options);
  } catch (const std::exception& error) {
    RethrowUnlessAboutFile(error);
    FailIfStoreRefused(info.path, error);
    ExplainFailureToOpen(context, info.path, file, MessageOf(error));
  }
  return reader;
}

shared_ptr<ParquetReader> OpenParquet(ClientContext& context, const Table& table,
                                      const StoredFile& file) {
  auto reader = OpenParquetUncounted(context, table, file);
  if (std::cmp_not_equal(reader->NumRows(), file.record_count)) {
    FailDamaged(reader->GetFileName(), std::format("it has {} rows, and the catalog says {}",
                                                   reader->NumRows(), file.record_count));
  }
  return reader;
}

void DropFromCache(ClientContext& context, const std::string& path, idx_t first_byte,
                   idx_t end_byte) {
  auto& file = duckdb::ExternalFileCache::Get(context).GetOrCreateCachedFile(path);
  const auto lock = file.lock.GetExclusiveLock();
  std::erase_if(file.Ranges(lock), [&](const auto& range) {
    return first_byte <= range.first && range.first < end_byte;
  });
}

std::optional<idx_t> FindColumn(const ParquetReader& reader, FieldId field) {
  for (idx_t i = 0; i < reader.columns.size(); ++i) {
    const Value& id = reader.columns[i].identifier;
    if (!id.IsNull() && id.GetValue<int64_t>() == field.value) return i;
  }
  return std::nullopt;
}

idx_t SelectColumn(ParquetReader& reader, ColumnIndex column) {
  reader.column_ids.emplace_back(column.GetPrimaryIndex());
  reader.column_indexes.push_back(std::move(column));
  return reader.column_indexes.size() - 1;
}

std::vector<int64_t> RowsOfGroups(const ParquetReader& reader) {
  std::vector<int64_t> rows;
  for (const auto& group : reader.GetFileMetadata()->row_groups) {
    if (group.num_rows > 0) rows.push_back(group.num_rows);
  }
  return rows;
}

ReadAhead::ReadAhead(ClientContext& context, ParquetReader& reader, int64_t first, int64_t end)
    : context_(context), path_(reader.GetFileName()) {
  // A request takes about as long as this many bytes, so they may as well be the other columns'.
  constexpr int64_t kBytesForRequest = int64_t{1} << 20U;
  constexpr int64_t kMostBytes = int64_t{32} << 20U;
  const std::vector<idx_t> groups = GroupsStartingIn(reader, first, end);
  for (const idx_t group : groups) {
    for (const auto& column : reader.GetFileMetadata()->row_groups[group].columns) {
      const auto& chunk = column.meta_data;
      const int64_t start =
          chunk.dictionary_page_offset > 0 ? chunk.dictionary_page_offset : chunk.data_page_offset;
      first_byte_ = std::min(first_byte_, start);
      end_byte_ = std::max(end_byte_, std::clamp<int64_t>(start, 0, INT64_MAX / 2) +
                                          std::min(chunk.total_compressed_size, INT64_MAX / 2));
    }
  }
  CachingFileHandle& file = reader.GetHandle();
  if (groups.size() < 2 || IsLocalPath(path_) || first_byte_ < 0 || end_byte_ <= first_byte_ ||
      end_byte_ - first_byte_ > std::min(kMostBytes, kBytesForRequest * std::ssize(groups)) ||
      std::cmp_greater(end_byte_, file.GetFileSize()) ||
      !duckdb::ExternalFileCache::Get(context).IsEnabled())
    return;
  data_ptr_t unused = nullptr;
  pinned_ = file.Read(unused, end_byte_ - first_byte_, first_byte_);
}

ReadAhead::~ReadAhead() { DropFromCache(context_, path_, first_byte_, end_byte_); }

ParquetRows::ParquetRows(ClientContext& context, ParquetReader& reader, int64_t first, int64_t end)
    : context_(context), reader_(reader), groups_(GroupsStartingIn(reader, first, end)) {}

bool ParquetRows::Next(DataChunk& chunk) {
  while (is_within_group_ || groups_begun_ < groups_.size()) {
    // Never several at once: the reader would skip in one what it had put off skipping in the last.
    if (!is_within_group_) reader_.InitializeScan(context_, state_, {groups_[groups_begun_++]});
    is_within_group_ = ScanOnce(context_, reader_, state_, chunk);
    if (is_within_group_ && chunk.size() > 0) return true;
    if (context_.interrupted) throw InterruptException();
  }
  return false;
}

}  // namespace lochan::engine
