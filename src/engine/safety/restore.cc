#include "engine/safety/restore.h"

#include "engine/errors.h"
#include "engine/safety/restore_rows.h"
#include "engine/steward/history.h"

namespace lochan::engine {
namespace {

class Restorer {
 public:
  Restorer(LakeTransaction& transaction, const Snapshot& snapshot)
      : transaction_(transaction),
        snapshot_(snapshot),
        then_(transaction.DefinitionsAt(snapshot)),
        now_(transaction.definitions()) {}

  RestoredTable OneTable(const std::string& schema, const std::string& name, bool follows_renames) {
    const auto find = [&](const Definitions& definitions) {
      const auto home = definitions.FindSchema(schema);
      return home ? definitions.FindMember(home->id, name) : std::nullopt;
    };
    const auto holder = find(*now_);
    const auto present = holder ? now_->FindTable(*holder) : nullptr;
    auto past_id = find(*then_);
    if (follows_renames) {
      History history(transaction_);
      history.LimitTo(schema, name);
      past_id = history.SubjectAt(snapshot_);
    }
    auto past = then_->FindTable(past_id.value_or(ObjectId{-1}));
    if (!past && present) past = then_->FindTable(present->id);
    if (!past) {
      Fail(ErrorKind::kNotFound, "There was no table \"{}\" in schema \"{}\" at snapshot {}", name,
           schema, snapshot_.id.value);
    }
    if (holder && !present)
      Fail(ErrorKind::kInvalid, "A view is named \"{}\" now. Drop or rename it first", name);
    Table wanted = *past;
    if (past->id != find(*then_)) wanted.name = present ? present->name : name;
    wanted.schema_id =
        present ? present->schema_id : ProvideSchema(*then_->FindSchema(past->schema_id));
    if (present && !CanKeep(*present, *past)) transaction_.Drop(present->id);
    return Restore(std::move(wanted), past,
                   present && CanKeep(*present, *past) ? present : nullptr);
  }

  std::vector<RestoredTable> Everything() {
    transaction_.RequireToBeNext();
    std::vector<RestoredTable> results;
    for (const auto& [id, table] : now_->tables()) {
      const auto past = then_->FindTable(id);
      if (past && CanKeep(*table, *past)) {
        // Another may want its name. Restore() puts it back.
        if (*past != *table) Edit([&](Definitions& definitions) { definitions.Erase(id); });
        continue;
      }
      transaction_.Drop(id);
      if (!past)
        results.push_back({now_->FindSchema(table->schema_id)->name, table->name, "dropped"});
    }
    DropChanged(now_->views(), then_->views());
    DropChanged(now_->macros(), then_->macros());
    for (const auto& [id, schema] : now_->schemas()) {
      if (!then_->FindSchema(schema->name)) transaction_.Drop(id);
    }
    std::map<ObjectId, ObjectId> schemas;
    for (const auto& [id, schema] : then_->schemas()) {
      Schema present =
          *transaction_.definitions()->FindSchema(schemas[id] = ProvideSchema(*schema));
      if (std::exchange(present.tags, schema->tags) != schema->tags) Put(std::move(present));
    }
    AddMissing(then_->views(), schemas);
    AddMissing(then_->macros(), schemas);
    for (const auto& [id, past] : then_->tables()) {
      Table wanted = *past;
      wanted.schema_id = schemas.at(past->schema_id);
      const auto present = now_->FindTable(id);
      results.push_back(Restore(std::move(wanted), past,
                                present && CanKeep(*present, *past) ? present : nullptr));
    }
    return results;
  }

 private:
  // Readers take a table's types only ever to widen, so an earlier layout needs a new table.
  static bool CanKeep(const Table& present, const Table& past) {
    return present.id == past.id && SameLayout(present.columns, past.columns);
  }

  void Edit(const std::function<void(Definitions&)>& edit) { transaction_.Edit(edit); }

