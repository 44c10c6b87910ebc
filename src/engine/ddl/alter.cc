#include "engine/ddl/alter.h"

#include "core/datasets.h"
#include "engine/ddl/arrangement.h"
#include "engine/ddl/defaults.h"
#include "engine/ddl/edits.h"
#include "engine/ddl/evolution.h"
#include "engine/errors.h"
#include "engine/scan/conform.h"
#include "engine/scan/table_scan.h"
#include "engine/steward/directory.h"
#include "engine/types/logical_type.h"
#include "engine/write/reshape.h"

namespace lochan::engine {
namespace {

FieldPath OneName(const std::string& name) { return {&name, 1}; }
FieldPath ParentPath(FieldPath path) { return path.first(path.size() - 1); }

[[noreturn]] void FailToDropPartitionColumn(const std::string& name) {
  throw CatalogException(
      "Cannot drop column \"%s\": the table is partitioned by this column. Use RESET "
      "PARTITIONED BY",
      name);
}

// Edits a copy of a table, so that the transaction's own changes only if all goes well.
class TableEditor {
 public:
  TableEditor(LakeTransaction& transaction, std::shared_ptr<const Table> table)
      : transaction_(transaction),
        before_(std::move(table)),
        table_(*before_),
        next_field_(table_.NextFieldId()) {}

  void Alter(AlterTableInfo& info) {
    switch (info.alter_table_type) {
      case AlterTableType::ADD_COLUMN:
        return Add({}, info.Cast<AddColumnInfo>().new_column,
                   info.Cast<AddColumnInfo>().if_column_not_exists);
      case AlterTableType::ADD_FIELD: {
        const auto& add = info.Cast<AddFieldInfo>();
        return Add(add.column_path, add.new_field, add.if_field_not_exists);
      }
      case AlterTableType::REMOVE_COLUMN:
        return Remove(OneName(info.Cast<RemoveColumnInfo>().removed_column),
                      info.Cast<RemoveColumnInfo>().if_column_exists);
      case AlterTableType::REMOVE_FIELD:
        return Remove(info.Cast<RemoveFieldInfo>().column_path,
                      info.Cast<RemoveFieldInfo>().if_column_exists);
      case AlterTableType::RENAME_COLUMN:
        return Rename(OneName(info.Cast<RenameColumnInfo>().old_name),
                      info.Cast<RenameColumnInfo>().new_name);
      case AlterTableType::RENAME_FIELD:
        return Rename(info.Cast<RenameFieldInfo>().column_path,
                      info.Cast<RenameFieldInfo>().new_name);
      case AlterTableType::ALTER_COLUMN_TYPE:
        return Retype(info.Cast<ChangeColumnTypeInfo>());
      case AlterTableType::SET_DEFAULT:
        return SetDefault(info.Cast<SetDefaultInfo>());
      case AlterTableType::SET_NOT_NULL:
        return SetNullable(Named(info.Cast<SetNotNullInfo>().column_name), false);
      case AlterTableType::DROP_NOT_NULL:
        return SetNullable(Named(info.Cast<DropNotNullInfo>().column_name), true);
      case AlterTableType::SET_PARTITIONED_BY:
        return SetPartitionKeys(transaction_, table_,
                                info.Cast<SetPartitionedByInfo>().partition_keys);
      case AlterTableType::SET_SORTED_BY:
        return SetSortKeys(transaction_, table_, info.Cast<SetSortedByInfo>().orders);
      default:
        FailAsAbsent("this kind of ALTER TABLE");
    }
  }

  void Become(Table altered) {
    table_ = std::move(altered);
    next_field_ = std::max(next_field_, table_.NextFieldId());
    FollowWidening(table_.columns);
    const bool keeps_sorting = table_.sorting == before_->sorting;
    for (const Column& old : before_->columns) {
      const Column* now = FindField(table_.columns, old.id);
      if (keeps_sorting && now != nullptr && now->name != old.name)
        RenameInSortKeys(transaction_, table_, old.name, now->name);
      if (!table_.partitioning) continue;
      for (PartitionKey& key : table_.partitioning->keys) {
        if (key.field != old.id) continue;
        if (now == nullptr) FailToDropPartitionColumn(old.name);
        key.was_retyped |= now->type != old.type && !table_.partitioning->id.IsProvisional();
      }
    }
    for (const Column& old : before_->columns) CheckSortKeys(old.name);
  }

