#include "engine/ddl/arrangement.h"

#include "core/text.h"
#include "engine/ddl/stored_sql.h"
#include "engine/errors.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

const Column& PartitionColumn(const Table& table, const ParsedExpression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::COLUMN_REF ||
      expression.Cast<ColumnRefExpression>().IsQualified()) {
    Fail(ErrorKind::kUnsupported,
         "Cannot partition by {}. Use a column, its year(), month(), day() or hour(), or "
         "bucket(bucket_count, column)",
         expression.ToString());
  }
  const std::string& name = expression.Cast<ColumnRefExpression>().GetColumnName();
  const auto found = std::ranges::find(table.columns, FoldCase(name),
                                       [](const Column& column) { return FoldCase(column.name); });
  if (found == table.columns.end())
    throw CatalogException("Cannot partition: column \"%s\" does not exist", name);
  return *found;
}

int32_t BucketCount(const ParsedExpression& count) {
  Value value = count.GetExpressionClass() == ExpressionClass::CONSTANT
                    ? count.Cast<ConstantExpression>().value
                    : Value();
  if (value.type().IsIntegral() && value.DefaultTryCastAs(LogicalType::INTEGER) &&
      IntegerValue::Get(value) > 0)
    return IntegerValue::Get(value);
  Fail(ErrorKind::kInvalid,
       "Bucket count must be a positive integer constant below 2^31, and {} is not",
       count.ToString());
}

PartitionKey DefinePartitionKey(const Table& table, const ParsedExpression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::FUNCTION)
    return {PartitionColumn(table, expression).id};
  const auto& call = expression.Cast<FunctionExpression>();
  const Transform transform = TransformNamed(FoldCase(call.function_name));
  if (transform == Transform::kBucket && call.children.size() == 2) {
    return {PartitionColumn(table, *call.children[1]).id, transform,
            BucketCount(*call.children[0])};
  }
  const Column& column = PartitionColumn(
      table, IsDatePart(transform) && call.children.size() == 1 ? *call.children[0] : expression);
  if (column.type.id < TypeId::kDate || column.type.id > TypeId::kTimestampNs) {
    Fail(ErrorKind::kInvalid, "Cannot partition by {}: \"{}\" is not a date or timestamp",
         expression.ToString(), column.name);
  }
  return {column.id, transform};
}

unique_ptr<ParsedExpression> ParseSortKey(const SortKey& key) {
  return LoadExpression(key.expression, kNoAlias, "the sort key " + key.expression);
}

// Visits the name of the table's column in each reference to one.
void ForEachColumnName(ParsedExpression& expression,
                       const std::function<void(std::string&)>& visit) {
  if (expression.GetExpressionClass() == ExpressionClass::COLUMN_REF)
    visit(expression.Cast<ColumnRefExpression>().column_names[0]);
  // In `name.lower()`, the parser takes the column for a schema.
  if (expression.GetExpressionClass() == ExpressionClass::FUNCTION)
    visit(expression.Cast<FunctionExpression>().schema);
  ParsedExpressionIterator::EnumerateChildren(
      expression, [&](ParsedExpression& child) { ForEachColumnName(child, visit); });
}

void ReferToChunk(unique_ptr<Expression>& expression) {
  if (expression->GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) {
    expression = make_uniq<BoundReferenceExpression>(
        expression->return_type, expression->Cast<BoundColumnRefExpression>().binding.column_index);
  }
  ExpressionIterator::EnumerateChildren(*expression, ReferToChunk);
}

template <typename Arrangement, typename Keys>
void Replace(LakeTransaction& transaction, std::optional<Arrangement>& arrangement, Keys keys) {
  if (keys.empty()) {
    arrangement.reset();
  } else if (!arrangement || arrangement->keys != keys) {
    arrangement = Arrangement{transaction.NewObjectId(), std::move(keys)};
  }
}

}  // namespace

void SetPartitionKeys(LakeTransaction& transaction, Table& table,
                      const vector<unique_ptr<ParsedExpression>>& expressions) {
  std::vector<PartitionKey> keys;
  for (const auto& expression : expressions) {
    PartitionKey key = DefinePartitionKey(table, *expression);
    if (std::ranges::count(keys, key) > 0)
      Fail(ErrorKind::kInvalid, "The partition key {} is given twice", expression->ToString());
    keys.push_back(key);
  }
  const auto same = [](const PartitionKey& a, const PartitionKey& b) {
    return a.field == b.field && a.transform == b.transform && a.buckets == b.buckets;
  };
  if (table.partitioning && std::ranges::equal(table.partitioning->keys, keys, same)) return;
  Replace(transaction, table.partitioning, std::move(keys));
}

void SetSortKeys(LakeTransaction& transaction, Table& table, const vector<OrderByNode>& orders) {
  std::vector<SortKey> keys;
  for (const OrderByNode& order : orders) {
    keys.push_back({StoreSql(*order.expression, kNoAlias, {}), kDialect,
                    order.type == OrderType::DESCENDING,
                    order.null_order == OrderByNullType::NULLS_FIRST});
  }
  Replace(transaction, table.sorting, std::move(keys));
  BindSortKeys(transaction, table);
}

vector<BoundOrderByNode> BindSortKeys(LakeTransaction& transaction, const Table& table) {
  vector<BoundOrderByNode> orders;
  if (!table.sorting) return orders;
  const auto binder = Binder::CreateBinder(transaction.client());
  const std::string& lake = transaction.catalog().GetName();
  binder->EntryRetriever().SetSearchPath(
      {{lake, transaction.definitions()->FindSchema(table.schema_id)->name},
       {lake, DEFAULT_SCHEMA}});
  vector<string> names;
  for (const Column& column : table.columns) names.push_back(column.name);
  binder->bind_context.AddGenericBinding(0, "sorted table", names, ToLogicalTypes(table.columns));
  for (const SortKey& key : table.sorting->keys) {
    if (key.dialect != kDialect) continue;
    auto parsed = ParseSortKey(key);
    auto bound = ExpressionBinder(*binder, transaction.client()).Bind(parsed);
    if (bound->HasSubquery() || bound->HasParameter())
      Fail(ErrorKind::kUnsupported, "The sort key {} must depend only on its row", key.expression);
    ReferToChunk(bound);
    orders.emplace_back(
        key.descending ? OrderType::DESCENDING : OrderType::ASCENDING,
        key.nulls_first ? OrderByNullType::NULLS_FIRST : OrderByNullType::NULLS_LAST,
        std::move(bound));
  }
  return orders;
}

bool IsSortedBy(const Table& table, const std::string& column) {
  bool found = false;
  if (!table.sorting) return false;
  for (const SortKey& key : table.sorting->keys) {
    ForEachColumnName(*ParseSortKey(key), [&](const std::string& name) {
      found |= StringUtil::CIEquals(name, column);
    });
  }
  return found;
}

void RenameInSortKeys(LakeTransaction& transaction, Table& table, const std::string& from,
                      const std::string& to) {
  if (!IsSortedBy(table, from)) return;
  std::vector<SortKey> keys = table.sorting->keys;
  for (SortKey& key : keys) {
    if (key.dialect != kDialect) continue;
    const auto parsed = ParseSortKey(key);
    ForEachColumnName(*parsed, [&](std::string& name) {
      if (StringUtil::CIEquals(name, from)) name = to;
    });
    key.expression = StoreSql(*parsed, kNoAlias, {});
  }
  Replace(transaction, table.sorting, std::move(keys));
}

}  // namespace lochan::engine
