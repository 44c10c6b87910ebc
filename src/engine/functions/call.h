#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/attach/transaction.h"

namespace lochan::engine {

// One execution of a lake function.
class Call {
 public:
  Call(LakeTransaction& transaction, const vector<Value>& arguments,
       const named_parameter_map_t& named, ColumnDataCollection& result);

  LakeTransaction& transaction() const { return transaction_; }
  Lake& lake() const { return transaction_.catalog().lake(); }
  ClientContext& context() const { return transaction_.client(); }

  // Counted from the one after the lake's name.
  const Value& Argument(size_t index) const { return arguments_.at(index + 1); }
  size_t argument_count() const { return arguments_.size() - 1; }
  // NULL is kInvalid.
  std::string Text(size_t index) const;
  bool Has(const std::string& name) const { return named_.contains(name); }
  // These take NULL for not given.
  std::optional<Value> Named(const std::string& name) const;
  std::optional<std::string> NamedText(const std::string& name) const;
  bool Flag(const std::string& name) const;
  // The `older_than` argument, or else the time as long ago as the lake's option says.
  std::optional<Instant> AgeLimit(std::string_view option) const;

  void Emit(const vector<Value>& row);
  void Finish();

 private:
  LakeTransaction& transaction_;
  const vector<Value>& arguments_;
  const named_parameter_map_t& named_;
  ColumnDataCollection& result_;
  DataChunk rows_;
};

// One that does not exist is kNotFound. Without a schema, a table is looked for in `main`.
std::shared_ptr<const Schema> RequireSchema(LakeTransaction& transaction, const std::string& name,
                                            const std::optional<Snapshot>& at = std::nullopt);
std::shared_ptr<const Table> RequireTable(LakeTransaction& transaction,
                                          const std::optional<std::string>& schema,
                                          const std::string& name,
                                          const std::optional<Snapshot>& at = std::nullopt);

template <typename T>
Value ValueOrNull(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

}  // namespace lochan::engine
