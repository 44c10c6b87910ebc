#include "engine/functions/call.h"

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

std::shared_ptr<const Schema> Call::RequireSchema(const std::string& name,
                                                  const std::optional<Snapshot>& at) const {
  auto schema = transaction_.DefinitionsAt(at)->FindSchema(name);
  if (!schema)
    Fail(ErrorKind::kNotFound, "Schema with name {} does not exist in lake \"{}\"", name,
         transaction_.catalog().GetName());
  return schema;
}

std::shared_ptr<const Table> Call::RequireTable(const std::optional<std::string>& schema,
                                                const std::string& name,
                                                const std::optional<Snapshot>& at) const {
  const auto definitions = transaction_.DefinitionsAt(at);
  const auto id =
      definitions->FindMember(RequireSchema(schema.value_or(DEFAULT_SCHEMA), at)->id, name);
  auto table = id ? definitions->FindTable(*id) : nullptr;
  if (table) return table;
  Fail(ErrorKind::kNotFound, "Table with name {} does not exist{}", name,
       at ? std::format(" at version {}", at->id.value) : "");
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

}  // namespace lochan::engine
