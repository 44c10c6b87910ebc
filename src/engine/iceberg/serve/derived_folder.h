#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/files/parquet_output.h"
#include "formats/iceberg/served_table.h"

namespace lochan::engine {

// Within each schema's folder, so that what guards a table's files guards those derived from them.
// It has a folder for each table's UUID. No table's own folder has a dot.
inline constexpr const char* kDerivedFolder = "iceberg.cache/";
// Beside `metadata/`, for derived Parquet files. Trino would take them for orphans in that.
inline constexpr const char* kDerivedRowsFolder = "data/";
// Within a table's folder, for the data files that clients write.
inline constexpr const char* kClientFolder = "from_iceberg/";

// As whole paths, with their slashes.
struct IcebergFolders {
  std::string table;   // The lake's own.
  std::string served;  // What clients take for the table's location.

  std::string metadata() const;
  std::string client_data() const { return table + kClientFolder; }
  formats::iceberg::Locations locations() const;
};
IcebergFolders FoldersOf(ClientContext& context, const std::string& data_path, const Schema& schema,
                         const Table& table);

std::string WholePathOf(ClientContext& context, const std::string& table_folder,
                        const DataFile& file);

// The names of derived Parquet files start with their source's key. They do not end with
// `.parquet`, which every DuckLake writer's search for orphans goes by.
std::string NameOfDerived(int64_t source_key, const std::string& hash, bool holds_deletes);
std::optional<int64_t> SourceKeyIn(std::string_view name);

// A table's location, with files whose names decide their bytes, so that any process may write any
// of them at any time. Safe to use from any thread.
class DerivedFolder {
 public:
  DerivedFolder(ClientContext& context, Environment& environment, std::string folder)
      : context_(context), environment_(environment), folder_(std::move(folder)) {}

  // A hash of all else that decides their bytes.
  static int64_t Salt();

  std::string LocationOf(const std::string& name) const;
  bool Has(const std::string& name) const { return SizeOf(name).has_value(); }
  std::optional<std::string> Read(const std::string& name) const;
  // Also if it is there, which then counts as just written.
  void WriteAnew(const std::string& name, std::string_view bytes) const;
  // These two leave a file that is there. The second gives its size.
  void Write(const std::string& name, std::string_view bytes) const;
  int64_t ProvideParquet(const std::string& name,
                         const std::function<void(const Destination&, StoredPath)>& write) const;

 private:
  std::string PathOf(const std::string& name) const;
  std::optional<int64_t> SizeOf(const std::string& name) const;

  ClientContext& context_;
  Environment& environment_;
  std::string folder_;
};

}  // namespace lochan::engine
