#include "formats/follow_schema.h"

#include <algorithm>
#include <utility>

#include "core/widening.h"

namespace lochan::formats {
namespace {

class SchemaFollower {
 public:
  SchemaFollower(const OutsideSchema& source, const std::map<FieldId, std::string>& stored_names,
                 FieldId& next)
      : source_(source), stored_names_(stored_names), next_(next), first_free_(next) {
    if (source.has_lasting_ids) next_ = std::max(next_, source.stored_as.rbegin()->first.Next());
  }

  FollowedSchema Run(const Columns& table) && {
    followed_.schema.columns = FollowFields(source_.columns, table);
    for (const FieldId wanted : source_.partition_columns) {
      for (const auto& [id, source_id] : followed_.source_ids) {
        if (source_id == wanted) followed_.schema.partition_columns.push_back(id);
      }
    }
    for (const PartitionKey& key : source_.partition_keys) {
      for (const auto& [id, source_id] : followed_.source_ids) {
        if (source_id == key.field)
          followed_.schema.partition_keys.push_back({id, key.transform, key.buckets});
      }
    }
    return std::move(followed_);
  }

 private:
  const Column* FindHeir(const Column& field, const Columns& present) const {
    const auto found = std::ranges::find_if(present, [&](const Column& own) {
      const auto name = stored_names_.find(own.id);
      return name != stored_names_.end() && name->second == source_.stored_as.at(field.id).name &&
             CanBecome(own, field);
    });
    return found == present.end() ? nullptr : &*found;
  }

  bool CanBecome(const Column& own, const Column& field) const {
    if (!CanWiden(own.type, field.type)) return false;
    if (field.type.id == TypeId::kStruct) {
      return std::ranges::any_of(field.children, [&](const Column& part) {
        return FindHeir(part, own.children) != nullptr;
      });
    }
    return std::ranges::equal(own.children, field.children,
                              [&](const Column& a, const Column& b) { return CanBecome(a, b); });
  }

  Columns FollowFields(const Columns& fields, const Columns& present) {
    Columns all;
    for (const Column& field : fields) all.push_back(Follow(field, FindHeir(field, present)));
    if (!source_.has_lasting_ids) std::ranges::sort(all, {}, &Column::id);
    return all;
  }

  // With the source's own, its files have the ids of the lake, and other formats can share them.
  FieldId NewId(const Column& field) {
    if (source_.has_lasting_ids && field.id >= first_free_) return field.id;
    return std::exchange(next_, next_.Next());
  }

  Column Follow(const Column& field, const Column* own) {
    Column column = own != nullptr ? *own : Column{NewId(field)};
    if (own == nullptr) followed_.new_fields.insert(column.id);
    column.name = field.name;
    column.type = field.type;
    column.nullable = true;
    column.tags.insert(field.tags.begin(), field.tags.end());
    followed_.source_ids[column.id] = field.id;
    followed_.schema.stored_as[column.id] = source_.stored_as.at(field.id);
    const Columns parts = std::exchange(column.children, {});
    if (field.type.id == TypeId::kStruct) {
      column.children = FollowFields(field.children, parts);
      return column;
    }
    for (size_t i = 0; i < field.children.size(); ++i)
      column.children.push_back(Follow(field.children[i], own != nullptr ? &parts[i] : nullptr));
    return column;
  }

  const OutsideSchema& source_;
  const std::map<FieldId, std::string>& stored_names_;
  FieldId& next_;
  FieldId first_free_;
  FollowedSchema followed_;
};

}  // namespace

FollowedSchema FollowSchema(const OutsideSchema& source, const Columns& table,
                            const std::map<FieldId, std::string>& stored_names, FieldId& next) {
  return SchemaFollower(source, stored_names, next).Run(table);
}

}  // namespace lochan::formats
