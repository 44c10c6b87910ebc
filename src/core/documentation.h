#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/definitions.h"

namespace lochan {

// What a comment says of a table, a view or a column. A comment that is not a JSON object is all
// description.
struct Documentation {
  std::optional<std::string> description;
  std::optional<std::string> owner;
  std::optional<std::string> units;
  std::optional<std::vector<std::string>> tags;
};

Documentation DocumentationOf(const Tags& tags);

// The comment with the parts that `change` has. An empty part is removed, and keys that are not
// ours stay. Empty if nothing is left.
std::optional<std::string> ChangeComment(const Tags& tags, const Documentation& change);

// The format has no place for comments on a view's columns, so each is a tag of the view. This
// gives them as a column has its own.
Tags ViewColumnTags(const View& view, const std::string& column);
void SetViewColumnTags(View& view, const std::string& column, const Tags& tags);
// By the columns' names.
std::map<std::string, std::string> ViewColumnComments(const View& view);

}  // namespace lochan
