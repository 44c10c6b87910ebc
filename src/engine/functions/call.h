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
  const named_parameter_map_t& named() const { return named_; }
  bool Has(const std::string& name) const { return named_.contains(name); }
  // These take NULL for not given.
  std::optional<Value> Named(const std::string& name) const;
  std::optional<std::string> NamedText(const std::string& name) const;
  bool Flag(const std::string& name) const;
  // The `older_than` argument, or else the time as long ago as the lake's option says.
  std::optional<Instant> AgeLimit(std::string_view option) const;
  // One text, or a list of them.
  std::optional<std::vector<std::string>> NamedList(const std::string& name) const;
  // By the `version` or the `timestamp` argument, if there is one. Their names may have a prefix.
  std::optional<Snapshot> ChosenSnapshot(const std::string& prefix = "") const;
  static named_parameter_type_map_t SnapshotParameters(const std::string& prefix = "");
  // The first argument, if there is one.
  std::optional<std::string> TableName() const;
  // Takes `author` and `message` for the commit. One that is not given stays as it was.
  void NoteCommit() const;
  void RequireOwnTransaction(std::string_view function) const;

  void Emit(const vector<Value>& row);
  void Finish();

 private:
  LakeTransaction& transaction_;
  const vector<Value>& arguments_;
  const named_parameter_map_t& named_;
  ColumnDataCollection& result_;
  DataChunk rows_;
};

void RequireWritable(ClientContext& context, LakeCatalog& catalog, std::string_view function);

// One that does not exist is kNotFound. Without a schema, a table is looked for in `main`.
std::shared_ptr<const Schema> RequireSchema(LakeTransaction& transaction, const std::string& name,
                                            const std::optional<Snapshot>& at = std::nullopt);
std::shared_ptr<const Table> RequireTable(LakeTransaction& transaction,
                                          const std::optional<std::string>& schema,
                                          const std::string& name,
                                          const std::optional<Snapshot>& at = std::nullopt);

// Throws kInvalid if the transaction has made or changed it.
void RequireCommitted(LakeTransaction& transaction, const Table& table);

// Throws kForbidden if the caller may read only some tenants' rows.
void RequireAllRows(LakeTransaction& transaction, const Table& table);

// A table or a view.
std::shared_ptr<const Member> RequireTableOrView(LakeTransaction& transaction,
                                                 const std::optional<std::string>& schema,
                                                 const std::string& name,
                                                 const std::optional<Snapshot>& at = std::nullopt);

// One text, or a list of them. NULL among them is kInvalid.
std::vector<std::string> TextsOf(const Value& value);
Value ListValueOf(const std::vector<std::string>& texts);

template <typename T>
Value ValueOrNull(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

}  // namespace lochan::engine
