#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/attach/transaction.h"

// A table's parts as SQL spells them, and as users name them.
namespace lochan::engine {

std::string TypeText(const Column& column);
std::optional<std::string> DefaultText(const Column& column);
std::optional<std::string> CommentOf(const Tags& tags);
std::vector<std::string> PartitionKeyTexts(const Table& table);
std::optional<std::string> PartitioningText(const Table& table);
std::optional<std::string> SortingText(const Table& table);

std::string SqlName(const LakeTransaction& transaction, const std::string& schema,
                    const std::string& name);
std::string SqlName(LakeTransaction& transaction, const Table& table);
// In brackets. Anything but one expression is kInvalid.
std::string ExpressionSql(const std::string& text);

// SQL for a form of the column's value that can be compared with any other, as variants of two
// types cannot, and for what to show of that form: for a variant, its JSON.
std::string Comparable(const std::string& value, const Column& column);
std::string Shown(const std::string& comparable, const Column& column);

// Whatever its case. The first gives null for a name that the table lacks.
const Column* FindColumnNamed(const Table& table, const std::string& name);
const Column& RequireColumn(const Table& table, const std::string& name);
// The one that is named, or else as TimeColumnOf() has it.
const Column& RequireTimeColumn(const Table& table, const std::optional<std::string>& name);
// Each item is a column's name, or several with commas between them.
std::vector<std::string> ColumnsNamed(const Table& table, const std::vector<std::string>& items);

// Each item is a column's name as it is, or else SQL for some keys, such as `year(day), region`.
struct Arrangement {
  std::optional<std::vector<std::string>> partition_by;
  std::optional<std::vector<std::string>> sort_by;
};
// What is not given stays as it is.
Table Arranged(LakeTransaction& transaction, Table table, const Arrangement& arrangement);

}  // namespace lochan::engine
