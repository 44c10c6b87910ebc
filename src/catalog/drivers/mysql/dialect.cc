#include "catalog/drivers/mysql/dialect.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/calendar.h"
#include "core/text.h"

namespace lochan {
namespace {

// Our own statements have their keywords in capitals, and no comments.
class SqlTokens {
 public:
  explicit SqlTokens(std::string_view sql) {
    for (size_t start = 0; start < sql.size();) {
      const size_t end = EndOfToken(sql, start);
      const size_t next = std::min(sql.find_first_not_of(" \n", end), sql.size());
      tokens_.push_back({std::string(sql.substr(start, end - start)), next > end});
      start = next;
    }
  }

  size_t size() const { return tokens_.size(); }
  // Empty outside the statement.
  std::string_view operator[](size_t i) const {
    return i < size() ? std::string_view(tokens_[i].text) : "";
  }
  void Replace(size_t i, std::string text) { tokens_[i].text = std::move(text); }

  // The position of the first table's name.
  size_t FirstTable() const {
    size_t i = 0;
    while (i < size() && !(*this)[i].starts_with('@')) ++i;
    return i;
  }
  std::string TableAt(size_t i) const {
    return (*this)[i].starts_with('@') ? Unquote((*this)[i].substr(1)) : "";
  }

  std::string Text() const {
    std::string text;
    for (const Token& token : tokens_) text.append(token.text).append(token.spaced ? " " : "");
    return text;
  }

 private:
  struct Token {
    std::string text;
    bool spaced = false;
  };

  static size_t EndOfToken(std::string_view sql, size_t at) {
    const auto in_word = [&](size_t i) {
      return i < sql.size() &&
             (std::isalnum(static_cast<unsigned char>(sql[i])) != 0 || sql[i] == '_');
    };
    if (sql[at] == '@' && at + 1 < sql.size()) ++at;
    if (const char quote = sql[at]; quote == '"' || quote == '\'') {
      // A doubled quote closes one run and opens the next.
      while (at < sql.size() && sql[at] == quote)
        at = std::min(sql.find(quote, at + 1), sql.size() - 1) + 1;
      return at;
    }
    if (!in_word(at)) return at + 1;
    while (in_word(at)) ++at;
    return at;
  }

  std::vector<Token> tokens_;
};

void RenameTypes(SqlTokens& tokens) {
  for (size_t i = 1; i < tokens.size(); ++i) {
    const bool in_cast = tokens[i - 1] == "AS";
    if (tokens[i] == "TIMESTAMPTZ") {
      tokens.Replace(i, "DATETIME(6)");
    } else if (tokens[i] == "VARCHAR" && tokens[i + 1] != "(") {
      tokens.Replace(i, in_cast ? "CHAR" : "LONGTEXT");
    } else if (in_cast && (tokens[i] == "BIGINT" || tokens[i] == "INTEGER")) {
      tokens.Replace(i, "SIGNED");
    }
  }
}

// MySQL lets UPDATE and DELETE read their own table only through a copy.
void CopyTargetInSubqueries(SqlTokens& tokens) {
  const size_t target = tokens.FirstTable();
  const std::string table = tokens.TableAt(target);
  for (size_t i = target + 1; i < tokens.size(); ++i) {
    if (tokens.TableAt(i) != table || tokens[i + 1] == ".") continue;
    const std::string_view next = tokens[i + 1];
    const bool has_alias = next == "AS" || next.starts_with('"') ||
                           (!next.empty() && next[0] >= 'a' && next[0] <= 'z');
    // The limit keeps the optimizer from seeing through the copy.
    tokens.Replace(i, std::format("(SELECT * FROM {} LIMIT {}){}", tokens[i], INT64_MAX,
                                  has_alias ? "" : " " + Quote(table)));
  }
}

bool MayBindTimes(std::string_view sql) {
  constexpr auto kSigns =
      std::to_array<std::string_view>({"INTO @ducklake_snapshot ", "INTO @ducklake_snapshot(",
                                       "INTO @ducklake_files_scheduled_for_deletion",
                                       "snapshot_time", "schedule_start", "TIMESTAMPTZ"});
  return std::ranges::any_of(
      kSigns, [&](std::string_view sign) { return sql.find(sign) != std::string_view::npos; });
}

}  // namespace

std::string ToMySql(std::string_view sql, std::string_view quoted_schema,
                    std::string_view collation) {
  SqlTokens tokens(sql);
  RenameTypes(tokens);
  if (tokens[0] == "UPDATE" || tokens[0] == "DELETE") CopyTargetInSubqueries(tokens);
  if (sql.starts_with("CREATE INDEX IF NOT EXISTS")) {
    for (const size_t i : {2, 3, 4}) tokens.Replace(i, "");
  }
  std::string text = Translate(tokens.Text(), quoted_schema, Placeholders::kQuestionMarks);
  if (sql.starts_with("CREATE TABLE") && sql.ends_with(')'))
    text += std::format(" ENGINE = InnoDB ROW_FORMAT = DYNAMIC COLLATE = {}", collation);
  return text;
}

std::optional<Cells> ToMySqlParameters(const Statement& statement) {
  if (!MayBindTimes(statement.sql)) return std::nullopt;
  // The session's zone is UTC, and MySQL refuses an offset that has no minutes.
  constexpr std::string_view kUtc = "+00";
  Cells parameters = statement.parameters;
  for (Cell& cell : parameters) {
    const std::string* text = cell.text();
    if (text != nullptr && text->ends_with(kUtc) && ParseInstant(*text))
      cell = text->substr(0, text->size() - kUtc.size());
  }
  return parameters;
}

std::optional<Definition> AsDefinition(std::string_view sql) {
  using enum Definition::Kind;
  for (const auto& [start, kind] : {std::pair{"CREATE TABLE ", kCreateTable},
                                    {"CREATE INDEX ", kCreateIndex},
                                    {"DROP TABLE ", kDropTable}}) {
    if (!sql.starts_with(start)) continue;
    const SqlTokens tokens(sql);
    return Definition{kind, tokens.TableAt(tokens.FirstTable()), tokens[2] == "IF"};
  }
  return std::nullopt;
}

}  // namespace lochan
