#include "engine/types/variant_facts.h"

#include <cmath>

#include "core/text.h"
#include "duckdb/function/scalar/variant_utils.hpp"
#include "engine/types/logical_type.h"
#include "engine/types/row_facts.h"

namespace lochan::engine {
namespace {

// Objects that serve as maps would otherwise make a column, and a catalog row, of every key.
constexpr size_t kMostVariantMembers = 128;
constexpr int kDeepestVariant = 8;

// Parquet's encoding has no unsigned or 128-bit integers, so those come back as another type.
bool KeepsTypeInVariant(const LogicalType& type) {
  using enum LogicalTypeId;
  constexpr std::array kKept = {BOOLEAN, TINYINT,   SMALLINT,     INTEGER,     BIGINT, FLOAT,
                                DOUBLE,  DECIMAL,   VARCHAR,      BLOB,        UUID,   DATE,
                                TIME,    TIMESTAMP, TIMESTAMP_NS, TIMESTAMP_TZ};
  return std::ranges::count(kKept, type.id()) > 0;
}

}  // namespace

bool VariantFacts::AddRow(const UnifiedVariantVectorData& variant, idx_t row) {
  AddValue(variant, row, 0, 0);
  return variant.GetTypeId(row, 0) != VariantLogicalType::VARIANT_NULL;
}

void VariantFacts::AddValue(const UnifiedVariantVectorData& variant, idx_t row, uint32_t index,
                            int depth) {
  const VariantLogicalType type = variant.GetTypeId(row, index);
  if (type == VariantLogicalType::VARIANT_NULL) return;
  const bool is_object = type == VariantLogicalType::OBJECT;
  if (!is_object && type != VariantLogicalType::ARRAY)
    return AddPrimitive(VariantUtils::ConvertVariantToValue(variant, row, index));

  ++(is_object ? objects_ : arrays_);
  is_opaque_ |= depth >= kDeepestVariant;
  const VariantNestedData nested = VariantUtils::DecodeNestedData(variant, row, index);
  for (uint32_t i = 0; i < nested.child_count && depth < kDeepestVariant; ++i) {
    const uint32_t child = nested.children_idx + i;
    VariantFacts* within = nullptr;
    if (is_object) {
      const string_t& key = variant.GetKey(row, variant.GetKeysIndex(row, child));
      within = Member({key.GetData(), key.GetSize()});
    } else {
      element_.resize(1);
      within = element_.data();
      if (i > 0) ++further_elements_;
    }
    if (within == nullptr) continue;
    within->AddValue(variant, row, variant.GetValuesIndex(row, child), depth + 1);
    has_negative_zero_ |= within->has_negative_zero_;
  }
}

void VariantFacts::AddPrimitive(const Value& value) {
  ++primitives_;
  if (!type_) type_ = value.type();
  is_mixed_ |= type_ != value.type();
  if (value.type().IsFloating()) {
    const auto number = value.GetValue<double>();
    has_negative_zero_ |= number == 0 && std::signbit(number);
    has_nan_ |= std::isnan(number);
    if (std::isnan(number)) return;
  }
  Cover(value);
}

void VariantFacts::Cover(const Value& value) {
  if (is_mixed_ || value.IsNull()) return;
  if (min_.IsNull() || value < min_) min_ = value;
  if (max_.IsNull() || value > max_) max_ = value;
}

VariantFacts* VariantFacts::Member(std::string_view key) {
  auto found = std::ranges::lower_bound(members_, key, {}, &VariantFacts::key_);
  if (found != members_.end() && found->key_ == key) return &*found;
  if (members_.size() == kMostVariantMembers) {
    is_opaque_ = true;
    return nullptr;
  }
  found = members_.emplace(found);
  found->key_ = key;
  return &*found;
}

void VariantFacts::Add(const VariantFacts& other) {
  objects_ += other.objects_;
  arrays_ += other.arrays_;
  primitives_ += other.primitives_;
  further_elements_ += other.further_elements_;
  if (!type_) type_ = other.type_;
  is_mixed_ |= other.is_mixed_ || (other.type_ && type_ != other.type_);
  has_nan_ |= other.has_nan_;
  has_negative_zero_ |= other.has_negative_zero_;
  is_opaque_ |= other.is_opaque_;
  Cover(other.min_);
  Cover(other.max_);
  for (const VariantFacts& member : other.members_) {
    if (VariantFacts* own = Member(member.key_)) own->Add(member);
  }
  if (other.element_.empty()) return;
  element_.resize(1);
  element_[0].Add(other.element_[0]);
}

VariantFacts::Kind VariantFacts::CommonestKind() const {
  if (primitives_ >= std::max(objects_, arrays_)) return Kind::kPrimitive;
  return objects_ >= arrays_ ? Kind::kObject : Kind::kArray;
}

VariantFields VariantFacts::Fields(int64_t rows) const {
  VariantFields fields;
  AppendFields("", rows, fields);
  return fields;
}

void VariantFacts::AppendFields(const std::string& path, int64_t places,
                                VariantFields& fields) const {
  if (is_opaque_) return;
  const std::string prefix = path.empty() ? "" : path + ".";
  if (CommonestKind() == Kind::kObject) {
    for (const VariantFacts& member : members_) {
      // Not every catalog can hold a NUL.
      if (member.key_.find('\0') == std::string::npos)
        member.AppendFields(prefix + Quote(member.key_), places, fields);
    }
  } else if (CommonestKind() == Kind::kArray) {
    for (const VariantFacts& element : element_)
      element.AppendFields(prefix + "element", places + further_elements_, fields);
  } else if (type_ && KeepsTypeInVariant(*type_) && !is_mixed_ && objects_ + arrays_ == 0) {
    VariantField field{path.empty() ? "root" : path,
                       TypeOf(path, *type_),
                       {.value_count = primitives_,
                        .null_count = places - primitives_,
                        .min = StatsText(min_),
                        .max = StatsText(max_)}};
    if (field.type.IsFloat()) field.stats.contains_nan = has_nan_;
    MakeStorable(field.type, field.stats);
    fields.push_back(std::move(field));
  }
}

std::optional<LogicalType> VariantFacts::ShreddedType() const {
  if (is_opaque_) return std::nullopt;
  if (CommonestKind() == Kind::kPrimitive) {
    const bool fits = type_ && KeepsTypeInVariant(*type_) && Suits(*type_);
    return fits ? type_ : std::nullopt;
  }
  if (CommonestKind() == Kind::kArray) {
    const auto element = element_.empty() ? std::nullopt : element_[0].ShreddedType();
    return element ? std::optional(LogicalType::LIST(*element)) : std::nullopt;
  }
  child_list_t<LogicalType> members;
  std::multiset<std::string> names = {""};  // As DuckDB tells a struct's fields apart.
  for (const VariantFacts& member : members_) names.insert(FoldCase(member.key_));
  for (const VariantFacts& member : members_) {
    const auto type = member.ShreddedType();
    if (type && names.count(FoldCase(member.key_)) == 1) members.emplace_back(member.key_, *type);
  }
  return members.empty() ? std::nullopt : std::optional(LogicalType::STRUCT(std::move(members)));
}

bool VariantFacts::Suits(const LogicalType& shredded) const {
  if (shredded.id() == LogicalTypeId::DECIMAL) {
    // DuckDB would write a narrower one that it cannot read back. Unshredded, it refuses it.
    const bool is_readable = shredded.InternalType() != PhysicalType::INT16;
    return is_readable && (!type_ || (type_ == shredded && !is_mixed_));
  }
  if (!shredded.IsNested()) return true;
  if (is_opaque_) return false;
  if (shredded.id() == LogicalTypeId::LIST)
    return element_.empty() || element_[0].Suits(ListType::GetChildType(shredded));
  for (const auto& [name, type] : StructType::GetChildTypes(shredded)) {
    for (const VariantFacts& member : members_) {
      if (member.key_ == name ? !member.Suits(type) : StringUtil::CIEquals(member.key_, name))
        return false;
    }
  }
  return true;
}

}  // namespace lochan::engine
