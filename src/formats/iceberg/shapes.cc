#include "formats/iceberg/shapes.h"

#include <algorithm>

#include "core/error.h"
#include "formats/digest.h"
#include "formats/iceberg/types.h"

namespace lochan::formats::iceberg {
namespace {

int64_t KeyOfColumns(const Columns& columns) {
  Digest digest;
  ForEachField(columns, [&](const Column& field, const Column* parent) {
    digest.Add(field.id.value).Add(parent != nullptr ? parent->id.value : -1).Add(field.name);
    digest.Add(ToString(field.type)).Add(field.nullable ? 1 : 0);
    digest.Add(field.initial_default ? "=" + *field.initial_default : "");
  });
  return digest.Short();
}

std::map<FieldId, Type> TypesOfFields(const Columns& columns) {
  std::map<FieldId, Type> types;
  ForEachField(columns, [&](const Column& field, const Column*) { types[field.id] = field.type; });
  return types;
}

bool IsOfOneEra(const Shape& before, const Shape& after, const PartitionSpec& spec) {
  const auto types = TypesOfFields(before.served.columns);
  bool is_plain = before.refusal.empty() && after.refusal.empty();
  ForEachField(after.served.columns, [&](const Column& field, const Column*) {
    const auto old = types.find(field.id);
    if (old == types.end()) {
      is_plain &= !field.initial_default;
    } else if (std::ranges::count(spec.fields, field.id, &PartitionField::source) > 0) {
      is_plain &= old->second == field.type;
    } else {
      is_plain &= IsPromotion(old->second, field.type);
    }
  });
  return is_plain;
}

// Iceberg lets no column become required, and clients read old snapshots by the present schema.
void LoosenNotNull(std::vector<Shape>& shapes) {
  std::map<FieldId, size_t> times_required;
  for (const Shape& shape : shapes) {
    for (const Column& column : shape.columns) times_required[column.id] += column.nullable ? 0 : 1;
  }
  for (Shape& shape : shapes) {
    for (Column& column : shape.columns)
      column.nullable = times_required[column.id] < shapes.size();
  }
}

void ServeShape(Shape& shape) {
  try {
    shape.served = {shape.since.value % INT32_MAX, InServedTypes(shape.columns)};
  } catch (const Error& error) {
    shape.refusal = error.what();
  }
}

}  // namespace

Shapes::Shapes(std::vector<Shape> shapes, const PartitionSpec& spec) {
  LoosenNotNull(shapes);
  for (Shape& shape : shapes) {
    shape.layout = KeyOfColumns(shape.columns);
    if (!shapes_.empty() && shapes_.back().layout == shape.layout) {
      shapes_.back().until = shape.until;
    } else {
      ServeShape(shapes_.emplace_back(std::move(shape)));
    }
  }
  Check(!shapes_.empty());
  shapes_.back().until = kNever;
  const auto present_types = TypesOfFields(present().served.columns);
  const Shape* before = nullptr;
  for (Shape& shape : shapes_) {
    Digest digest;
    digest.Add(shape.layout).Add(shape.served.id);
    for (const auto& [field, type] : TypesOfFields(shape.served.columns)) {
      const auto now = present_types.find(field);
      if (now == present_types.end() || IsPromotion(type, now->second)) continue;
      shape.without_bounds.insert(field);
      digest.Add(field.value);
    }
    if (before != nullptr && IsOfOneEra(*before, shape, spec)) {
      shape.era = before->era;
      digest.Add(before->key).Add(before->until.value);
    } else if (before != nullptr) {
      shape.era = shape.since;
    }
    shape.key = digest.Short();
    before = &shape;
  }
}

const Shape& Shapes::At(SnapshotId snapshot) const {
  const auto found = std::ranges::upper_bound(shapes_, snapshot, {}, &Shape::until);
  return found == shapes_.end() ? present() : *found;
}

}  // namespace lochan::formats::iceberg
