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

void Call::Emit(const vector<Value>& row) {
  for (idx_t i = 0; i < row.size(); ++i) rows_.SetValue(i, rows_.size(), row[i]);
  rows_.SetCardinality(rows_.size() + 1);
  if (rows_.size() == STANDARD_VECTOR_SIZE) Finish();
}

void Call::Finish() {
  result_.Append(rows_);
  rows_.Reset();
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
  std::vector<std::string> elsewhere;
  for (const auto& [id, other] : definitions->schemas()) {
    if (definitions->FindMember(id, name))
      elsewhere.push_back(std::format("{}.{}", other->name, name));
  }
  Fail(ErrorKind::kNotFound, "Table with name {} does not exist{} in schema \"{}\"{}", name,
       at ? std::format(" at version {}", at->id.value) : "", schema_name.value_or(DEFAULT_SCHEMA),
       elsewhere.empty() ? "" : std::format(". Did you mean \"{}\"?", Join(elsewhere, " or ")));
}

}  // namespace lochan::engine
