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

FieldId Table::NextFieldId() const {
  FieldId last = last_dropped_field.value_or(FieldId{});
  ForEachField(columns,
               [&](const Column& field, const Column*) { last = std::max(last, field.id); });
  return last.Next();
}

void Table::ReserveFieldsBelow(FieldId next) {
  last_dropped_field.reset();
  if (NextFieldId() < next) last_dropped_field = FieldId{next.value - 1};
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

std::shared_ptr<const Macro> Definitions::FindMacro(ObjectId id) const {
  return FindById(macros_, id);
}

std::shared_ptr<const Macro> Definitions::FindMacro(ObjectId schema, std::string_view name,
                                                    bool gives_table) const {
  const auto found = macro_names_.find({{schema, FoldCase(name)}, gives_table});
  return found == macro_names_.end() ? nullptr : FindMacro(found->second);
}

std::vector<ObjectId> Definitions::Macros(ObjectId schema) const {
  std::vector<ObjectId> ids;
  for (const auto& [id, macro] : macros_) {
    if (macro->schema_id == schema) ids.push_back(id);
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

void Definitions::Put(Macro macro) {
  const ObjectId id = macro.id;
  Erase(id);
  macro_names_[{{macro.schema_id, FoldCase(macro.name)}, macro.gives_table}] = id;
  macros_[id] = std::make_shared<const Macro>(std::move(macro));
}

void Definitions::Erase(ObjectId id) {
  if (const auto node = macros_.extract(id)) {
    const Macro& macro = *node.mapped();
    macro_names_.erase({{macro.schema_id, FoldCase(macro.name)}, macro.gives_table});
  }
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
          EditsBetween(before.views(), after.views()),
          EditsBetween(before.macros(), after.macros())};
}

}  // namespace lochan
