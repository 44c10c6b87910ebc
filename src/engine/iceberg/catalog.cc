#include "engine/iceberg/catalog.h"

#include <list>

#include "core/conflicts.h"
#include "core/text.h"
#include "engine/access/caller.h"
#include "engine/ddl/alter.h"
#include "engine/ddl/edits.h"
#include "engine/errors.h"
#include "engine/functions/call.h"
#include "engine/iceberg/commit/change_definition.h"
#include "engine/iceberg/commit/change_rows.h"
#include "formats/iceberg/locations.h"

namespace lochan::engine {

class ServedTables::Impl {
 public:
  explicit Impl(int64_t snapshots) : snapshots_(snapshots) {}

  std::shared_ptr<const Publication> Publish(Publisher::Request request) {
    const std::string key = std::format("{} {}", request.table->id.value, request.folders.served);
    request.snapshots = snapshots_;
    auto publication = Use(key, std::nullopt)->Publish(std::move(request));
    Use(key, publication->file_count + publication->metadata.snapshots.size());
    return publication;
  }

 private:
  struct Kept {
    std::string key;
    std::shared_ptr<Publisher> publisher = std::make_shared<Publisher>();
    size_t weight = 0;
  };

  // It forgets those that were used least lately. Their files stay, and are found again.
  std::shared_ptr<Publisher> Use(const std::string& key, std::optional<size_t> weight) {
    constexpr size_t kMostWeight = 400'000;  // At about 700 bytes each.
    constexpr size_t kMostTables = 2000;
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(kept_, key, &Kept::key);
    found == kept_.end() ? kept_.push_front({key}) : kept_.splice(kept_.begin(), kept_, found);
    weight_ -= kept_.front().weight;
    weight_ += kept_.front().weight = weight.value_or(kept_.front().weight);
    for (; kept_.size() > 1 && (weight_ > kMostWeight || kept_.size() > kMostTables);
         kept_.pop_back())
      weight_ -= kept_.back().weight;
    return kept_.front().publisher;
  }

  int64_t snapshots_;
  std::mutex mutex_;
  std::list<Kept> kept_;
  size_t weight_ = 0;
};

ServedTables::ServedTables(int64_t snapshots) : impl_(std::make_unique<Impl>(snapshots)) {}
ServedTables::~ServedTables() = default;

// A connection with an open transaction, which rolls back unless it is committed.
class IcebergCatalog::Work {
 public:
  using enum IcebergRefusal::Reason;

  explicit Work(const Setting& setting) : setting_(setting), connection_(setting.database) {
    ActFor(context(), setting.caller);
    connection_.BeginTransaction();
    transaction_ = &LakeTransaction::Of(context(), LakeCatalog::Named(context(), setting.alias));
  }

  ClientContext& context() const { return *connection_.context; }
  LakeTransaction& transaction() const { return *transaction_; }
  Lake& lake() const { return transaction_->catalog().lake(); }

  std::shared_ptr<const Schema> SchemaNamed(const std::string& name) const {
    if (auto schema = transaction_->definitions()->FindSchema(name)) return schema;
    transaction_->NoteIfHidden(name, "", std::nullopt);
    throw IcebergRefusal(kNoNamespace, std::format("The lake has no schema \"{}\"", name));
  }

  std::shared_ptr<const Table> TableNamed(const TableName& name) const {
    const auto definitions = transaction_->definitions();
    const auto schema = definitions->FindSchema(name.schema);
    const auto id = schema ? definitions->FindMember(schema->id, name.table) : std::nullopt;
    if (auto table = id ? definitions->FindTable(*id) : nullptr) return table;
    transaction_->NoteIfHidden(name.schema, name.table, std::nullopt);
    throw IcebergRefusal(kNoTable, std::format("The lake has no table \"{}\" in schema \"{}\"{}",
                                               name.table, name.schema, id ? ", only a view" : ""));
  }

  void RequireFreeName(const TableName& name) const {
    RequireRole(context(), {Right::kWrite, name.schema, name.table});
    if (transaction_->definitions()->FindMember(SchemaNamed(name.schema)->id, name.table))
      throw IcebergRefusal(kExists,
                           std::format("A table or view \"{}\" already exists", name.table));
  }

