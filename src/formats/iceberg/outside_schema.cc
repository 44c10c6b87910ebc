#include "formats/iceberg/outside_schema.h"

#include <algorithm>

#include "core/error.h"
#include "formats/iceberg/names.h"
#include "formats/iceberg/partitioning.h"

namespace lochan::formats::iceberg {

OutsideSchema OutsideSchemaOf(const TableMetadata& table, int64_t schema_id) {
  OutsideSchema schema{.columns = table.SchemaWith(schema_id).columns, .has_lasting_ids = true};
  const auto mapping = table.properties.find(kNameMappingProperty);
  auto names = ParseNames(mapping == table.properties.end() ? "[]" : mapping->second);
  ForEachField(schema.columns, [&](const Column& field, const Column*) {
    schema.stored_as[field.id] = {std::to_string(field.id.value), field.id.value,
                                  std::move(names[field.id])};
  });
  for (const PartitionField& field : table.SpecWith(table.spec_id).fields) {
    try {
      for (const PartitionKey& key : KeysOf({.fields = {field}}, schema.columns)) {
        if (std::ranges::count(schema.partition_keys, key) == 0)
          schema.partition_keys.push_back(key);
      }
    } catch (const Error&) {
      continue;  // The lake does without a key that it lacks.
    }
  }
  return schema;
}

}  // namespace lochan::formats::iceberg
