#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "core/documentation.h"
#include "engine/attach/transaction.h"

// A lake's tables and views, with what is said of them.
namespace lochan::engine {

struct Listed {
  const Schema& schema;
  const Member& member;
  const Table* table;  // Null for a view.

  const char* kind() const { return table != nullptr ? "table" : "view"; }
};

struct ListedColumn {
  std::string name;
  const Column* column = nullptr;  // Null in a view.
  LogicalType view_type;
  Tags view_tags;

  std::string type() const;
  Documentation documentation() const;
};

// Of one schema, or all. It keeps the definitions that its entries point into.
class Directory {
 public:
  explicit Directory(LakeTransaction& transaction, const std::optional<Snapshot>& at = std::nullopt)
      : transaction_(transaction), at_(at), definitions_(transaction.DefinitionsAt(at)) {}

  // In the order of their names.
  std::vector<Listed> List(const std::optional<std::string>& schema) const;
  Listed Entry(ObjectId id) const;
  Listed Find(const std::optional<std::string>& schema, const std::string& name) const;
  // A view that cannot be bound has none.
  std::vector<ListedColumn> ColumnsOf(const Listed& listed) const;

 private:
  LakeTransaction& transaction_;
  std::optional<Snapshot> at_;
  std::shared_ptr<const Definitions> definitions_;
};

// The view must be of the present. A column that it lacks is kNotFound.
void EditViewColumnTags(LakeTransaction& transaction, const View& view, const std::string& column,
                        const std::function<void(Tags&)>& edit);

// Words, each of which must be found in one of some texts, whatever their case.
class SearchWords {
 public:
  explicit SearchWords(const std::string& text);
  bool AreIn(const std::vector<std::string_view>& texts) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace lochan::engine
