#include "engine/iceberg/serve/entries.h"

#include "engine/errors.h"
#include "engine/files/delete_files.h"
#include "engine/files/parquet_footer.h"
#include "engine/files/parquet_input.h"
#include "engine/files/whole_files.h"
#include "engine/scan/table_scan.h"
#include "engine/types/logical_type.h"
#include "formats/digest.h"
#include "formats/iceberg/locations.h"
#include "formats/iceberg/partitioning.h"

namespace lochan::engine {
namespace {

std::shared_ptr<const Table> TableInShape(const Table& table, const iceberg::Shape& shape) {
  auto shaped = std::make_shared<Table>(table);
  shaped->columns = shape.columns;
  return shaped;
}

}  // namespace

StoredForm StoredForms::Of(const Serving& serving, const Source& source,
                           const iceberg::Shape& shape) {
  if (source.inlined) return {};
  const int64_t key =
      formats::Digest().Add(source.key).Add(shape.layout).Add(serving.names_key).Short();
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
  }
  const DataFile& file = source.file.data;
  if (file.encryption_key) {
    Fail(ErrorKind::kUnsupported,
         "\"{}\" is encrypted, and Iceberg's clients have no way to its key", file.path.text);
  }
  const auto reader = OpenParquet(serving.context, *serving.table, file);
  const StoredForm form = InspectStoredForm({.columns = shape.columns}, shape.served.columns,
                                            serving.names, file, *reader);
  DropFromCache(serving.context, reader->GetFileName());
  const std::scoped_lock lock(mutex_);
  return known_[key] = form;
}

SourceEntries::SourceEntries(const Serving& serving, const Source& source, SnapshotId era,
                             const RecordedFacts& facts, StoredForms& forms)
    : serving_(serving),
      source_(source),
      shape_(serving.shapes.At(std::max(source.begin, era))),
      data_{.sequence = source.begin.value, .rows = source.rows} {
  const StoredForm form = forms.Of(serving, source, shape_);
  ChoosePartition(facts);
  StatsByField stats = facts.stats;
  if (source.inlined) {
    RowFacts own;
    ReadInServedTypes([&](DataChunk& rows) { own.Add(shape_.served.columns, rows); });
    stats = own.Stats(shape_.served.columns);
  }
  Guard([&] { iceberg::RefuseLackingValues(shape_.served.columns, stats); });
  AddMetrics(shape_.served.columns, /*is_top=*/true, stats, form);
  const bool keeps_pages = form.fits && HasConstantsOf(form);
  if (keeps_pages && !form.has_uuids) {
    data_.path = iceberg::LocationOfPath(
        WholePathOf(serving.context, serving.table_folder, source.file.data));
    data_.size_bytes = source.file.data.size_bytes;
    return;
  }
  const std::string name = NameOfDerived(source.key,
                                         formats::Digest()
                                             .Add(DerivedFolder::Salt())
                                             .Add(shape_.layout)
                                             .Add(keeps_pages ? 1 : 0)
                                             .Hex(),
                                         false);
  data_.path = serving.derived.LocationOf(name);
  data_.size_bytes =
      serving.derived.ProvideParquet(name, [&](const Destination& destination, StoredPath path) {
        WriteCopy(destination, std::move(path), keeps_pages);
      });
}

void SourceEntries::ChoosePartition(const RecordedFacts& facts) {
  const iceberg::PartitionSpec& spec = serving_.spec;
  const auto is_in_shape = [&](const iceberg::PartitionField& field) {
    return FindField(shape_.columns, field.source) != nullptr;
  };
  if (shape_.era != serving_.shapes.present().era || !std::ranges::all_of(spec.fields, is_in_shape))
    return;
  DataFile file{.partition_id = source_.file.data.partition_id,
                .partition_values = facts.partition_values};
  auto tuple = source_.inlined ? source_.partition
                               : iceberg::TupleOf(spec, *serving_.table, file, facts.stats);
  if (!tuple) return;
  data_.spec_id = spec.id;
  data_.partition = *std::move(tuple);
}

bool SourceEntries::HasConstantsOf(const StoredForm& form) const {
  return std::ranges::all_of(form.from_path, [&](FieldId column) {
    return data_.spec_id != 0 &&
           std::ranges::any_of(serving_.spec.fields, [&](const iceberg::PartitionField& field) {
             return field.source == column && field.transform == "identity";
           });
  });
}

void SourceEntries::AddMetrics(const Columns& fields, bool is_top, const StatsByField& stats,
                               const StoredForm& form) {
  for (const Column& field : fields) {
    if (field.type.id == TypeId::kStruct) AddMetrics(field.children, false, stats, form);
    const auto known = stats.find(field.id);
    if (known == stats.end() || field.type.IsNested()) continue;
    ColumnStats own = known->second;
    if (shape_.without_bounds.contains(field.id) ||
        (form.has_narrow_floats && field.type.id == TypeId::kFloat64))
      own.min = own.max = std::nullopt;
    iceberg::AddLeafMetrics(field, is_top, own, source_.rows, data_.metrics);
  }
}

