#include "formats/iceberg/requests.h"

#include <set>

#include "core/error.h"
#include "core/text.h"
#include "formats/iceberg/lake_columns.h"
#include "formats/iceberg/metadata_json.h"

namespace lochan::formats::iceberg {
namespace {

// Gives the messages of `read` their subject.
template <typename Read>
auto ReadRequest(std::string_view body, const Read& read) {
  try {
    return read(ParseJson(body));
  } catch (const Error& error) {
    throw Error(error.kind(), "The request cannot be taken: {}", error.what());
  }
}

std::string CheckedName(const std::string& name) {
  if (name.empty() || name.find('\0') != std::string::npos)
    throw Error(ErrorKind::kInvalid, "a name is empty or has a NUL");
  return name;
}

std::string NamespaceIn(const Json& object) {
  const auto& levels = ListAt(object, "namespace");
  if (levels.size() != 1)
    throw Error(ErrorKind::kUnsupported, "a namespace is a schema, and has exactly one level");
  return CheckedName(AsText(levels[0], "namespace"));
}

TableName TableNameIn(const Json& identifier) {
  return {NamespaceIn(identifier), CheckedName(TextAt(identifier, "name"))};
}

TableCommit CommitIn(TableName name, const Json& json) {
  TableCommit commit{std::move(name), TextOfJson(json)};
  RequireKey(json, "updates");
  for (const Json& requirement : ListAt(json, "requirements"))
    commit.creates |= TextAt(requirement, "type") == "assert-create";
  for (const Json& update : ListAt(json, "updates")) {
    const std::string& action = TextAt(update, "action");
    if (action == "assign-uuid") commit.uuid = FoldCase(TextAt(update, "uuid"));
    if (action == "add-snapshot")
      commit.last_snapshot = SnapshotOfJson(RequireKey(update, "snapshot")).id;
  }
  return commit;
}

}  // namespace

NewNamespace ParseNewNamespace(std::string_view body) {
  return ReadRequest(body, [](const Json& json) {
    return NewNamespace{NamespaceIn(json), TextMapAt(json, "properties")};
  });
}

PropertyChanges ParsePropertyChanges(std::string_view body) {
  return ReadRequest(body, [](const Json& json) {
    PropertyChanges changes{TextMapAt(json, "updates")};
    for (const Json& key : ListAt(json, "removals")) {
      if (changes.updates.contains(changes.removals.emplace_back(AsText(key, "removals"))))
        throw Error(ErrorKind::kInvalid, "it both sets and removes a property");
    }
    return changes;
  });
}

std::pair<TableName, TableName> ParseRename(std::string_view body) {
  return ReadRequest(body, [](const Json& json) {
    return std::pair(TableNameIn(RequireKey(json, "source")),
                     TableNameIn(RequireKey(json, "destination")));
  });
}

NewTable ParseNewTable(std::string_view body) {
  return ReadRequest(body, [](const Json& json) {
    const Json* spec = FindKey(json, "partition-spec");
    const Json* order = FindKey(json, "write-order");
    TableMetadata wanted{.location = MaybeTextAt(json, "location").value_or(""),
                         .schemas = {SchemaOfJson(RequireKey(json, "schema"))},
                         .specs = {spec != nullptr ? SpecOfJson(*spec) : PartitionSpec()},
                         .sort_orders = {order != nullptr ? SortOrderOfJson(*order) : SortOrder()},
                         .properties = TextMapAt(json, "properties")};
    wanted.schemas[0].id = wanted.specs[0].id = wanted.sort_orders[0].id = 0;
    const auto ids = Renumber(wanted.schemas[0].columns);
    const auto follow = [&](FieldId& field) {
      if (!ids.contains(field))
        throw Error(ErrorKind::kInvalid, "its schema has no field {}", field.value);
      field = ids.at(field);
    };
    for (FieldId& field : wanted.schemas[0].identifier_fields) follow(field);
    for (PartitionField& field : wanted.specs[0].fields) follow(field.source);
    for (SortField& field : wanted.sort_orders[0].fields) follow(field.source);
    return NewTable{CheckedName(TextAt(json, "name")), FlagAt(json, "stage-create"),
                    std::move(wanted)};
  });
}

TableCommit ParseCommit(TableName name, std::string_view body) {
  return ReadRequest(body, [&](const Json& json) { return CommitIn(name, json); });
}

std::vector<TableCommit> ParseTransaction(std::string_view body) {
  return ReadRequest(body, [](const Json& json) {
    std::vector<TableCommit> commits;
    std::set<TableName> names;
    RequireKey(json, "table-changes");
    for (const Json& change : ListAt(json, "table-changes")) {
      const TableName name = TableNameIn(RequireKey(change, "identifier"));
      if (!names.insert({FoldCase(name.schema), FoldCase(name.table)}).second)
        throw Error(ErrorKind::kInvalid, "it names the table \"{}\" twice", name.table);
      commits.push_back(CommitIn(name, change));
    }
    return commits;
  });
}

}  // namespace lochan::formats::iceberg
