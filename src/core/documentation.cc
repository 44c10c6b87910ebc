#include "core/documentation.h"

#include <nlohmann/json.hpp>

namespace lochan {
namespace {

constexpr std::string_view kViewColumnTag = "lochan_v1_comment:";

using CommentJson = nlohmann::ordered_json;

CommentJson ParseComment(const Tags& tags) {
  const auto comment = tags.find(kCommentTag);
  if (comment == tags.end() || comment->second.empty()) return CommentJson::object();
  const std::string& text = comment->second;
  if (text.find('{') == text.find_first_not_of(" \t\r\n")) {
    // Printing it again would recurse.
    constexpr int kDeepest = 64;
    bool is_too_deep = false;
    const auto watch = [&](int depth, CommentJson::parse_event_t, const CommentJson&) {
      is_too_deep |= depth > kDeepest;
      return !is_too_deep;
    };
    CommentJson parsed = CommentJson::parse(text, watch, /*allow_exceptions=*/false);
    if (parsed.is_object() && !is_too_deep) return parsed;
  }
  return {{"description", text}};
}

std::string CommentText(const CommentJson& value) {
  return value.dump(-1, ' ', false, CommentJson::error_handler_t::replace);
}

std::string PlainText(const CommentJson& value) {
  return value.is_string() ? value.get<std::string>() : CommentText(value);
}

}  // namespace

Documentation DocumentationOf(const Tags& tags) {
  if (!tags.contains(kCommentTag)) return {};
  CommentJson comment = ParseComment(tags);
  const auto text = [&](const char* key) {
    return comment[key].is_null() ? std::nullopt : std::optional(PlainText(comment[key]));
  };
  Documentation found{text("description"), text("owner"), text("units")};
  // A lone value counts as a list of one, as R writes it.
  for (const CommentJson& tag : comment["tags"]) {
    if (!found.tags) found.tags.emplace();
    found.tags->push_back(PlainText(tag));
  }
  return found;
}

std::optional<std::string> ChangeComment(const Tags& tags, const Documentation& change) {
  CommentJson comment = ParseComment(tags);
  const auto put = [&](const char* key, const auto& part) {
    if (part && part->empty()) comment.erase(key);
    if (part && !part->empty()) comment[key] = *part;
  };
  put("description", change.description);
  put("owner", change.owner);
  put("units", change.units);
  put("tags", change.tags);
  return comment.empty() ? std::nullopt : std::optional(CommentText(comment));
}

Tags ViewColumnTags(const View& view, const std::string& column) {
  const auto found = view.tags.find(std::string(kViewColumnTag) + column);
  return found == view.tags.end() ? Tags() : Tags{{kCommentTag, found->second}};
}

void SetViewColumnTags(View& view, const std::string& column, const Tags& tags) {
  const std::string key = std::string(kViewColumnTag) + column;
  view.tags.erase(key);
  if (tags.contains(kCommentTag)) view.tags[key] = tags.at(kCommentTag);
}

std::map<std::string, std::string> ViewColumnComments(const View& view) {
  std::map<std::string, std::string> comments;
  for (const auto& [key, text] : view.tags) {
    if (key.starts_with(kViewColumnTag)) comments[key.substr(kViewColumnTag.size())] = text;
  }
  return comments;
}

}  // namespace lochan
