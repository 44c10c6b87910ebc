#pragma once

#include <mutex>
#include <unordered_map>

#include "catalog/read/file_facts.h"
#include "engine/iceberg/serve/derived_folder.h"
#include "engine/iceberg/serve/sources.h"
#include "engine/iceberg/serve/stored_form.h"

namespace lochan::engine {

// What all the manifests of one publication go by.
struct Serving {
  ClientContext& context;
  Lake& lake;
  std::shared_ptr<const Table> table;
  std::string table_folder;  // Whole.
  const DerivedFolder& derived;
  const SourceList& sources;
  const iceberg::Shapes& shapes;
  // Only the present era has it.
  const iceberg::PartitionSpec& spec;
  iceberg::TableNames names;
  int64_t names_key = 0;
  std::function<int64_t(SnapshotId)> id_of;  // Iceberg's id for a snapshot of the lake.
  std::function<void()> check;               // It throws if the work is to stop.
};

// Remembers what footers have said. Safe to use from any thread.
class StoredForms {
 public:
  StoredForm Of(const Serving& serving, const Source& source, const iceberg::Shape& shape);

 private:
  std::mutex mutex_;
  std::unordered_map<int64_t, StoredForm> known_;
};

// The entries of one source within one era, without their status and snapshot. It writes the files
// that they need. A value that Iceberg cannot hold is kUnsupported.
class SourceEntries {
 public:
  SourceEntries(const Serving& serving, const Source& source, SnapshotId era,
                const RecordedFacts& facts, StoredForms& forms);

  const iceberg::ManifestEntry& data() const { return data_; }
  // `items` are those of DeleteItems().
  std::vector<iceberg::ManifestEntry> Deletes(std::span<const iceberg::Item* const> items) const;

 private:
  void ReadInServedTypes(const std::function<void(DataChunk&)>& take) const;
  StoredFile WriteRows(const Destination& destination, StoredPath path) const;
  void WriteCopy(const Destination& destination, StoredPath path, bool keeps_pages) const;
  void ChoosePartition(const RecordedFacts& facts);
  bool HasConstantsOf(const StoredForm& form) const;
  void AddMetrics(const Columns& fields, bool is_top, const StatsByField& stats,
                  const StoredForm& form);

  const Serving& serving_;
  const Source& source_;
  const iceberg::Shape& shape_;
  iceberg::ManifestEntry data_;
};

}  // namespace lochan::engine