  template <typename T>
  void Put(T object) {
    Edit([&](Definitions& definitions) { definitions.Put(std::move(object)); });
  }

  template <typename T>
  ObjectId PutAsNew(T object) {
    const ObjectId id = object.id = transaction_.NewObjectId();
    object.uuid = NewUuid(transaction_.catalog().lake().environment());
    Put(std::move(object));
    return id;
  }

  ObjectId ProvideSchema(const Schema& past) {
    const auto present = transaction_.definitions()->FindSchema(past.name);
    return present ? present->id : PutAsNew(past);
  }

  template <typename T>
  void DropChanged(const Definitions::ById<T>& now, const Definitions::ById<T>& then) {
    for (const auto& [id, object] : now) {
      if (then.contains(id) && *then.at(id) == *object) {
        unchanged_.insert(id);
      } else {
        transaction_.Drop(id);
      }
    }
  }

  template <typename T>
  void AddMissing(const Definitions::ById<T>& then, const std::map<ObjectId, ObjectId>& schemas) {
    for (const auto& [id, past] : then) {
      if (unchanged_.contains(id)) continue;
      T object = *past;
      object.schema_id = schemas.at(past->schema_id);
      PutAsNew(std::move(object));
    }
  }

  // A partitioning or sorting that has ended can only come back under a new id.
  template <typename T>
  void Renew(std::optional<T>& wanted, const std::optional<T>& present) {
    if (!wanted) return;
    wanted->id =
        present && present->keys == wanted->keys ? present->id : transaction_.NewObjectId();
  }

  RestoredTable Restore(Table wanted, const std::shared_ptr<const Table>& past,
                        const std::shared_ptr<const Table>& kept) {
    const auto schema = transaction_.definitions()->FindSchema(wanted.schema_id);
    Renew(wanted.partitioning, kept ? kept->partitioning : std::nullopt);
    Renew(wanted.sorting, kept ? kept->sorting : std::nullopt);
    ObjectId id = past->id;
    bool was_edited = true;
    if (kept) {
      wanted.last_dropped_field = kept->last_dropped_field;
      was_edited = wanted != *kept;
      if (was_edited) {
        Put(std::move(wanted));
      } else if (!transaction_.definitions()->FindTable(id)) {
        Put(*kept);
      }
    } else {
      wanted.folder = AsFolder(wanted.path.Under(
          AsFolder(schema->path.Under(transaction_.catalog().lake().data_path()))));
      id = PutAsNew(std::move(wanted));
      CopyOptions(past->id, id);
    }
    const auto table = transaction_.definitions()->FindTable(id);
    const int64_t linked = RestoreRows(transaction_, table, past, snapshot_);
    const bool has_changed = was_edited || transaction_.HasChanged(*table);
    return {schema->name, table->name,
            kept ? (has_changed ? "restored" : "unchanged") : "recreated", linked};
  }

  void CopyOptions(ObjectId from, ObjectId to) {
    const Options options = transaction_.options();
    for (Option option : options.all()) {
      if (option.scope != OptionScope::kTable || option.scope_id != from) continue;
      option.scope_id = to;
      transaction_.SetOption(std::move(option));
    }
  }

  LakeTransaction& transaction_;
  Snapshot snapshot_;
  std::shared_ptr<const Definitions> then_;
  std::shared_ptr<const Definitions> now_;  // Before any of our edits.
  std::set<ObjectId> unchanged_;            // Views and macros.
};

}  // namespace

RestoredTable RestoreTable(LakeTransaction& transaction, const std::string& schema,
                           const std::string& name, const Snapshot& snapshot,
                           bool follows_renames) {
  return Restorer(transaction, snapshot).OneTable(schema, name, follows_renames);
}

std::vector<RestoredTable> RestoreLake(LakeTransaction& transaction, const Snapshot& snapshot) {
  return Restorer(transaction, snapshot).Everything();
}

}  // namespace lochan::engine
