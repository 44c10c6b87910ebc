#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "engine/errors.h"
#include "engine/files/whole_files.h"
#include "formats/iceberg/metadata.h"

// Reads the files that other writers have made.
namespace lochan::engine {

// Gives `parse` the bytes. A missing file is kNotFound, and a damaged one kCorrupt.
template <typename Parse>
auto ReadIcebergFile(ClientContext& context, const std::string& path, const Parse& parse) {
  try {
    const auto bytes = ReadSmallFile(context, path, formats::iceberg::kMostMetadataBytes);
    if (bytes) return parse(*bytes);
  } catch (const Error& error) {
    Fail(error.kind() == ErrorKind::kInvalid ? ErrorKind::kCorrupt : error.kind(),
         "Cannot read the Iceberg file \"{}\": {}", path, error.what());
  }
  Fail(ErrorKind::kNotFound,
       "The Iceberg file \"{}\" is missing. Its snapshot may have been expired", path);
}

// By the data file, as the delete file spells that. They are not checked against it.
using PositionsByFile = std::unordered_map<std::string, std::vector<int64_t>>;
PositionsByFile ReadPositionDeletes(ClientContext& context, ParquetReader& reader);

}  // namespace lochan::engine