  Column& Named(const std::string& name) { return RequireByPath(table_.columns, OneName(name)); }

  void Apply() {
    table_.ReserveFieldsBelow(next_field_);
    if (table_ == *before_) return;
    if (IsDataset(table_)) Guard([&] { CheckAlteredDataset(*before_, table_); });
    if (!SameLayout(before_->columns, table_.columns)) {
      for (Column& column : table_.columns) ReshapeDefault(column);
      ReshapePendingRows(transaction_, std::make_shared<const Table>(table_));
    }
    transaction_.Edit([&](Definitions& definitions) { definitions.Put(std::move(table_)); });
  }

 private:
  void Add(FieldPath parent, const ColumnDefinition& definition, bool if_not_exists) {
    Columns& siblings = FieldsAt(table_.columns, parent);
    if (FindByPath(siblings, OneName(definition.Name())) != nullptr) {
      if (if_not_exists) return;
      throw CatalogException("Column with name %s already exists!", definition.Name());
    }
    Column column = DefineColumn(definition, next_field_);
    if (column.default_value)
      column.initial_default = EvaluateInitialDefault(transaction_.client(),
                                                      definition.DefaultValue(), definition.Type());
    siblings.push_back(std::move(column));
  }

  void Remove(FieldPath path, bool if_exists) {
    if (if_exists && FindByPath(table_.columns, path) == nullptr) return;
    const FieldId id = RequireByPath(table_.columns, path).id;
    Columns& siblings = FieldsAt(table_.columns, ParentPath(path));
    // A struct cannot be empty, so it goes with its last field.
    if (siblings.size() == 1 && path.size() > 1) return Remove(ParentPath(path), false);
    if (siblings.size() == 1)
      throw CatalogException("Cannot drop column: table only has one column remaining!");
    if (table_.partitioning &&
        std::ranges::count(table_.partitioning->keys, id, &PartitionKey::field) > 0)
      FailToDropPartitionColumn(path.back());
    std::erase_if(siblings, [&](const Column& column) { return column.id == id; });
    CheckSortKeys(path[0]);
  }

  void Rename(FieldPath path, const std::string& name) {
    CheckColumnName(name);
    Column& column = RequireByPath(table_.columns, path);
    const Column* other = FindByPath(FieldsAt(table_.columns, ParentPath(path)), OneName(name));
    if (other != nullptr && other != &column)
      throw CatalogException("Column with name %s already exists!", name);
    column.name = name;
    if (path.size() == 1) return RenameInSortKeys(transaction_, table_, path[0], name);
    CheckSortKeys(path[0]);
  }

  void Retype(const ChangeColumnTypeInfo& info) {
    // Without USING, the parser gives a cast of the column itself.
    const bool is_plain =
        !info.expression || (info.expression->GetExpressionClass() == ExpressionClass::CAST &&
                             info.expression->Cast<CastExpression>().child->Equals(
                                 ColumnRefExpression(info.column_name)));
    if (!is_plain)
      FailAsAbsent(
          "ALTER TYPE with USING, which would rewrite every file. Add a column, and UPDATE it");
    Column& column = Named(info.column_name);
    const Type old = column.type;
    EvolveColumn(column, info.target_type, next_field_);
    CheckSortKeys(info.column_name);
    if (!table_.partitioning || column.type == old) return;
    for (PartitionKey& key : table_.partitioning->keys) key.was_retyped |= key.field == column.id;
  }

  void FollowWidening(Columns& columns) {
    for (Column& column : columns) {
      FollowWidening(column.children);
      const Column* old = FindField(before_->columns, column.id);
      if (old == nullptr || old->type == column.type) continue;
      const LogicalType wider = ToLogicalType(column);
      column.type = old->type;
      EvolveColumn(column, wider, next_field_);
    }
  }

  void SetDefault(const SetDefaultInfo& info) {
    Column& column = Named(info.column_name);
    column.default_value =
        info.expression ? StoreDefault(*info.expression, ToLogicalType(column)) : std::nullopt;
  }

  void SetNullable(Column& column, bool nullable) {
    if (column.nullable == nullable) {
      throw CatalogException(nullable ? "Column \"%s\" has no NOT NULL constraint to drop"
                                      : "Column \"%s\" is already NOT NULL",
                             column.name);
    }
    if (!nullable) RequireNoNulls(&column - table_.columns.data());
    column.nullable = nullable;
  }

