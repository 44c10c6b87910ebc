#include "catalog/read/macros.h"

#include <map>

#include "catalog/read/visibility.h"
#include "catalog/row_reader.h"

namespace lochan {

Statements SelectMacros(SnapshotId snapshot) {
  return {
      SelectVisible(R"(macro_id, impl_id, schema_id, macro_name, "type", dialect, "sql")",
                    "@ducklake_macro JOIN @ducklake_macro_impl USING (macro_id)", snapshot,
                    "ORDER BY macro_id, impl_id"),
      SelectVisible(
          "macro_id, impl_id, parameter_name, parameter_type, default_value, default_value_type",
          "@ducklake_macro JOIN @ducklake_macro_parameters USING (macro_id)", snapshot,
          "ORDER BY column_id"),
  };
}

std::vector<Macro> ReadMacros(std::span<const Rows> results) {
  std::map<std::pair<ObjectId, int64_t>, std::vector<MacroParameter>> parameters;
  for (const Cells& cells : results[1]) {
    RowReader row(cells, "ducklake_macro_parameters");
    auto& list = parameters[{row.Get<ObjectId>(), row.Integer()}];
    list.push_back({row.Text(), row.MaybeText().value_or(kUnknownType), row.MaybeText(),
                    row.MaybeText().value_or(kUnknownType)});
  }
  std::vector<Macro> macros;
  for (const Cells& cells : results[0]) {
    RowReader row(cells, "ducklake_macro_impl");
    const std::pair key{row.Get<ObjectId>(), row.Integer()};
    Macro macro{{key.first, "", row.Get<ObjectId>(), row.Text(), {}}, row.Text() == "table", {}};
    if (macros.empty() || macros.back().id != macro.id) macros.push_back(std::move(macro));
    macros.back().overloads.push_back({row.Text(), row.Text(), std::move(parameters[key])});
  }
  return macros;
}

}  // namespace lochan
