#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/definitions.h"
#include "core/scalar.h"

// Iceberg's types, of format v2, as those of ours that hold the same values.
namespace lochan::formats::iceberg {

// The type under which a column is served. Empty if Iceberg has none that is true to it.
std::optional<Type> ServedType(Type type);
// With such types throughout, and NOT NULL only where the lake enforces it. A column that has none
// is kUnsupported.
Columns InServedTypes(const Columns& columns);
// Whether Iceberg's readers take a file's values of the one type for the other.
bool IsPromotion(Type from, Type to);

// Of a served type that is not nested.
std::string NameOfType(Type type);
std::optional<Type> TypeNamed(std::string_view name);

// To and from the bytes of a bound or a partition value. Empty if it is no value of the type.
std::optional<Scalar> ScalarOfBytes(Type type, std::string_view bytes);
std::optional<std::string> BytesOfScalar(Type type, const Scalar& value);

// The integer that Iceberg stores for the value is its Scalar divided by this.
int64_t ScalarUnit(Type type);
// Big-endian, and of any length up to 16.
Int128 IntegerOfBytes(std::string_view bytes);

}  // namespace lochan::formats::iceberg
