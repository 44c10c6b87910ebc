#include "catalog/driver.h"

namespace lochan {

std::string Translate(std::string_view sql, std::string_view quoted_schema,
                      Placeholders placeholders) {
  std::string translated;
  translated.reserve(sql.size() * 2);
  char open_quote = '\0';
  int parameters = 0;
  for (char c : sql) {
    if (open_quote != '\0') {
      if (c == open_quote) open_quote = '\0';
    } else if (c == '"' || c == '\'') {
      open_quote = c;
    } else if (c == '@') {
      if (!quoted_schema.empty()) translated.append(quoted_schema).append(".");
      continue;
    } else if (c == '?' && placeholders == Placeholders::kNumbered) {
      translated.append("$").append(std::to_string(++parameters));
      continue;
    }
    translated += c;
  }
  return translated;
}

}  // namespace lochan