  IcebergFolders Folders(const Table& table) const {
    return FoldersOf(context(), lake().data_path(),
                     *transaction_->definitions()->FindSchema(table.schema_id), table);
  }

  // Clients read the files themselves, so they cannot be held to a tenant.
  std::shared_ptr<const Publication> Publish(const std::shared_ptr<const Table>& table,
                                             bool with_sources = false) const {
    RequireAllRows(*transaction_, *table);
    return setting_.served.impl_->Publish({.context = context(),
                                           .lake = lake(),
                                           .table = table,
                                           .through = transaction_->snapshot(),
                                           .folders = Folders(*table),
                                           .with_sources = with_sources,
                                           .check = setting_.check});
  }

  std::shared_ptr<const Publication> Blank(const TableName& name,
                                           const std::optional<std::string>& uuid) const {
    RequireFreeName(name);
    if (lake().encrypted())
      Fail(ErrorKind::kUnsupported,
           "The lake is encrypted, and Iceberg's clients write plain files");
    Publication blank{
        std::make_shared<const Table>(BlankTable(*transaction_, name.schema, name.table, uuid))};
    blank.folders = Folders(*blank.table);
    blank.metadata = iceberg::DescribeTable(*blank.table, blank.folders.locations(), 0);
    return std::make_shared<const Publication>(std::move(blank));
  }

  // Gives the last snapshot that it adds.
  std::optional<iceberg::ClientSnapshot> Take(const iceberg::TableCommit& commit,
                                              const Publication& base) const {
    const iceberg::Updated updated = iceberg::ApplyCommit(base.metadata, commit);
    if (AsFolder(iceberg::PathOfLocation(updated.table.location)) != base.folders.served)
      Fail(ErrorKind::kUnsupported, "The lake decides a table's location");
    Table table = DefinedAsClient(*transaction_, *base.table, base.metadata, updated.table,
                                  updated.keeps_rows && !commit.creates);
    if (commit.creates) {
      AddTable(*transaction_, std::move(table), OnCreateConflict::ERROR_ON_CONFLICT);
    } else {
      AlterWhole(*transaction_, base.table, std::move(table));
    }
    try {
      ChangeRowsAsClient(*transaction_, *transaction_->definitions()->FindTable(base.table->id),
                         base, updated, setting_.check);
    } catch (const Exception& error) {
      // They are the client's files, and not the lake's.
      const ErrorData failure(error);
      if (!HasKind(failure, ErrorKind::kNotFound) && !HasKind(failure, ErrorKind::kCorrupt)) throw;
      Fail(ErrorKind::kInvalid, "{}", MessageOf(failure));
    }
    if (updated.added.empty()) return std::nullopt;
    iceberg::ClientSnapshot last{updated.added.back().id, updated.added.back().summary};
    if (updated.added.size() > 1) last.summary["operation"] = "overwrite";
    return last;
  }

  void Commit(const std::string& what, std::optional<std::string> extra_info = std::nullopt) const {
    setting_.check();
    transaction_->SetNote({std::nullopt, "Iceberg: " + what, std::move(extra_info)});
    transaction_->Commit();
  }

