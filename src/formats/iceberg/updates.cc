#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "formats/iceberg/metadata_json.h"
#include "formats/iceberg/requests.h"
#include "formats/iceberg/served_table.h"

namespace lochan::formats::iceberg {
namespace {

void RequireUnchanged(bool holds, std::string_view what) {
  if (!holds)
    throw Error(ErrorKind::kConflict, "the table's {} has changed since it was loaded", what);
}

void CheckRequirement(const TableMetadata& base, const Json& requirement) {
  const std::string& type = TextAt(requirement, "type");
  const auto is = [&](const char* key, int64_t value) {
    return IntegerAt(requirement, key) == value;
  };
  if (type == "assert-table-uuid") {
    RequireUnchanged(FoldCase(TextAt(requirement, "uuid")) == FoldCase(base.uuid), "UUID");
  } else if (type == "assert-ref-snapshot-id") {
    const std::string& name = TextAt(requirement, "ref");
    std::optional<int64_t> present = name == kMainBranch ? base.snapshot_id : std::nullopt;
    if (base.refs.contains(name)) present = base.refs.at(name).snapshot;
    RequireUnchanged(MaybeIntegerAt(requirement, "snapshot-id") == present, "current snapshot");
  } else if (type == "assert-last-assigned-field-id") {
    RequireUnchanged(is("last-assigned-field-id", base.last_column_id), "schema");
  } else if (type == "assert-current-schema-id") {
    RequireUnchanged(is("current-schema-id", base.schema_id), "schema");
  } else if (type == "assert-last-assigned-partition-id") {
    RequireUnchanged(is("last-assigned-partition-id", base.LastPartitionId()), "partition spec");
  } else if (type == "assert-default-spec-id") {
    RequireUnchanged(is("default-spec-id", base.spec_id), "partition spec");
  } else if (type == "assert-default-sort-order-id") {
    RequireUnchanged(is("default-sort-order-id", base.sort_order_id), "sort order");
  } else if (type != "assert-create") {
    throw Error(ErrorKind::kUnsupported, "the requirement \"{}\" is unknown", Excerpt(type, 100));
  }
}

class Updater {
 public:
  explicit Updater(const TableMetadata& base) : base_(base), head_(base.snapshot_id), done_{base} {}

  void Apply(const Json& update) {
    const std::string& action = TextAt(update, "action");
    if (ApplyToDefinition(action, update) || ApplyToHistory(action, update)) return;
    // Statistics are advice, and the lake keeps its own.
    if (action.ends_with("-statistics")) return;
    if (action == "remove-snapshots") {
      throw Error(ErrorKind::kUnsupported,
                  "only the lake expires snapshots. Call ducklake_expire_snapshots");
    }
    throw Error(ErrorKind::kUnsupported, "a lake has no use for \"{}\"", Excerpt(action, 100));
  }

  Updated Finish() && {
    TableMetadata& table = done_.table;
    table.SchemaWith(table.schema_id);
    table.SpecWith(table.spec_id);
    table.SortOrderWith(table.sort_order_id);
    if (done_.added.empty()) {
      if (head_ && head_ != base_.snapshot_id) RefuseRollback();
      done_.keeps_rows = head_.has_value();
      return std::move(done_);
    }
    if (head_ != done_.added.back().id)
      throw Error(ErrorKind::kUnsupported,
                  "a lake has no staged snapshots, and no branch but main");
    for (size_t place = 1; place < done_.added.size(); ++place) {
      if (done_.added[place].parent != done_.added[place - 1].id)
        throw Error(ErrorKind::kInvalid, "its snapshots do not follow each other");
    }
    const auto parent = done_.added.front().parent;
    RequireUnchanged(parent == base_.snapshot_id || (!parent && replaces_), "current snapshot");
    done_.keeps_rows = parent.has_value();
    return std::move(done_);
  }

 private:
  [[noreturn]] static void RefuseRollback() {
    throw Error(ErrorKind::kUnsupported,
                "a lake goes back only by a new snapshot. Call lochan_restore");
  }

