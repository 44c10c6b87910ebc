#include "engine/steward/history.h"

#include "core/text.h"
#include "engine/functions/call.h"
#include "engine/settings.h"

namespace lochan::engine {
namespace {

const char* VerbOf(ChangeKind kind) {
  using enum ChangeKind;
  switch (kind) {
    case kDroppedSchema:
      return "dropped schema";
    case kDroppedTable:
      return "dropped table";
    case kDroppedView:
      return "dropped view";
    case kDroppedScalarMacro:
    case kDroppedTableMacro:
      return "dropped macro";
    case kCreatedSchema:
      return "created schema";
    case kCreatedTable:
      return "created table";
    case kCreatedView:
      return "created view";
    case kCreatedScalarMacro:
    case kCreatedTableMacro:
      return "created macro";
    case kInsertedIntoTable:
    case kInlinedInsert:
      return "inserted into";
    case kDeletedFromTable:
    case kInlinedDelete:
      return "deleted from";
    case kAlteredTable:
    case kAlteredView:
      return "altered";
    case kInlineFlush:
      return "flushed";
    case kCompactedTable:
    case kMergeAdjacent:
    case kRewriteDelete:
      break;
  }
  return "compacted";
}

bool IsUpkeep(ChangeKind kind) { return kind >= ChangeKind::kInlineFlush; }

}  // namespace

History::History(LakeTransaction& transaction) : transaction_(transaction), visible_(transaction) {
  const Patience patience = PatienceOf(transaction.client());
  transaction.snapshot();  // Taken first, so that the names reach at least as far.
  Session session(transaction.catalog().lake().pool(), Session::Mode::kRead, patience);
  names_ = LoadNameHistory(session);
  std::erase_if(names_, [&](const auto& entry) { return !visible_.Shows(entry.first); });
  for (const auto& [id, names] : names_) {
    for (size_t i = 1; i < names.size(); ++i)
      former_names_[{names[i].since, names[i].name}] = names[i - 1].name;
  }
}

void History::LimitTo(const std::optional<std::string>& schema, const std::string& name) {
  subjects_name_ = {schema.value_or(DEFAULT_SCHEMA), name};
  const std::string whole = FoldCase(schema.value_or(DEFAULT_SCHEMA) + "." + name);
  for (const auto& [id, names] : names_) {
    if (FoldCase(NameAt(id, transaction_.snapshot().id)) == whole) subjects_.insert(id);
  }
  if (subjects_.empty()) subjects_ = {RequireTableOrView(transaction_, schema, name)->id};
}

std::optional<ObjectId> History::SubjectAt(const Snapshot& snapshot) const {
  const auto holder = [&](const Definitions& definitions) {
    const auto schema = definitions.FindSchema(subjects_name_.first);
    return schema ? definitions.FindMember(schema->id, subjects_name_.second) : std::nullopt;
  };
  const auto then = transaction_.DefinitionsAt(snapshot);
  const auto was_there = [&](ObjectId id) { return then->FindTable(id) || then->FindView(id); };
  if (const auto present = holder(*transaction_.definitions()); present && was_there(*present))
    return present;
  const auto newest = std::find_if(subjects_.rbegin(), subjects_.rend(), was_there);
  return newest != subjects_.rend() ? *newest : holder(*then);
}

std::string History::LastNameOf(ObjectId id) const { return names_.at(id).back().parts.back(); }

std::string History::NameAt(ObjectId id, SnapshotId snapshot) const {
  const auto found = names_.find(id);
  if (found == names_.end()) return std::format("#{}", id.value);
  const auto later = std::ranges::upper_bound(found->second, snapshot, {}, &GivenName::since);
  return (later == found->second.begin() ? later : later - 1)->name;
}

bool History::Concerns(const SnapshotRecord& record, bool counts_upkeep) const {
  const auto is_named_now = [&](ObjectId id) {
    return names_.contains(id) &&
           std::ranges::count(names_.at(id), record.snapshot.id, &GivenName::since) > 0;
  };
  return subjects_.empty() || std::ranges::any_of(subjects_, is_named_now) ||
         std::ranges::any_of(record.changes.changes(), [&](const ChangeSet::Change& change) {
           return change.name.empty() && subjects_.contains(change.id) &&
                  (counts_upkeep || !IsUpkeep(change.kind));
         });
}

void History::Walk(const std::function<bool(const SnapshotRecord&)>& visit) const {
  ForEachSnapshotBackwards(transaction_.catalog().lake().pool(), transaction_.snapshot().id,
                           PatienceOf(transaction_.client()), [&](const SnapshotRecord& record) {
                             if (!Concerns(record, true)) return true;
                             const auto shown = visible_.Of(record);
                             return !shown || visit(*shown);
                           });
}

std::vector<std::string> History::Describe(const SnapshotRecord& record) const {
  std::vector<std::string> told;
  std::set<std::string> seen;
  for (const ChangeSet::Change& change : record.changes.changes()) {
    const std::string name =
        change.name.empty() ? NameAt(change.id, record.snapshot.id) : Join(change.name, ".");
    const auto former = former_names_.find({record.snapshot.id, name});
    std::string text = change.name.empty() || former == former_names_.end()
                           ? std::format("{} {}", VerbOf(change.kind), name)
                           : std::format("renamed {} to {}", former->second, name);
    if (seen.insert(text).second) told.push_back(std::move(text));
  }
  return told;
}

Snapshot History::BeforeLastChange(SnapshotId last) const {
  Snapshot before;
  bool has_passed_it = false;
  ForEachSnapshotBackwards(transaction_.catalog().lake().pool(), last,
                           PatienceOf(transaction_.client()), [&](const SnapshotRecord& record) {
                             before = record.snapshot;
                             if (has_passed_it) return false;
                             has_passed_it = Concerns(record, false);
                             return true;
                           });
  return before;
}

}  // namespace lochan::engine