void SourceEntries::ReadInServedTypes(const std::function<void(DataChunk&)>& take) const {
  const auto table = TableInShape(*serving_.table, shape_);
  DataChunk served;
  served.Initialize(serving_.context, ToLogicalTypes(shape_.served.columns));
  ScanSpec spec = MakeScanSpec(AllRowsOf(source_, table), AllColumns(*table, {}));
  spec.is_last_read = true;
  ReadAll(serving_.context, std::move(spec), [&](DataChunk& rows) {
    serving_.check();
    served.Reset();
    for (size_t place = 0; place < rows.ColumnCount(); ++place) {
      std::string failure;
      if (VectorOperations::DefaultTryCast(rows.data[place], served.data[place], rows.size(),
                                           &failure))
        continue;
      Fail(ErrorKind::kUnsupported, "Column \"{}\" has a value that Iceberg cannot hold: {}",
           table->columns[place].name, failure);
    }
    served.SetCardinality(rows);
    take(served);
  });
}

StoredFile SourceEntries::WriteRows(const Destination& destination, StoredPath path) const {
  const Columns& columns = shape_.served.columns;
  Precautions precautions;
  ForEachField(columns, [&](const Column& field, const Column*) {
    precautions.without_dictionaries |= field.type.IsFloat();
  });
  ParquetOutput output(destination, std::move(path), columns, precautions);
  ColumnDataCollection group(serving_.context, ToLogicalTypes(columns));
  constexpr idx_t kMostGroupBytes = idx_t{32} << 20U;
  const auto hand_over = [&] {
    if (group.Count() > 0) output.Append(*output.Encode(group));
    group.Reset();
  };
  ReadInServedTypes([&](DataChunk& rows) {
    group.Append(rows);
    if (group.Count() >= DEFAULT_ROW_GROUP_SIZE || group.SizeInBytes() >= kMostGroupBytes)
      hand_over();
  });
  hand_over();
  StatsByField no_stats;
  return output.Close(no_stats);
}

void SourceEntries::WriteCopy(const Destination& destination, StoredPath path,
                              bool keeps_pages) const {
  bool has_uuids = false;
  ForEachField(shape_.columns, [&](const Column& field, const Column*) {
    has_uuids |= field.type.id == TypeId::kUuid;
  });
  if (!has_uuids) {
    WriteRows(destination, std::move(path));
    return;
  }
  const StoredPath scratch{destination.folder + NewUuid(destination.files.environment()) + ".tmp",
                           /*is_relative=*/false};
  const StoredFile whole =
      keeps_pages ? StoredFile(source_.file.data) : WriteRows(destination, scratch);
  const auto reader = OpenParquet(serving_.context, *serving_.table, whole);
  LinkWholeFile(serving_.context, destination.files, reader->GetFileName(),
                path.Under(destination.folder),
                EndingWithoutUuidBounds(serving_.context, *reader, whole).bytes);
  if (!keeps_pages) destination.files.Discard(scratch.text);
}

std::vector<iceberg::ManifestEntry> SourceEntries::Deletes(
    std::span<const iceberg::Item* const> items) const {
  SnapshotId first_birth = iceberg::kNever;
  for (const iceberg::Item* item : items) first_birth = std::min(first_birth, item->first);
  std::optional<std::vector<Deletion>> deletions;
  std::optional<std::vector<Deletion>> births;
  const auto rows_of = [&](const iceberg::Item& item) {
    const bool is_of_births = item.first != iceberg::kNever;
    auto& all = is_of_births ? births : deletions;
    if (!all) {
      all = is_of_births ? BirthsOf(serving_.context, serving_.table, source_, first_birth)
                         : DeletionsOf(serving_.context, *serving_.table, source_,
                                       source_.deleted_from.value_or(SnapshotId()));
    }
    std::vector<Deletion> rows;
    std::ranges::copy_if(*all, std::back_inserter(rows), [&](const Deletion& row) {
      return row.snapshot <= item.last && (!is_of_births || row.snapshot >= item.first);
    });
    Check(std::ssize(rows) == item.rows);
    return rows;
  };
  std::vector<iceberg::ManifestEntry> entries;
  for (const iceberg::Item* item : items) {
    serving_.check();
    const std::string name = NameOfDerived(
        source_.key,
        formats::Digest().Add(DerivedFolder::Salt()).Add(item->key).Add(data_.path).Hex(), true);
    const auto write = [&](const Destination& destination, StoredPath path) {
      WritePositions(destination, std::move(path), data_.path, rows_of(*item), /*dated=*/false);
    };
    iceberg::ManifestEntry& entry = entries.emplace_back(
        iceberg::ManifestEntry{.sequence = std::max(item->begin, source_.begin).value,
                               .content = iceberg::ManifestEntry::Content::kPositionDeletes,
                               .path = serving_.derived.LocationOf(name),
                               .spec_id = data_.spec_id,
                               .partition = data_.partition,
                               .rows = item->rows,
                               .size_bytes = serving_.derived.ProvideParquet(name, write),
                               .only_data_file = data_.path});
    for (const auto bound : {iceberg::Metrics::Kind::kLower, iceberg::Metrics::Kind::kUpper})
      entry.metrics.AddBytes(bound, kDeletePathField, data_.path);
  }
  return entries;
}

}  // namespace lochan::engine
