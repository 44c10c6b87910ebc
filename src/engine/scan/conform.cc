#include "engine/scan/conform.h"

#include "engine/errors.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

void ConformFields(const StoredField& stored, const Column& wanted, Vector& source, Vector& target,
                   idx_t count) {
  source.Flatten(count);
  auto& fields = StructVector::GetEntries(target);
  for (size_t i = 0; i < wanted.children.size(); ++i) {
    const Column& field = wanted.children[i];
    // A map's key and value are known by their places.
    const auto found = wanted.type.id == TypeId::kMap
                           ? stored.children.begin() + static_cast<int64_t>(i)
                           : std::ranges::find(stored.children, field.id, &StoredField::id);
    if (found == stored.children.end()) {
      fields[i]->Reference(InitialDefault(field));
    } else {
      Conform(*found, field, *StructVector::GetEntries(source)[found - stored.children.begin()],
              *fields[i], count);
    }
    fields[i]->Flatten(count);
  }
  for (idx_t row = 0; row < count; ++row) {
    if (FlatVector::IsNull(source, row)) FlatVector::SetNull(target, row, true);
  }
}

void ConformElements(const StoredField& stored, const Column& wanted, Vector& source,
                     Vector& target, idx_t count) {
  source.Flatten(count);
  std::copy_n(FlatVector::GetData<list_entry_t>(source), count,
              FlatVector::GetData<list_entry_t>(target));
  FlatVector::SetValidity(target, FlatVector::Validity(source));
  const idx_t size = ListVector::GetListSize(source);
  ListVector::Reserve(target, size);
  Vector& elements = ListVector::GetEntry(target);
  if (wanted.type.id == TypeId::kMap) {
    ConformFields(stored, wanted, ListVector::GetEntry(source), elements, size);
  } else {
    Conform(stored.children[0], wanted.children[0], ListVector::GetEntry(source), elements, size);
  }
  elements.Flatten(size);
  ListVector::SetListSize(target, size);
}

}  // namespace

StoredField StoredFieldOf(const Column& column) {
  StoredField field{column.id, ToLogicalType(column), {}};
  for (const Column& child : column.children) field.children.push_back(StoredFieldOf(child));
  return field;
}

StoredField StoredFieldOf(const MultiFileColumnDefinition& parquet_column) {
  StoredField field{std::nullopt, parquet_column.type, {}};
  if (!parquet_column.identifier.IsNull())
    field.id = FieldId{parquet_column.identifier.GetValue<int64_t>()};
  if (field.type.id() == LogicalTypeId::VARIANT) return field;
  // Parquet has a level between a map and its key and value.
  const bool is_map = field.type.id() == LogicalTypeId::MAP;
  for (const auto& child :
       is_map ? parquet_column.children.at(0).children : parquet_column.children) {
    field.children.push_back(StoredFieldOf(child));
  }
  return field;
}

bool IsSameShape(const StoredField& stored, const Column& wanted) {
  return stored.type == ToLogicalType(wanted) &&
         std::ranges::equal(stored.children, wanted.children,
                            [&](const StoredField& child, const Column& field) {
                              return (wanted.type.id != TypeId::kStruct || child.id == field.id) &&
                                     IsSameShape(child, field);
                            });
}

void Conform(const StoredField& stored, const Column& wanted, Vector& source, Vector& target,
             idx_t count) {
  if (!wanted.type.IsNested()) {
    if (source.GetType() == target.GetType()) return target.Reference(source);
    return VectorOperations::DefaultCast(source, target, count);
  }
  if (stored.type.id() != target.GetType().id()) {
    Fail(ErrorKind::kCorrupt,
         "A data file holds column \"{}\" as {}, and the table has it as {}. Restore the file from "
         "a backup",
         wanted.name, stored.type.ToString(), target.GetType().ToString());
  }
  if (wanted.type.id == TypeId::kStruct)
    return ConformFields(stored, wanted, source, target, count);
  ConformElements(stored, wanted, source, target, count);
}

Value InitialDefault(const Column& column) {
  const LogicalType type = ToLogicalType(column);
  return column.initial_default ? Value(*column.initial_default).DefaultCastAs(type) : Value(type);
}

}  // namespace lochan::engine
