#include "engine/functions/call.h"

#include "core/text.h"
#include "engine/attach/request.h"
#include "engine/errors.h"

namespace lochan::engine {

Call::Call(LakeTransaction& transaction, const vector<Value>& arguments,
           const named_parameter_map_t& named, ColumnDataCollection& result)
    : transaction_(transaction), arguments_(arguments), named_(named), result_(result) {
  rows_.Initialize(transaction.client(), result.Types());
}

std::string Call::Text(size_t index) const {
  if (Argument(index).IsNull())
    Fail(ErrorKind::kInvalid, "Argument {} after the lake's name cannot be NULL", index + 1);
  return Argument(index).ToString();
}

std::optional<Value> Call::Named(const std::string& name) const {
  const auto found = named_.find(name);
  if (found == named_.end() || found->second.IsNull()) return std::nullopt;
  return found->second;
}

std::optional<std::string> Call::NamedText(const std::string& name) const {
  const auto value = Named(name);
  return value ? std::optional(value->ToString()) : std::nullopt;
}

bool Call::Flag(const std::string& name) const {
  return BooleanValue::Get(Named(name).value_or(Value::BOOLEAN(false)));
}

std::optional<Instant> Call::AgeLimit(std::string_view option) const {
  if (const auto given = Named("older_than")) return InstantFrom(context(), *given);
  const std::string age = transaction_.options().Find(option).value_or("");
  if (age.empty()) return std::nullopt;
  const timestamp_t now(lake().environment().Now().time_since_epoch().count());
  const timestamp_t then = Interval::Add(
      now,
      Interval::Invert(Value(age).DefaultCastAs(LogicalType::INTERVAL).GetValue<interval_t>()));
  return Instant(std::chrono::microseconds(then.value));
}

std::optional<std::vector<std::string>> Call::NamedList(const std::string& name) const {
  const auto value = Named(name);
  return value ? std::optional(TextsOf(*value)) : std::nullopt;
}

std::optional<Snapshot> Call::ChosenSnapshot(const std::string& prefix) const {
  const std::string version = prefix + "version";
  const std::array times = {prefix + "snapshot_time", prefix + "timestamp"};
  if (std::ranges::count(std::array{Has(version), Has(times[0]), Has(times[1])}, true) > 1)
    Fail(ErrorKind::kInvalid, "Give either {} or {}, not both", version, times[0]);
  if (Has(version)) return transaction_.Resolve(VersionFrom(named_.at(version)));
  for (const std::string& time : times) {
    if (Has(time)) return transaction_.Resolve(InstantFrom(context(), named_.at(time)));
  }
  return std::nullopt;
}

named_parameter_type_map_t Call::SnapshotParameters(const std::string& prefix) {
  return {{prefix + "version", LogicalType::ANY},
          {prefix + "snapshot_time", LogicalType::TIMESTAMP_TZ},
          {prefix + "timestamp", LogicalType::TIMESTAMP_TZ}};
}

std::optional<std::string> Call::TableName() const {
  if (argument_count() > 0) return Text(0);
  if (Named("schema")) Fail(ErrorKind::kInvalid, "`schema` needs a table's name");
  return std::nullopt;
}

void Call::NoteCommit() const {
  CommitNote note = transaction_.note();
  if (auto author = NamedText("author")) note.author = std::move(author);
  if (auto message = NamedText("message")) note.message = std::move(message);
  transaction_.SetNote(std::move(note));
}

void Call::RequireOwnTransaction(std::string_view function) const {
  if (context().transaction.IsAutoCommit()) return;
  Fail(ErrorKind::kInvalid, "{} cannot be part of a transaction. Run it after COMMIT", function);
}

void Call::Emit(const vector<Value>& row) {
  for (idx_t i = 0; i < row.size(); ++i) rows_.SetValue(i, rows_.size(), row[i]);
  rows_.SetCardinality(rows_.size() + 1);
  if (rows_.size() == STANDARD_VECTOR_SIZE) Finish();
}

void Call::Finish() {
  result_.Append(rows_);
  rows_.Reset();
}

void RequireWritable(ClientContext& context, LakeCatalog& catalog, std::string_view function) {
  if (!catalog.GetAttached().IsReadOnly() && !MetaTransaction::Get(context).IsReadOnly()) return;
  Fail(ErrorKind::kInvalid, "Cannot run {} on lake \"{}\" in read-only mode. Attach it for writing",
       function, catalog.GetName());
}

std::shared_ptr<const Schema> RequireSchema(LakeTransaction& transaction, const std::string& name,
                                            const std::optional<Snapshot>& at) {
  auto schema = transaction.DefinitionsAt(at)->FindSchema(name);
  if (!schema)
    Fail(ErrorKind::kNotFound, "Schema \"{}\" not found in lake \"{}\"", name,
         transaction.catalog().GetName());
  return schema;
}

std::shared_ptr<const Table> RequireTable(LakeTransaction& transaction,
                                          const std::optional<std::string>& schema_name,
                                          const std::string& name,
                                          const std::optional<Snapshot>& at) {
  const auto definitions = transaction.DefinitionsAt(at);
  const auto schema = definitions->FindSchema(schema_name.value_or(DEFAULT_SCHEMA));
  if (const auto id = schema ? definitions->FindMember(schema->id, name) : std::nullopt) {
    if (auto table = definitions->FindTable(*id)) return table;
    Fail(ErrorKind::kInvalid, "\"{}\" is a View, not a table. Name the table that it reads", name);
  }
  transaction.NoteIfHidden(schema_name.value_or(DEFAULT_SCHEMA), name, at);
  std::vector<std::string> elsewhere;
  for (const auto& [id, other] : definitions->schemas()) {
    if (definitions->FindMember(id, name))
      elsewhere.push_back(std::format("{}.{}", other->name, name));
  }
  Fail(ErrorKind::kNotFound, "Table with name {} does not exist{} in schema \"{}\"{}", name,
       at ? std::format(" at version {}", at->id.value) : "", schema_name.value_or(DEFAULT_SCHEMA),
       elsewhere.empty() ? "" : std::format(". Did you mean \"{}\"?", Join(elsewhere, " or ")));
}

void RequireCommitted(LakeTransaction& transaction, const Table& table) {
  const auto committed = transaction.DefinitionsAt(transaction.snapshot())->FindTable(table.id);
  if (!committed || *committed != table || transaction.HasChanged(table))
    Fail(ErrorKind::kInvalid, "This transaction has changed \"{}\". Commit first", table.name);
}

void RequireAllRows(LakeTransaction& transaction, const Table& table) {
  if (transaction.ReadingReach(table).is_whole) return;
  Fail(ErrorKind::kForbidden, "The files of \"{}\" hold other tenants' rows too", table.name);
}

std::shared_ptr<const Member> RequireTableOrView(LakeTransaction& transaction,
                                                 const std::optional<std::string>& schema_name,
                                                 const std::string& name,
                                                 const std::optional<Snapshot>& at) {
  const auto definitions = transaction.DefinitionsAt(at);
  const auto schema = definitions->FindSchema(schema_name.value_or(DEFAULT_SCHEMA));
  const auto id = schema ? definitions->FindMember(schema->id, name) : std::nullopt;
  if (auto view = id ? definitions->FindView(*id) : nullptr) return view;
  return RequireTable(transaction, schema_name, name, at);
}

std::vector<std::string> TextsOf(const Value& value) {
  const bool is_list = !value.IsNull() && value.type().id() == LogicalTypeId::LIST;
  std::vector<std::string> texts;
  for (const Value& item : is_list ? ListValue::GetChildren(value) : vector<Value>{value}) {
    if (item.IsNull()) Fail(ErrorKind::kInvalid, "A name in an argument cannot be NULL");
    texts.push_back(item.ToString());
  }
  return texts;
}

Value ListValueOf(const std::vector<std::string>& texts) {
  vector<Value> values;
  for (std::string text : texts) {
    Utf8Proc::MakeValid(text.data(), text.size());
    values.emplace_back(std::move(text));
  }
  return Value::LIST(LogicalType::VARCHAR, std::move(values));
}

}  // namespace lochan::engine
