#include "engine/types/inline_codec.h"

#include <array>
#include <charconv>

#include "engine/errors.h"
#include "engine/types/logical_type.h"

namespace lochan::engine {
namespace {

// Catalogs limit a row's size, and are a poor place for large values well before that.
constexpr size_t kLargestInlinedValueBytes = size_t{1} << 20U;

bool FitsBigint(TypeId type) {
  using enum TypeId;
  return type == kBoolean || type == kInt8 || type == kInt16 || type == kInt32 || type == kInt64 ||
         type == kUint8 || type == kUint16 || type == kUint32;
}

template <typename T, typename ToCell>
void AppendCells(Vector& values, std::span<InlinedRow> rows, const ToCell& to_cell) {
  UnifiedVectorFormat format;
  values.ToUnifiedFormat(rows.size(), format);
  for (size_t i = 0; i < rows.size(); ++i) {
    const idx_t at = format.sel->get_index(i);
    rows[i].values.push_back(format.validity.RowIsValid(at) ? to_cell(format.GetData<T>(format)[at])
                                                            : Cell());
  }
}

bool AppendStrings(Vector& values, std::span<InlinedRow> rows, bool as_blob) {
  bool fits = true;
  AppendCells<string_t>(values, rows, [&](const string_t& value) {
    std::string bytes = value.GetString();
    fits &= bytes.size() <= kLargestInlinedValueBytes &&
            (as_blob || bytes.find('\0') == std::string::npos);
    return as_blob ? Cell(Cell::Blob{std::move(bytes)}) : Cell(std::move(bytes));
  });
  return fits;
}

}  // namespace

bool EncodeColumn(const Backend& backend, const Column& column, Vector& values,
                  std::span<InlinedRow> rows) {
  if (backend.TakesNativeValues()) {
    // What is inlined must one day be flushed, when these may have to become text.
    bool may_need_text = false;
    ForEachField({column}, [&](const Column& field, const Column*) {
      may_need_text |= field.type.id == TypeId::kInterval || field.type.id == TypeId::kTimeTz;
    });
    Vector text(LogicalType::VARCHAR, rows.size());
    if (may_need_text && !CastExactly(values, text, rows.size())) return false;
    for (size_t i = 0; i < rows.size(); ++i)
      rows[i].values.push_back(NativeCell(values.GetValue(i)));
    return true;
  }
  const TypeId type = column.type.id;
  if (FitsBigint(type)) {
    Vector integers(LogicalType::BIGINT, rows.size());
    VectorOperations::DefaultCast(values, integers, rows.size());
    AppendCells<int64_t>(integers, rows, [](int64_t value) { return Cell(value); });
    return true;
  }
  if (type == TypeId::kVarchar || type == TypeId::kJson || type == TypeId::kBlob) {
    return AppendStrings(values, rows,
                         type == TypeId::kBlob || backend.InlinedType(column) == "BYTEA");
  }
  if (type == TypeId::kFloat64) {
    AppendCells<double>(values, rows, [](double value) {
      std::array<char, 32> text{};
      return Cell(std::string(text.data(), std::to_chars(text.begin(), text.end(), value).ptr));
    });
    return true;
  }
  Vector text(LogicalType::VARCHAR, rows.size());
  return CastExactly(values, text, rows.size()) && AppendStrings(text, rows, false);
}

void DecodeColumn(std::span<const InlinedRow> rows, size_t index, Vector& values) {
  const LogicalType& type = values.GetType();
  if (std::ranges::any_of(
          rows, [&](const InlinedRow& row) { return row.values[index].native() != nullptr; })) {
    for (size_t i = 0; i < rows.size(); ++i) {
      const Cell::Native* native = rows[i].values[index].native();
      values.SetValue(i, native != nullptr ? NativeValue(*native) : Value(type));
    }
    return;
  }
  const bool is_blob = type.id() == LogicalTypeId::BLOB;
  const bool is_string = is_blob || type.id() == LogicalTypeId::VARCHAR;
  Vector text(is_string ? type : LogicalType::VARCHAR, rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const Cell& cell = rows[i].values[index];
    if (cell.is_null()) {
      FlatVector::SetNull(text, i, true);
      continue;
    }
    const std::string digits = cell.integer() != nullptr ? std::to_string(*cell.integer()) : "";
    const std::string& bytes = cell.bytes() != nullptr ? *cell.bytes() : digits;
    if (!is_blob && !Utf8Proc::IsValid(bytes.data(), bytes.size())) {
      Fail(ErrorKind::kCorrupt,
           "The catalog is damaged: inlined row {} holds text that is not UTF-8. Restore the "
           "catalog "
           "from a backup",
           rows[i].row_id);
    }
    FlatVector::GetData<string_t>(text)[i] = StringVector::AddStringOrBlob(text, bytes);
  }
  if (is_string) {
    values.Reference(text);
  } else {
    VectorOperations::DefaultCast(text, values, rows.size());
  }
}

Cell NativeCell(Value value) {
  return value.IsNull() ? Cell()
                        : Cell(Cell::Native(std::make_shared<const Value>(std::move(value))));
}

const Value& NativeValue(const Cell::Native& native) {
  return *static_cast<const Value*>(native.get());
}

}  // namespace lochan::engine
