#pragma once

#include <functional>

#include "core/definitions.h"
#include "core/predicate.h"
#include "engine/duckdb.h"

namespace lochan::engine {

// Gives null unless the expression is a column.
using ColumnFinder = std::function<const Column*(const Expression&)>;

// What a text must contain for a call of LIKE or the like to be true, if it is one.
Predicate PatternPredicate(const BoundFunctionExpression& call, const ColumnFinder& column_of);
// The same for `text = constant`, where the text is a column in another case.
Predicate RecasedEqualityPredicate(const Expression& text, const Value& constant,
                                   const ColumnFinder& column_of);

}  // namespace lochan::engine
