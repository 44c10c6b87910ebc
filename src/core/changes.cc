#include "core/changes.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace lochan {
namespace {

// In the order of ChangeKind.
constexpr auto kChangeTokens = std::to_array<std::string_view>(
    {"dropped_schema",       "dropped_table",       "dropped_view",        "dropped_scalar_macro",
     "dropped_table_macro",  "created_schema",      "created_table",       "created_view",
     "created_scalar_macro", "created_table_macro", "inserted_into_table", "deleted_from_table",
     "altered_table",        "altered_view",        "inlined_insert",      "inlined_delete",
     "inline_flush",         "compacted_table",     "merge_adjacent",      "rewrite_delete"});
static_assert(kChangeTokens.size() == static_cast<size_t>(ChangeKind::kRewriteDelete) + 1);

}  // namespace

void ChangeSet::AddText(std::string_view text) {
  for (std::string_view entry : SplitOutsideQuotes(text, ',')) {
    const size_t colon = entry.find(':');
    const std::string token = FoldCase(entry.substr(0, colon));
    const auto* known =
        std::ranges::find(kChangeTokens, token == "flushed_inlined" ? "inline_flush" : token);
    if (colon == std::string_view::npos || known == kChangeTokens.end()) {
      has_unknown_ = true;
      continue;
    }
    const auto kind = static_cast<ChangeKind>(known - kChangeTokens.begin());
    const std::string_view subject = entry.substr(colon + 1);
    if (token.starts_with("created_")) {
      std::vector<std::string> name;
      for (std::string_view part : SplitOutsideQuotes(subject, '.')) name.push_back(Unquote(part));
      Add(kind, std::move(name));
    } else if (const auto id = ParseInteger(subject)) {
      Add(kind, ObjectId{*id});
    } else {
      has_unknown_ = true;
    }
  }
}

std::string ChangeSet::ToText() const {
  std::string text;
  for (const Change& change : changes_) {
    if (!text.empty()) text += ',';
    text.append(kChangeTokens.at(static_cast<size_t>(change.kind))).append(":");
    if (change.name.empty()) text += std::to_string(change.id.value);
    for (size_t i = 0; i < change.name.size(); ++i) {
      text.append(i > 0 ? "." : "").append(Quote(change.name[i]));
    }
  }
  return text;
}

bool ChangeSet::MayHaveAddedRows(ObjectId table) const {
  return MayHaveAny({ChangeKind::kInsertedIntoTable, ChangeKind::kInlinedInsert}, table);
}

bool ChangeSet::MayHaveRemovedRows(ObjectId table) const {
  using enum ChangeKind;
  return MayHaveAny({kDeletedFromTable, kInlinedDelete, kInlineFlush, kCompactedTable,
                     kMergeAdjacent, kRewriteDelete, kDroppedTable},
                    table);
}

bool ChangeSet::MayHaveCompacted(ObjectId table) const {
  using enum ChangeKind;
  return MayHaveAny({kCompactedTable, kMergeAdjacent, kRewriteDelete}, table);
}

bool ChangeSet::MayHaveAny(std::initializer_list<ChangeKind> kinds, ObjectId table) const {
  return has_unknown_ || std::ranges::any_of(kinds, [&](ChangeKind kind) {
           return changes_.contains({kind, table, {}});
         });
}

}  // namespace lochan
