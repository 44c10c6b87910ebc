#include "engine/transfer/export.h"

#include <filesystem>

#include "core/text.h"
#include "duckdb/common/type_visitor.hpp"
#include "engine/attach/inner_sql.h"
#include "engine/errors.h"
#include "engine/files/new_files.h"
#include "engine/transfer/json_sql.h"
#include "engine/transfer/user_query.h"
#include "tabular/xlsx_writer.h"

namespace lochan::engine {
namespace {

namespace fs = std::filesystem;

// So that it can stand in brackets.
std::string FormatOfExport(const ExportRequest& request) {
  std::string name = FoldCase(request.format.value_or(WithoutCredentials(request.path)));
  for (const std::string_view packing : {".gz", ".zst"}) {
    if (name.ends_with(packing) && name.find("xlsx") == std::string::npos)
      name.resize(name.size() - packing.size());
  }
  name.erase(0, name.rfind('.') + 1);
  if (name == "ndjson") return "jsonl";
  if (std::ranges::count(std::array{"csv", "tsv", "json", "jsonl", "parquet", "xlsx"}, name) > 0)
    return name;
  Fail(ErrorKind::kInvalid,
       "Name the format, by the file's extension or with --output-format: csv, tsv, json, jsonl, "
       "parquet or xlsx");
}

void RefuseOwnFiles(LakeTransaction& transaction, const std::string& path) {
  const Lake& lake = transaction.catalog().lake();
  DatabaseInstance& database = *transaction.client().db;
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  std::error_code unknown;
  const std::string catalog = lake.backend().Describe();
  if ((lake.backend().IsLocalFile() &&
       fs::equivalent(path, catalog.substr(catalog.find(':') + 1), unknown)) ||
      ((path.ends_with(".parquet") || path.ends_with(".puffin")) &&
       LocateFolder(database, folder.empty() ? "." : folder)
           .starts_with(LocateFolder(database, lake.data_path())))) {
    Fail(ErrorKind::kInvalid, "\"{}\" is among the lake's own files. Export to another place",
         path);
  }
}

// DuckDB would write 128-bit integers to Parquet as doubles.
std::string KeptExact(const std::string& value, const LogicalType& type) {
  const LogicalType exact = TypeVisitor::VisitReplace(type, [](const LogicalType& part) {
    const bool is_huge = part == LogicalType::HUGEINT || part == LogicalType::UHUGEINT;
    return is_huge ? LogicalType::DECIMAL(38, 0) : part;
  });
  return exact == type ? value : std::format("CAST({} AS {})", value, exact.ToString());
}

std::string JsonOfRow(const QueryResult& shape) {
  std::vector<JsonMember> members;
  members.reserve(shape.names.size());
  for (size_t i = 0; i < shape.names.size(); ++i)
    members.push_back({shape.names[i], std::format("#{}", i + 1), shape.types[i]});
  return JsonObjectSql(members);
}

std::string Defused(const std::string& text) {
  return std::format(R"(regexp_replace({}::VARCHAR, '^[=+\-@\t\r]', '''\0'))", text);
}

std::string ColumnsToExport(const QueryResult& shape, const std::string& format,
                            bool for_spreadsheet) {
  if (format.starts_with("json")) return JsonOfRow(shape);
  std::vector<std::string> columns;
  for (size_t i = 0; i < shape.names.size(); ++i) {
    std::string name = shape.names[i];
    std::string value = std::format("#{}", i + 1);
    const LogicalType& type = shape.types[i];
    if (format == "xlsx") {
      value += "::VARCHAR";
    } else if (format == "parquet") {
      value = KeptExact(value, type);
    } else if (for_spreadsheet && format.ends_with("sv")) {
      if (name.find_first_of("=+-@\t\r") == 0) name.insert(0, "'");
      if (!type.IsNumeric()) value = Defused(value);
    }
    columns.push_back(std::format("{} AS {}", value, Quote(name)));
  }
  return Join(columns, ", ");
}

std::string CopyOptionsOf(const std::string& format) {
  // JSON is written as lines of text, since DuckDB's own would round decimals.
  std::string lines = "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\x01'";
  if (format == "json") return lines + ", PREFIX '[', NEW_LINE ',\n ', SUFFIX ']\n'";
  if (format == "jsonl") return lines;
  if (format == "parquet") return "FORMAT parquet";
  return std::format("FORMAT csv, HEADER, DELIMITER '{}'", format == "csv" ? ',' : '\t');
}

int64_t WriteWorkbook(InnerSql& sql, const QueryResult& shape, const std::string& query,
                      const std::string& path) {
  std::vector<tabular::XlsxWriter::Column> columns;
  for (size_t i = 0; const LogicalType& type : shape.types) {
    columns.push_back(
        {shape.names[i++], tabular::XlsxWriter::KindOf(type.ToString(), type.IsNumeric())});
  }
  const auto file =
      FileSystem::GetFileSystem(sql.context())
          .OpenFile(path, FileFlags::FILE_FLAGS_WRITE | FileFlags::FILE_FLAGS_FILE_CREATE_NEW);
  std::vector<std::optional<std::string_view>> values(columns.size());
  tabular::XlsxWriter writer(
      [&](std::string_view bytes) { file->Write(const_cast<char*>(bytes.data()), bytes.size()); },
      std::move(columns));
  int64_t count = 0;
  sql.Stream(query, [&](DataChunk& rows) {
    rows.Flatten();
    for (idx_t row = 0; row < rows.size(); ++row, ++count) {
      for (size_t i = 0; i < values.size(); ++i) {
        const string_t& text = FlatVector::GetData<string_t>(rows.data[i])[row];
        values[i] = FlatVector::IsNull(rows.data[i], row)
                        ? std::nullopt
                        : std::optional(std::string_view(text.GetData(), text.GetSize()));
      }
      writer.AddRow(values);
    }
  });
  writer.Finish();
  file->Close();
  return count;
}

int64_t WriteExport(InnerSql& sql, const ExportRequest& request, const std::string& path) {
  const std::string format = FormatOfExport(request);
  const UserQuery given(request.query);
  if (given.can_be_bound()) given.Bind(sql, [](BoundStatement& /*only for its checks*/) {});
  const std::string& rows = given.rows();
  const auto shape = sql.Run(std::format("FROM {} LIMIT 0", rows));
  const std::string query = std::format(
      "SELECT {} FROM {}", ColumnsToExport(*shape, format, request.for_spreadsheet), rows);
  if (format == "xlsx") return WriteWorkbook(sql, *shape, query, path);
  const std::string options = CopyOptionsOf(format);
  return sql.Count(
      std::format("COPY ({}) TO {} ({}, USE_TMP_FILE false)", query, Quote(path, '\''), options));
}

}  // namespace

int64_t Export(LakeTransaction& transaction, const ExportRequest& request) {
  InnerSql sql(transaction.client(), InnerSql::Lakes::kInCallersTransaction);
  sql.ShareTemporaryTables();
  sql.SetActivity("Exporting");
  FileSystem& files = FileSystem::GetFileSystem(transaction.client());
  const std::string path = files.ExpandPath(request.path);
  RefuseOwnFiles(transaction, path);
  std::error_code unknown;
  const fs::file_status there = fs::symlink_status(path, unknown);
  if (FileSystem::IsRemoteFile(path) || (fs::exists(there) && !fs::is_regular_file(there)))
    return WriteExport(sql, request, path);

  // Its ending says whether to compress it.
  const std::string partial = fs::path(path).replace_filename(
      std::format(".{}{}", NewUuid(transaction.catalog().lake().environment()),
                  fs::path(path).extension().string()));
  try {
    const int64_t rows = WriteExport(sql, request, partial);
    if (fs::exists(there)) fs::permissions(partial, there.permissions(), unknown);
    files.MoveFile(partial, path);
    return rows;
  } catch (const std::exception& error) {
    RemoveIfThere(files, partial);
    if (MessageOf(error).find(partial) == std::string::npos) throw;
    Fail(ErrorKind::kUnavailable, "{}", StringUtil::Replace(MessageOf(error), partial, path));
  }
}

}  // namespace lochan::engine
