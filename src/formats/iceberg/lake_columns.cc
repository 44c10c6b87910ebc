#include "formats/iceberg/lake_columns.h"

#include <algorithm>

#include "core/error.h"
#include "core/widening.h"
#include "formats/iceberg/types.h"

namespace lochan::formats::iceberg {
namespace {

void FollowType(const Column& wanted, Column& column) {
  if (ServedType(column.type) == wanted.type) return;
  if (!CanWiden(column.type, wanted.type)) {
    throw Error(ErrorKind::kUnsupported,
                "Column \"{}\" cannot change from {} to {}, since the table's history has it. Drop "
                "the column or the table first",
                wanted.name, ToString(column.type), ToString(wanted.type));
  }
  column.type = wanted.type;
}

Columns FollowColumns(const Columns& wanted, const Columns& present, FieldId first_free,
                      bool is_struct) {
  Columns columns;
  for (const Column& field : wanted) {
    const auto own = std::ranges::find(present, field.id, &Column::id);
    if (own == present.end() && (field.id < first_free || (!is_struct && !present.empty()))) {
      throw Error(ErrorKind::kInvalid, "The field id {} cannot be given to \"{}\"", field.id.value,
                  field.name);
    }
    Column& column =
        columns.emplace_back(own != present.end() ? *own : Column{field.id, "", field.type});
    if (is_struct || column.name.empty()) column.name = field.name;
    FollowType(field, column);
    if (is_struct) column.tags.erase(kCommentTag);
    column.tags.insert(field.tags.begin(), field.tags.end());
    column.children = FollowColumns(field.children, column.children, first_free,
                                    field.type.id == TypeId::kStruct);
  }
  return columns;
}

void RenumberFrom(Columns& columns, std::map<FieldId, FieldId>& ids) {
  for (Column& column : columns) {
    const FieldId next{std::ssize(ids) + 1};
    ids[std::exchange(column.id, next)] = next;
    RenumberFrom(column.children, ids);
  }
}

}  // namespace

Columns LakeColumnsFor(const Columns& wanted, const Columns& served, const Table& table,
                       bool keeps_rows) {
  Columns columns = FollowColumns(wanted, table.columns, table.NextFieldId(), /*is_struct=*/true);
  for (size_t place = 0; Column& column : columns) {
    const bool is_nullable = wanted[place++].nullable;
    const Column* shown = FindField(served, column.id);
    if (keeps_rows && shown != nullptr && shown->nullable == is_nullable) continue;
    if (!is_nullable && column.nullable && keeps_rows) {
      throw Error(ErrorKind::kUnsupported,
                  "Column \"{}\" cannot become required here. Use ALTER TABLE … SET NOT NULL in "
                  "the lake, which checks the rows",
                  column.name);
    }
    column.nullable = is_nullable;
  }
  return columns;
}

std::map<FieldId, FieldId> Renumber(Columns& columns) {
  std::map<FieldId, FieldId> ids;
  RenumberFrom(columns, ids);
  return ids;
}

}  // namespace lochan::formats::iceberg
