#pragma once

#include <memory>
#include <optional>
#include <string>

#include "catalog/driver.h"
#include "engine/attach/catalog_file.h"
#include "engine/attach/request.h"

namespace lochan::engine {

struct ChosenBackend {
  std::unique_ptr<Backend> backend;
  std::optional<std::string> default_data_path;  // Beside a catalog that is a file.
  std::shared_ptr<CatalogFile> duckdb_file;      // If that is what the catalog is.
  std::shared_ptr<CatalogFile> metadata_view;    // If not, a MetadataCatalog, yet to be attached.
};

// Finds which database the request means. It neither connects nor creates.
ChosenBackend ChooseBackend(ClientContext& context, const AttachRequest& request);

}  // namespace lochan::engine
