#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/ids.h"
#include "core/paths.h"
#include "core/types.h"

namespace lochan {

// A comment is the tag "comment".
using Tags = std::map<std::string, std::string>;
inline constexpr const char* kCommentTag = "comment";

struct DefaultValue {
  std::string text;
  bool is_expression = false;  // SQL to evaluate for each row, and not the value's own text.

  bool operator==(const DefaultValue&) const = default;
};

struct Column {
  FieldId id;
  std::string name;
  Type type;
  bool nullable = true;
  std::optional<std::string> initial_default;  // The value in rows older than the column.
  std::optional<DefaultValue> default_value;
  Tags tags;
  std::vector<Column> children;  // A struct's fields, a list's element, a map's key and value.

  bool operator==(const Column&) const = default;
};

using Columns = std::vector<Column>;

// Visits parents before their children. `parent` is null at the top.
void ForEachField(const Columns& columns,
                  const std::function<void(const Column& field, const Column* parent)>& visit);
const Column* FindField(const Columns& columns, FieldId id);
// Whether rows have the same fields, names and types under both.
bool SameLayout(const Columns& left, const Columns& right);

struct Schema {
  ObjectId id;
  std::string uuid;
  std::string name;
  StoredPath path;
  Tags tags;

  bool operator==(const Schema&) const = default;
};

// What tables and views share, one namespace included.
struct Member {
  ObjectId id;
  std::string uuid;
  ObjectId schema_id;
  std::string name;
  Tags tags;

  bool operator==(const Member&) const = default;
};

struct Table : Member {
  StoredPath path;
  std::string folder;  // Where `path` leads in the lake as it is attached.
  Columns columns;

  bool operator==(const Table&) const = default;
};

struct View : Member {
  std::string dialect;
  std::string sql;
  std::vector<std::string> column_aliases;

  bool operator==(const View&) const = default;
};

// Every schema, table and view of a lake at one schema version. A copy shares the objects, so a
// transaction edits one of its own, and its commit writes the difference.
class Definitions {
 public:
  template <typename T>
  using ById = std::map<ObjectId, std::shared_ptr<const T>>;

  const ById<Schema>& schemas() const { return schemas_; }
  const ById<Table>& tables() const { return tables_; }
  const ById<View>& views() const { return views_; }

  // These give null for what is not there. Names match whatever their case.
  std::shared_ptr<const Schema> FindSchema(ObjectId id) const;
  std::shared_ptr<const Schema> FindSchema(std::string_view name) const;
  std::shared_ptr<const Table> FindTable(ObjectId id) const;
  std::shared_ptr<const View> FindView(ObjectId id) const;
  std::optional<ObjectId> FindMember(ObjectId schema, std::string_view name) const;

  // The schema's tables and views, by name.
  std::vector<ObjectId> Members(ObjectId schema) const;

  // Adds the object, or replaces the one with its id. The caller sees to it that the name is free.
  void Put(Schema schema);
  void Put(Table table);
  void Put(View view);
  void Erase(ObjectId id);

 private:
  using MemberKey = std::pair<ObjectId, std::string>;

  template <typename T>
  void PutMember(ById<T>& members, T member);

  ById<Schema> schemas_;
  ById<Table> tables_;
  ById<View> views_;
  std::map<std::string, ObjectId> schema_names_;
  std::map<MemberKey, ObjectId> member_names_;
};

// One object before and after a transaction. Null on the side where it does not exist.
template <typename T>
struct Edit {
  std::shared_ptr<const T> before;
  std::shared_ptr<const T> after;
};

// In the order of their ids, so new objects come last, in the order in which they were made.
struct DefinitionEdits {
  std::vector<Edit<Schema>> schemas;
  std::vector<Edit<Table>> tables;
  std::vector<Edit<View>> views;

  bool empty() const { return schemas.empty() && tables.empty() && views.empty(); }
};

DefinitionEdits Difference(const Definitions& before, const Definitions& after);

}  // namespace lochan