  // It comes first, since a client that creates a table may reuse an id.
  template <typename Part>
  void AddPart(std::vector<Part>& parts, Part part, std::optional<int64_t>& last) {
    last = part.id;
    parts.insert(parts.begin(), std::move(part));
  }

  static int64_t ChosenId(const Json& update, const char* key, std::optional<int64_t> last) {
    const int64_t id = IntegerAt(update, key);
    return id == -1 ? last.value_or(id) : id;
  }

  bool ApplyToDefinition(const std::string& action, const Json& update) {
    TableMetadata& table = done_.table;
    if (action == "assign-uuid") {
      if (FoldCase(TextAt(update, "uuid")) != FoldCase(base_.uuid))
        throw Error(ErrorKind::kInvalid, "a table's UUID cannot change");
    } else if (action == "upgrade-format-version") {
      if (IntegerAt(update, "format-version") != 2)
        throw Error(ErrorKind::kUnsupported, "a lake is served in format v2 alone");
    } else if (action == "add-schema") {
      AddPart(table.schemas, SchemaOfJson(RequireKey(update, "schema")), last_schema_);
    } else if (action == "set-current-schema") {
      table.schema_id = ChosenId(update, "schema-id", last_schema_);
    } else if (action == "add-spec") {
      AddPart(table.specs, SpecOfJson(RequireKey(update, "spec")), last_spec_);
    } else if (action == "set-default-spec") {
      table.spec_id = ChosenId(update, "spec-id", last_spec_);
    } else if (action == "add-sort-order") {
      AddPart(table.sort_orders, SortOrderOfJson(RequireKey(update, "sort-order")), last_order_);
    } else if (action == "set-default-sort-order") {
      table.sort_order_id = ChosenId(update, "sort-order-id", last_order_);
    } else if (action == "set-location") {
      table.location = TextAt(update, "location");
    } else if (action == "set-properties") {
      for (auto& [key, value] : TextMapAt(update, "updates")) table.properties[key] = value;
    } else if (action == "remove-properties") {
      for (const Json& key : ListAt(update, "removals"))
        table.properties.erase(AsText(key, "removals"));
    } else {
      return false;
    }
    return true;
  }

  bool ApplyToHistory(const std::string& action, const Json& update) {
    if (action == "add-snapshot") {
      done_.added.push_back(SnapshotOfJson(RequireKey(update, "snapshot")));
      if (done_.added.back().id < kLeastClientSnapshotId) {
        throw Error(ErrorKind::kInvalid, "snapshot ids below {} are the lake's own",
                    kLeastClientSnapshotId);
      }
      return true;
    }
    const bool sets = action == "set-snapshot-ref";
    if (!sets && action != "remove-snapshot-ref") return false;
    if (TextAt(update, "ref-name") != kMainBranch || (sets && TextAt(update, "type") != "branch")) {
      throw Error(ErrorKind::kUnsupported,
                  "a lake has no branch but main, and its tags are of all tables. Call "
                  "lochan_create_tag");
    }
    head_ = sets ? std::optional(IntegerAt(update, "snapshot-id")) : std::nullopt;
    replaces_ |= !sets;
    return true;
  }

  const TableMetadata& base_;
  std::optional<int64_t> head_;
  Updated done_;
  bool replaces_ = false;
  std::optional<int64_t> last_schema_;
  std::optional<int64_t> last_spec_;
  std::optional<int64_t> last_order_;
};

}  // namespace

Updated ApplyCommit(const TableMetadata& base, const TableCommit& commit) try {
  constexpr size_t kMostUpdates = 10'000;
  const Json json = ParseJson(commit.body);
  if (ListAt(json, "updates").size() > kMostUpdates)
    throw Error(ErrorKind::kInvalid, "it has over {} updates", kMostUpdates);
  for (const Json& requirement : ListAt(json, "requirements")) CheckRequirement(base, requirement);
  Updater updater(base);
  for (const Json& update : ListAt(json, "updates")) updater.Apply(update);
  return std::move(updater).Finish();
} catch (const Error& error) {
  throw Error(error.kind(), "The commit to \"{}\" cannot be taken: {}", commit.name.table,
              error.what());
}

}  // namespace lochan::formats::iceberg