 private:
  const Setting& setting_;
  Connection connection_;
  LakeTransaction* transaction_ = nullptr;
};

template <typename Body>
auto IcebergCatalog::Run(const Body& body) {
  try {
    const Work work(setting_);
    return body(work);
  } catch (const Exception& error) {
    using enum ExceptionType;
    const ErrorData failure(error);
    const bool is_callers =
        std::ranges::count(std::array{BINDER, CATALOG, CONVERSION, INVALID_INPUT}, failure.Type()) >
        0;
    if (is_callers && !failure.ExtraInfo().contains("lochan_kind"))
      throw Error(ErrorKind::kInvalid, "{}", failure.RawMessage());
    throw ToError(failure);
  }
}

std::vector<std::string> IcebergCatalog::ListSchemas() {
  return Run([](const Work& work) {
    std::vector<std::string> names;
    const auto definitions = work.transaction().definitions();
    for (const auto& [id, schema] : definitions->schemas()) names.push_back(schema->name);
    std::ranges::sort(names);
    return names;
  });
}

IcebergCatalog::Properties IcebergCatalog::DescribeSchema(const std::string& name) {
  return Run([&](const Work& work) {
    const auto schema = work.SchemaNamed(name);
    Properties properties = iceberg::PropertiesOf(schema->tags);
    std::string folder =
        LocateFolder(*work.context().db, schema->path.Under(work.lake().data_path()));
    folder.pop_back();
    properties["location"] = iceberg::LocationOfPath(folder);
    return properties;
  });
}

void IcebergCatalog::CreateSchema(const iceberg::NewNamespace& request) {
  Run([&](const Work& work) {
    RequireRole(work.context(), {Right::kWrite, request.name});
    LakeTransaction& transaction = work.transaction();
    if (request.properties.contains("location"))
      Fail(ErrorKind::kUnsupported, "The lake decides a schema's location");
    if (!AddSchema(transaction, request.name, OnCreateConflict::IGNORE_ON_CONFLICT))
      throw IcebergRefusal(Work::kExists,
                           std::format("Schema \"{}\" already exists", request.name));
    Schema schema = *work.SchemaNamed(request.name);
    iceberg::SetProperties(schema.tags, request.properties);
    transaction.Edit([&](Definitions& definitions) { definitions.Put(schema); });
    work.Commit("create schema");
  });
}

IcebergCatalog::Properties IcebergCatalog::AlterSchema(const std::string& name,
                                                       const iceberg::PropertyChanges& changes) {
  return Run([&](const Work& work) {
    Schema schema = *work.SchemaNamed(name);
    RequireRole(work.context(), {Right::kWrite, schema.name});
    if (changes.updates.contains("location"))
      Fail(ErrorKind::kUnsupported, "The lake decides a schema's location");
    Properties before = iceberg::PropertiesOf(schema.tags);
    Properties after = changes.updates;
    after.insert(before.begin(), before.end());
    for (const std::string& key : changes.removals) after.erase(key);
    iceberg::SetProperties(schema.tags, std::move(after));
    work.transaction().Edit([&](Definitions& definitions) { definitions.Put(schema); });
    work.Commit("alter schema");
    return before;
  });
}

void IcebergCatalog::DropSchema(const std::string& name) {
  Run([&](const Work& work) {
    const auto schema = work.SchemaNamed(name);
    RequireRole(work.context(), {Right::kWrite, schema->name});
    const auto definitions = work.transaction().definitions();
    if (!definitions->Members(schema->id).empty() || !definitions->Macros(schema->id).empty())
      throw IcebergRefusal(Work::kNotEmpty, std::format("Schema \"{}\" is not empty", name));
    DropInfo drop;
    drop.name = name;
    RemoveSchema(work.transaction(), drop);
    work.Commit("drop schema");
  });
}

std::vector<std::string> IcebergCatalog::ListTables(const std::string& schema) {
  return Run([&](const Work& work) {
    std::vector<std::string> names;
    const auto definitions = work.transaction().definitions();
    for (const ObjectId id : definitions->Members(work.SchemaNamed(schema)->id)) {
      if (const auto table = definitions->FindTable(id)) names.push_back(table->name);
    }
    return names;
  });
}

void IcebergCatalog::RequireTable(const TableName& name) {
  Run([&](const Work& work) { work.TableNamed(name); });
}

IcebergCatalog::Loaded IcebergCatalog::LoadTable(const TableName& name) {
  return Run([&](const Work& work) {
    const auto publication = work.Publish(work.TableNamed(name));
    return Loaded{publication->file, publication->text};
  });
}

// A client that is told of a failure deletes the files that it has written.
IcebergCatalog::Loaded IcebergCatalog::LoadAfterCommit(const TableName& name) {
  try {
    return LoadTable(name);
  } catch (const std::exception& error) {
    throw Error(ErrorKind::kUnknownOutcome,
                "The commit has taken effect, but the table could not be loaded afterwards: {}",
                error.what());
  }
}

IcebergCatalog::Loaded IcebergCatalog::CreateTable(const std::string& schema,
                                                   const iceberg::NewTable& request) {
  const TableName name{schema, request.name};
  auto staged = Run([&](const Work& work) -> std::optional<Loaded> {
    const auto blank = work.Blank(name, std::nullopt);
    // Trino proposes one within the schema's folder, and goes by the answer.
    const std::string& own = blank->folders.served;
    if (const std::string& wanted = request.wanted.location;
        !wanted.empty() &&
        !iceberg::PathOfLocation(wanted).starts_with(own.substr(0, own.rfind(kDerivedFolder))))
      Fail(ErrorKind::kUnsupported, "The lake decides a table's location");
    const Table table = DefinedAsClient(work.transaction(), *blank->table, blank->metadata,
                                        request.wanted, /*keeps_rows=*/false);
    if (request.is_staged) {
      return Loaded{std::nullopt, iceberg::TextOfMetadata(iceberg::DescribeTable(
                                      table, blank->folders.locations(), 0))};
    }
    AddTable(work.transaction(), table, OnCreateConflict::ERROR_ON_CONFLICT);
    work.Commit("create table");
    return std::nullopt;
  });
  return staged ? *std::move(staged) : LoadAfterCommit(name);
}

void IcebergCatalog::CommitTables(const std::vector<iceberg::TableCommit>& commits) {
  Run([&](const Work& work) {
    std::map<std::string, iceberg::ClientSnapshot> snapshots;
    std::set<std::string> operations;
    // A request may come again after its reply was lost, and a client that is refused deletes the
    // files that it has written.
    std::string key;
    for (const iceberg::TableCommit& commit : commits) {
      if (!commit.last_snapshot) continue;
      RequireRole(work.context(), {Right::kWrite, commit.name.schema, commit.name.table});
      key += std::format("Iceberg snapshot {} of {}.{}\n", *commit.last_snapshot,
                         FoldCase(commit.name.schema), FoldCase(commit.name.table));
    }
    if (!key.empty() && work.transaction().SetCommitKey(key)) return;
    for (const iceberg::TableCommit& commit : commits) {
      const auto table = commit.creates ? nullptr : work.TableNamed(commit.name);
      RequireRole(work.context(), {Right::kWrite, commit.name.schema, commit.name.table});
      const auto base =
          table ? work.Publish(table, /*with_sources=*/true) : work.Blank(commit.name, commit.uuid);
      if (table && *table != *base->table) ThrowConflict("the table has just been altered");
      const auto snapshot = work.Take(commit, *base);
      if (snapshot) snapshots[base->table->uuid] = *snapshot;
      const std::string operation =
          snapshot ? iceberg::TableSnapshot{.summary = snapshot->summary}.operation()
                   : "alter table";
      operations.emplace(commit.creates ? "create table" : Excerpt(operation, 20));
    }
    work.Commit(Join(std::vector(operations.begin(), operations.end()), ", "),
                snapshots.empty() ? std::nullopt
                                  : std::optional(iceberg::TextOfClientSnapshots(snapshots)));
  });
}

IcebergCatalog::Loaded IcebergCatalog::CommitTable(const iceberg::TableCommit& commit) {
  CommitTables({commit});
  return LoadAfterCommit(commit.name);
}

void IcebergCatalog::RenameTable(const TableName& from, const TableName& to) {
  Run([&](const Work& work) {
    const auto table = work.TableNamed(from);
    if (work.SchemaNamed(to.schema)->id != table->schema_id)
      Fail(ErrorKind::kUnsupported,
           "A table cannot move to another schema, since its folder is in this one's");
    if (FoldCase(to.table) != FoldCase(table->name)) work.RequireFreeName(to);
    RenameMember(work.transaction(), table->id, CatalogType::TABLE_ENTRY, to.table);
    work.Commit("rename table");
  });
}

void IcebergCatalog::DropTable(const TableName& name) {
  Run([&](const Work& work) {
    RemoveMember(work.transaction(), work.TableNamed(name)->id, CatalogType::TABLE_ENTRY);
    work.Commit("drop table");
  });
}

}  // namespace lochan::engine
