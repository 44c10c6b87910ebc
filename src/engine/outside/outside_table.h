#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "engine/scan/outside_access.h"
#include "engine/scan/table_state.h"
#include "formats/outside_schema.h"

namespace lochan::engine {

// One version of a table in another format. It never changes, and is safe to use from any thread.
class OutsideTable : public OutsideAccess, public std::enable_shared_from_this<OutsideTable> {
 public:
  struct Facts {
    std::string format;    // As people call it.
    std::string location;  // Its folder, whole.
    std::string identity;  // It tells the table from any other, wherever it lies.
    int64_t version = 0;   // Negative if it has had none.
    std::string description;
    formats::OutsideSchema schema;
  };

  const Facts& facts() const { return facts_; }
  const std::shared_ptr<const Table>& table() const { return table_; }
  // A file's id is its place among these. Its record count is negative if that is unknown. Of a
  // delete file there is only the count.
  const FileEntries& files() const { return files_; }
  // For a scan, and without files.
  TableState State() const { return {.table = table_, .outside = shared_from_this()}; }

  // For each file.
  const std::vector<ValueRange>& Ranges(ClientContext& context, FieldId leaf) const;
  FileEntries Prune(ClientContext& context, const Predicate& predicate) const;

  // As it lies. One that is missing is kNotFound.
  shared_ptr<ParquetReader> OpenAsStored(ClientContext& context, const FileEntry& file) const;
  shared_ptr<ParquetReader> Open(ClientContext& context, const FileEntry& file) const final;

  virtual Instant ModifiedAt(const FileEntry& file) const = 0;
  // The positions, in order, among the file's `rows`.
  virtual std::vector<int64_t> DeletedRows(ClientContext& context, const FileEntry& file,
                                           int64_t rows) const = 0;
  // The same for the same deleted rows of one file, in every version, and empty for none.
  virtual std::string DeletionsKey(const FileEntry& file) const = 0;

 protected:
  OutsideTable(Facts facts, FileEntries files);

 private:
  virtual std::vector<ValueRange> ReadRanges(ClientContext& context, const Column& leaf) const = 0;

  Facts facts_;
  std::shared_ptr<const Table> table_;
  FileEntries files_;
  mutable std::mutex mutex_;
  mutable std::map<FieldId, std::vector<ValueRange>> ranges_;
};

}  // namespace lochan::engine
