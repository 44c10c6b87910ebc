#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "catalog/driver.h"

namespace lochan {

// Each call gives another way into one catalog database, as a second process would have.
using BackendMaker = std::function<std::unique_ptr<Backend>()>;

// An empty place for a catalog, removed with this object.
class ScratchCatalog {
 public:
  // `kind` is a Backend::kind().
  explicit ScratchCatalog(std::string_view kind);
  ~ScratchCatalog();
  ScratchCatalog(const ScratchCatalog&) = delete;
  ScratchCatalog& operator=(const ScratchCatalog&) = delete;

  std::unique_ptr<Backend> Reach() const { return make_(); }

 private:
  std::filesystem::path folder_;
  BackendMaker make_;
  Statements cleanup_;
};

BackendMaker StartDuckDbCatalog(const std::filesystem::path& file);

}  // namespace lochan
