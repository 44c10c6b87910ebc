#pragma once

#include <functional>

#include "core/adoption.h"
#include "engine/outside/adopt_file.h"

namespace lochan::engine {

struct AdoptionRequest {
  std::string schema;
  std::string table;
  bool in_place = false;
  bool replace = false;  // Whatever rows the table has.
  std::string reading;   // Options that change what the source's rows are.
};

struct AdoptionStep {
  int64_t files_added = 0;
  int64_t files_copied = 0;  // Those that were linked or copied, among them.
  int64_t files_removed = 0;
  int64_t rows = 0;  // That the table has now.
};

// Makes a table of the lake equal to one version after another of a table in another format.
class TableAdopter {
 public:
  // Gives null for a version that can no longer be read.
  using LoadVersion = std::function<std::shared_ptr<const OutsideTable>(int64_t)>;

  TableAdopter(ClientContext& context, AdoptionRequest request, LoadVersion load)
      : context_(context), request_(std::move(request)), load_(std::move(load)) {}

  // The version of the source that the table was last made equal to.
  std::optional<int64_t> AdoptedVersion(LakeTransaction& transaction,
                                        const OutsideTable& source) const;
  // A table that has rows from elsewhere is kInvalid, unless it is to be replaced.
  AdoptionStep Adopt(LakeTransaction& transaction,
                     const std::shared_ptr<const OutsideTable>& source);

 private:
  std::string NameOfSource(const OutsideTable& source) const;
  std::shared_ptr<const Table> FindTable(LakeTransaction& transaction) const;
  // Null unless the source still has that very version.
  std::shared_ptr<const OutsideTable> FindAdopted(const Adoption& adoption) const;

  ClientContext& context_;
  AdoptionRequest request_;
  LoadVersion load_;
  std::shared_ptr<const OutsideTable> last_;
  BorrowedPaths borrowed_;
};

}  // namespace lochan::engine
