#include "core/definitions.h"

#include <algorithm>

#include "core/text.h"

namespace lochan {
namespace {

template <typename T>
std::shared_ptr<const T> FindById(const Definitions::ById<T>& objects, ObjectId id) {
  const auto found = objects.find(id);
  return found == objects.end() ? nullptr : found->second;
}

template <typename T>
std::vector<Edit<T>> EditsBetween(const Definitions::ById<T>& before,
                                  const Definitions::ById<T>& after) {
  std::vector<Edit<T>> edits;
  for (const auto& [id, old] : before) {
    auto now = FindById(after, id);
    if (now != old && (!now || *now != *old)) edits.push_back({old, std::move(now)});
  }
  for (const auto& [id, now] : after) {
    if (!before.contains(id)) edits.push_back({nullptr, now});
  }
  return edits;
}

void VisitFields(const Columns& columns, const Column* parent,
                 const std::function<void(const Column&, const Column*)>& visit) {
  for (const Column& column : columns) {
    visit(column, parent);
    VisitFields(column.children, &column, visit);
  }
}

}  // namespace

void ForEachField(const Columns& columns,
                  const std::function<void(const Column&, const Column*)>& visit) {
  VisitFields(columns, nullptr, visit);
}

const Column* FindField(const Columns& columns, FieldId id) {
  for (const Column& column : columns) {
    if (column.id == id) return &column;
    if (const Column* child = FindField(column.children, id)) return child;
  }
  return nullptr;
}

bool SameLayout(const Columns& left, const Columns& right) {
  return std::ranges::equal(left, right, [](const Column& a, const Column& b) {
    return a.id == b.id && a.name == b.name && a.type == b.type &&
           SameLayout(a.children, b.children);
  });
}

std::shared_ptr<const Schema> Definitions::FindSchema(ObjectId id) const {
  return FindById(schemas_, id);
}

std::shared_ptr<const Schema> Definitions::FindSchema(std::string_view name) const {
  const auto found = schema_names_.find(FoldCase(name));
  return found == schema_names_.end() ? nullptr : FindSchema(found->second);
}

std::shared_ptr<const Table> Definitions::FindTable(ObjectId id) const {
  return FindById(tables_, id);
}

std::shared_ptr<const View> Definitions::FindView(ObjectId id) const {
  return FindById(views_, id);
}

std::optional<ObjectId> Definitions::FindMember(ObjectId schema, std::string_view name) const {
  const auto found = member_names_.find({schema, FoldCase(name)});
  if (found == member_names_.end()) return std::nullopt;
  return found->second;
}

std::vector<ObjectId> Definitions::Members(ObjectId schema) const {
  std::vector<ObjectId> ids;
  for (auto it = member_names_.lower_bound({schema, ""});
       it != member_names_.end() && it->first.first == schema; ++it) {
    ids.push_back(it->second);
  }
  return ids;
}

void Definitions::Put(Schema schema) {
  const ObjectId id = schema.id;
  Erase(id);
  schema_names_[FoldCase(schema.name)] = id;
  schemas_[id] = std::make_shared<const Schema>(std::move(schema));
}

template <typename T>
void Definitions::PutMember(ById<T>& members, T member) {
  const ObjectId id = member.id;
  Erase(id);
  member_names_[{member.schema_id, FoldCase(member.name)}] = id;
  members[id] = std::make_shared<const T>(std::move(member));
}

void Definitions::Put(Table table) { PutMember(tables_, std::move(table)); }

void Definitions::Put(View view) { PutMember(views_, std::move(view)); }

void Definitions::Erase(ObjectId id) {
  if (auto schema = schemas_.extract(id)) schema_names_.erase(FoldCase(schema.mapped()->name));
  const auto erase_member = [&](auto member) {
    if (member) member_names_.erase({member.mapped()->schema_id, FoldCase(member.mapped()->name)});
  };
  erase_member(tables_.extract(id));
  erase_member(views_.extract(id));
}

DefinitionEdits Difference(const Definitions& before, const Definitions& after) {
  if (&before == &after) return {};
  return {EditsBetween(before.schemas(), after.schemas()),
          EditsBetween(before.tables(), after.tables()),
          EditsBetween(before.views(), after.views())};
}

}  // namespace lochan
