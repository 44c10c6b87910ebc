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
#include "core/transforms.h"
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

struct PartitionKey {
  FieldId field;
  Transform transform = Transform::kIdentity;
  int32_t buckets = 0;
  bool was_retyped = false;  // So older files may have been hashed as another type.

  bool operator==(const PartitionKey&) const = default;
};

// It and a sorting never change: another takes its place, with a new id.
struct Partitioning {
  ObjectId id;
  std::vector<PartitionKey> keys;

  bool operator==(const Partitioning&) const = default;
};

struct SortKey {
  std::string expression;
  std::string dialect;
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const SortKey&) const = default;
};

struct Sorting {
  ObjectId id;
  std::vector<SortKey> keys;

  bool operator==(const Sorting&) const = default;
};

struct Table : Member {
  StoredPath path;
  std::string folder;  // Where `path` leads in the lake as it is attached.
  Columns columns;
  // The highest id that a field since dropped has had, if none that is left has a higher one.
  // Files may still hold that field, so its id is never given out again.
  std::optional<FieldId> last_dropped_field;
  std::optional<Partitioning> partitioning;
  std::optional<Sorting> sorting;

  FieldId NextFieldId() const;
  // Call it after a change to `columns`, with what NextFieldId() gave before.
  void ReserveFieldsBelow(FieldId next);

  bool operator==(const Table&) const = default;
};

struct View : Member {
  std::string dialect;
  std::string sql;
  std::vector<std::string> column_aliases;

  bool operator==(const View&) const = default;
};

inline constexpr const char* kUnknownType = "unknown";

struct MacroParameter {
  std::string name;
  std::string type = kUnknownType;
  std::optional<std::string> default_text;
  std::string default_type = kUnknownType;  // Unknown where there is no default.

  bool operator==(const MacroParameter&) const = default;
};

struct MacroOverload {
  std::string dialect;
  std::string sql;
  std::vector<MacroParameter> parameters;

  bool operator==(const MacroOverload&) const = default;
};

// Scalar macros and table macros each have a namespace of their own.
struct Macro : Member {
  bool gives_table = false;
  std::vector<MacroOverload> overloads;

  bool operator==(const Macro&) const = default;
};

// Every named object of a lake at one schema version. A copy shares the objects, so a
// transaction edits one of its own, and its commit writes the difference.
class Definitions {
 public:
  template <typename T>
  using ById = std::map<ObjectId, std::shared_ptr<const T>>;

  const ById<Schema>& schemas() const { return schemas_; }
  const ById<Table>& tables() const { return tables_; }
  const ById<View>& views() const { return views_; }
  const ById<Macro>& macros() const { return macros_; }

  // These give null for what is not there. Names match whatever their case.
  std::shared_ptr<const Schema> FindSchema(ObjectId id) const;
  std::shared_ptr<const Schema> FindSchema(std::string_view name) const;
  std::shared_ptr<const Table> FindTable(ObjectId id) const;
  std::shared_ptr<const View> FindView(ObjectId id) const;
  std::optional<ObjectId> FindMember(ObjectId schema, std::string_view name) const;
  std::shared_ptr<const Macro> FindMacro(ObjectId id) const;
  std::shared_ptr<const Macro> FindMacro(ObjectId schema, std::string_view name,
                                         bool gives_table) const;

  // The schema's tables and views, by name.
  std::vector<ObjectId> Members(ObjectId schema) const;
  std::vector<ObjectId> Macros(ObjectId schema) const;

  // Adds the object, or replaces the one with its id. The caller sees to it that the name is free.
  void Put(Schema schema);
  void Put(Table table);
  void Put(View view);
  void Put(Macro macro);
  void Erase(ObjectId id);

 private:
  using MemberKey = std::pair<ObjectId, std::string>;

  template <typename T>
  void PutMember(ById<T>& members, T member);

  ById<Schema> schemas_;
  ById<Table> tables_;
  ById<View> views_;
  ById<Macro> macros_;
  std::map<std::string, ObjectId> schema_names_;
  std::map<MemberKey, ObjectId> member_names_;
  std::map<std::pair<MemberKey, bool>, ObjectId> macro_names_;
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
  std::vector<Edit<Macro>> macros;

  bool empty() const {
    return schemas.empty() && tables.empty() && views.empty() && macros.empty();
  }
};

DefinitionEdits Difference(const Definitions& before, const Definitions& after);

}  // namespace lochan