  void RequireNoNulls(idx_t place) {
    TableFilterSet filters;
    filters.PushFilter(ColumnIndex(0), make_uniq<IsNullFilter>());
    ScanSpec spec = MakeScanSpec({.table = before_}, {ColumnIndex(place)}, &filters);
    const Predicate is_null = PredicateOf(spec);
    spec.state = transaction_.ReadMatching(before_, std::nullopt, is_null);
    const FileEntries files = transaction_.Prune(spec.state, is_null);
    TableScan scan(std::move(spec), files);
    TableScan::Reader reader;
    DataChunk rows;
    rows.Initialize(transaction_.client(), scan.spec().types);
    if (scan.Next(transaction_.client(), reader, rows)) {
      throw CatalogException("Cannot SET NOT NULL on column \"%s\": it has NULL values",
                             table_.columns[place].name);
    }
    // A NULL that another transaction inserts meanwhile is a conflict.
    transaction_.Change(table_,
                        [&](TableChanges& changes) { changes.searches.push_back(is_null); });
  }

  void CheckSortKeys(const std::string& changed_column) {
    if (!IsSortedBy(table_, changed_column)) return;
    try {
      BindSortKeys(transaction_, table_);
    } catch (const Exception& error) {
      if (ErrorData(error).Type() != ExceptionType::BINDER) throw;
      throw CatalogException(
          "Cannot change column \"%s\" so: the table is sorted by this column. Use RESET SORTED BY",
          changed_column);
    }
  }

  // A nested column's initial default is text that names its fields, and must follow them.
  void ReshapeDefault(Column& column) {
    const Column* old = FindField(before_->columns, column.id);
    if (old == nullptr || !column.type.IsNested()) return;
    if (column.initial_default && !SameLayout(old->children, column.children)) {
      Vector stored(InitialDefault(*old));
      Vector reshaped(ToLogicalType(column));
      Conform(StoredFieldOf(*old), column, stored, reshaped, 1);
      column.initial_default = InitialDefaultText(reshaped.GetValue(0));
    }
    for (Column& field : column.children) ReshapeDefault(field);
  }

  LakeTransaction& transaction_;
  std::shared_ptr<const Table> before_;
  Table table_;
  FieldId next_field_;
};

}  // namespace

void AlterWhole(LakeTransaction& transaction, std::shared_ptr<const Table> before, Table altered) {
  TableEditor editor(transaction, std::move(before));
  editor.Become(std::move(altered));
  editor.Apply();
}

void AlterMember(LakeTransaction& transaction, ObjectId id, AlterInfo& info) {
  if (info.type == AlterType::SET_COMMENT) {
    return CommentOnMember(transaction, id, info.GetCatalogType(),
                           info.Cast<SetCommentInfo>().comment_value);
  }
  if (info.type == AlterType::ALTER_VIEW) {
    return RenameMember(transaction, id, CatalogType::VIEW_ENTRY,
                        info.Cast<RenameViewInfo>().new_view_name);
  }
  if (info.type == AlterType::ALTER_TABLE &&
      info.Cast<AlterTableInfo>().alter_table_type == AlterTableType::RENAME_TABLE) {
    return RenameMember(transaction, id, CatalogType::TABLE_ENTRY,
                        info.Cast<RenameTableInfo>().new_table_name);
  }
  if (const auto view = transaction.definitions()->FindView(id);
      view && info.type == AlterType::SET_COLUMN_COMMENT) {
    const auto& comment = info.Cast<SetColumnCommentInfo>();
    return EditViewColumnTags(transaction, *view, comment.column_name,
                              [&](Tags& tags) { SetComment(tags, comment.comment_value); });
  }
  auto table = transaction.definitions()->FindTable(id);
  if (!table) throw CatalogException("Cannot alter \"%s\" that way: it is not a table", info.name);
  TableEditor editor(transaction, std::move(table));
  if (info.type == AlterType::SET_COLUMN_COMMENT) {
    const auto& comment = info.Cast<SetColumnCommentInfo>();
    SetComment(editor.Named(comment.column_name).tags, comment.comment_value);
  } else if (info.type == AlterType::ALTER_TABLE) {
    editor.Alter(info.Cast<AlterTableInfo>());
  } else {
    FailAsAbsent("this kind of ALTER");
  }
  editor.Apply();
}

}  // namespace lochan::engine
