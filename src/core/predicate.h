#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "core/ids.h"
#include "core/scalar.h"
#include "core/stats.h"
#include "core/transforms.h"

namespace lochan {

// A condition on leaf columns that every wanted row meets. It may let other rows through too: the
// default one lets all through, and stands for whatever cannot be said here.
struct Predicate {
  enum class Kind : uint8_t {
    kAll,
    kAny,
    kIsNull,
    kIsNotNull,
    kEqual,
    kNotEqual,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kContains,  // A literal, as search/patterns.h makes it. Statistics say nothing of that.
  };

  Kind kind = Kind::kAll;
  std::vector<Predicate> operands;  // Of kAll and kAny.
  FieldId field;
  Scalar constant;
  // A comparison may be of a date part of the column, taken in UTC or else in an unknown zone.
  Transform part = Transform::kIdentity;
  bool in_local_time = false;

  static Predicate All(std::vector<Predicate> operands);
  static Predicate Any(std::vector<Predicate> operands);
  static Predicate On(FieldId field, Kind kind, Scalar constant = {});

  // Those whose statistics may rule rows out.
  std::set<FieldId> Fields() const;
};

// What a column may hold in some rows. The default range rules nothing out.
struct ValueRange {
  bool may_be_null = true;
  bool may_be_nan = false;
  bool may_be_ordinary = true;  // Neither NULL nor NaN, and within the bounds.
  std::optional<Scalar> min;
  std::optional<Scalar> max;
  std::optional<std::string> extra;  // See core/extra_stats.h.
};

// `type` is the column's present type; the statistics may date from before it was widened.
ValueRange RangeOf(Type type, const ColumnStats& stats);
// Of one value; an empty one is NULL.
ValueRange RangeOf(std::optional<Scalar> value);

// Widens `all` to cover `more`, but for `extra`.
void Include(ValueRange& all, const ValueRange& more);

// Gives null for a column of which nothing is known.
using RangeLookup = std::function<const ValueRange*(FieldId)>;

// False only when the ranges rule out every row.
bool MayMatch(const Predicate& predicate, const RangeLookup& ranges);

}  // namespace lochan
