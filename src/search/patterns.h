#pragma once

#include <optional>
#include <string_view>

#include "core/predicate.h"

// What a text must contain to match a pattern. Each gives the condition that lets all through where
// it cannot say better, as for a pattern that is not valid.
namespace lochan::search {

enum class Case : uint8_t { kExact, kAny };

// It stands for any text. UTF-8 has no such byte.
inline constexpr char kGap = '\xFF';

// The literal may have gaps, and edges at its ends.
Predicate LiteralPredicate(FieldId field, std::string_view literal, Case letters);
// `escape` is empty for none.
Predicate LikePredicate(FieldId field, std::string_view pattern, std::string_view escape,
                        Case letters);
// In the syntax of RE2. It may match anywhere, unless it must match the whole.
Predicate RegexPredicate(FieldId field, std::string_view pattern, Case letters, bool is_of_whole);

}  // namespace lochan::search
