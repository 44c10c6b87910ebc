#include "engine/steward/table_text.h"

#include "core/indexes.h"
#include "core/partitioning.h"
#include "core/text.h"
#include "engine/ddl/arrangement.h"
#include "engine/errors.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

template <typename Key>
vector<Key> ParseKeys(const Table& table, const std::vector<std::string>& items,
                      vector<Key> (*parse)(const string&, ParserOptions)) {
  vector<Key> keys;
  for (const std::string& item : items) {
    if (item.empty()) continue;
    try {
      std::ranges::move(parse(FindColumnNamed(table, item) != nullptr ? Quote(item) : item, {}),
                        std::back_inserter(keys));
    } catch (const ParserException&) {
      Fail(ErrorKind::kInvalid, "\"{}\" is neither a column of \"{}\" nor a list of keys", item,
           table.name);
    }
  }
  return keys;
}

}  // namespace

std::string TypeText(const Column& column) { return ToLogicalType(column).ToString(); }

std::optional<std::string> DefaultText(const Column& column) {
  if (!column.default_value) return std::nullopt;
  return column.default_value->text;
}

std::optional<std::string> CommentOf(const Tags& tags) {
  const auto found = tags.find(kCommentTag);
  return found != tags.end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::string> PartitionKeyTexts(const Table& table) {
  std::vector<std::string> keys;
  if (!table.partitioning) return keys;
  for (const PartitionKey& key : table.partitioning->keys) {
    const Column* column = FindField(table.columns, key.field);
    std::string name = KeywordHelper::WriteOptionallyQuoted(column != nullptr ? column->name : "?");
    if (key.transform == Transform::kBucket) name = std::format("{}, {}", key.buckets, name);
    keys.push_back(key.transform == Transform::kIdentity
                       ? name
                       : std::format("{}({})", ToString(key.transform), name));
  }
  return keys;
}

std::optional<std::string> PartitioningText(const Table& table) {
  if (!table.partitioning) return std::nullopt;
  return Join(PartitionKeyTexts(table), ", ");
}

std::optional<std::string> SortingText(const Table& table) {
  if (!table.sorting) return std::nullopt;
  std::vector<std::string> keys;
  for (const SortKey& key : table.sorting->keys)
    keys.push_back(key.expression + (key.descending ? " DESC" : "") +
                   (key.nulls_first ? " NULLS FIRST" : ""));
  return Join(keys, ", ");
}

std::string SqlName(const LakeTransaction& transaction, const std::string& schema,
                    const std::string& name) {
  return std::format("{}.{}.{}", Quote(transaction.catalog().GetName()), Quote(schema),
                     Quote(name));
}

std::string SqlName(LakeTransaction& transaction, const Table& table) {
  return SqlName(transaction, transaction.definitions()->FindSchema(table.schema_id)->name,
                 table.name);
}

std::string ExpressionSql(const std::string& text) {
  // If it stands both alone and in brackets, it closes none of those around it.
  std::string sql = "(" + text + "\n)";
  try {
    if (Parser::ParseExpressionList(text).size() == 1 &&
        Parser::ParseExpressionList(sql).size() == 1)
      return sql;
  } catch (const ParserException& error) {
    Fail(ErrorKind::kInvalid, "{} is no SQL expression: {}", Quote(text, '\''), MessageOf(error));
  }
  Fail(ErrorKind::kInvalid, "{} must be one SQL expression", Quote(text, '\''));
}

const Column& RequireTimeColumn(const Table& table, const std::optional<std::string>& name) {
  const Column* column = name ? &RequireColumn(table, *name) : TimeColumnOf(table);
  if (column != nullptr && IsOfTimes(*column)) return *column;
  Fail(ErrorKind::kInvalid, "\"{}\" has no column {}of dates or timestamps", table.name,
       name ? Quote(*name) + " " : "");
}

std::string Comparable(const std::string& value, const Column& column) {
  if (column.type.id != TypeId::kVariant) return value;
  // JSON alone would not tell a date from its text.
  return std::format(
      "if({0} IS NULL, NULL, {{'json': variant_normalize({0})::JSON, "
      "'bytes': variant_to_parquet_variant(variant_normalize({0}))::VARCHAR}})",
      value);
}

std::string Shown(const std::string& comparable, const Column& column) {
  return column.type.id == TypeId::kVariant ? comparable + "['json']" : comparable;
}

const Column* FindColumnNamed(const Table& table, const std::string& name) {
  const auto found = std::ranges::find_if(
      table.columns, [&](const Column& column) { return StringUtil::CIEquals(column.name, name); });
  return found != table.columns.end() ? &*found : nullptr;
}

const Column& RequireColumn(const Table& table, const std::string& name) {
  if (const Column* column = FindColumnNamed(table, name)) return *column;
  Fail(ErrorKind::kNotFound, "Table \"{}\" has no column \"{}\"", table.name, name);
}

std::vector<std::string> ColumnsNamed(const Table& table, const std::vector<std::string>& items) {
  std::vector<std::string> names;
  for (const std::string& item : items) {
    const bool is_one = FindColumnNamed(table, item) != nullptr;
    for (std::string_view part :
         is_one ? std::vector<std::string_view>{item} : SplitOutsideQuotes(item, ',')) {
      std::string name(part);
      if (!is_one) StringUtil::Trim(name);
      names.push_back(RequireColumn(table, is_one ? name : Unquote(name)).name);
    }
  }
  return names;
}

Table Arranged(LakeTransaction& transaction, Table table, const Arrangement& arrangement) {
  if (const auto& items = arrangement.partition_by)
    SetPartitionKeys(transaction, table, ParseKeys(table, *items, Parser::ParseExpressionList));
  if (const auto& items = arrangement.sort_by)
    SetSortKeys(transaction, table, ParseKeys(table, *items, Parser::ParseOrderList));
  return table;
}

}  // namespace lochan::engine
