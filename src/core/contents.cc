#include "core/contents.h"

#include <algorithm>

#include "core/text.h"

namespace lochan {
namespace {

std::optional<ValueRange> RangeOfCell(Type type, const Cell& cell) {
  if (cell.is_null()) return RangeOf(std::nullopt);
  std::optional<Scalar> value;
  if (const int64_t* integer = cell.integer()) {
    value = ParseScalar(type, std::to_string(*integer));
  } else if (const std::string* bytes = cell.bytes()) {
    value = type.id == TypeId::kBlob ? Scalar(*bytes) : ParseScalar(type, *bytes);
  }
  if (!value) return std::nullopt;
  return RangeOf(std::move(value));
}

}  // namespace

bool MayMatch(const Predicate& predicate, const Columns& present, const InlinedRows& batch,
              const InlinedRow& row) {
  std::optional<ValueRange> range;
  return MayMatch(predicate, [&](FieldId field) -> const ValueRange* {
    const auto stored = std::ranges::find(*batch.columns, field, &Column::id);
    const Column* wanted = FindField(present, field);
    if (stored == batch.columns->end() || wanted == nullptr || wanted->type != stored->type) {
      return nullptr;
    }
    range = RangeOfCell(stored->type, row.values.at(stored - batch.columns->begin()));
    return range ? &*range : nullptr;
  });
}

int64_t TableContents::CountInlined() const {
  int64_t rows = 0;
  for (const auto& batch : inlined) rows += std::ssize(batch->rows);
  return rows;
}

void Normalize(std::vector<Deletion>& deletions) {
  if (!std::ranges::is_sorted(deletions)) std::ranges::sort(deletions);
  const auto repeats = std::ranges::unique(deletions, {}, &Deletion::position);
  deletions.erase(repeats.begin(), repeats.end());
}

}  // namespace lochan
