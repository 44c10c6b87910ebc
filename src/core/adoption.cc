#include "core/adoption.h"

#include <nlohmann/json.hpp>

namespace lochan {
namespace {

constexpr const char* kAdoptionTag = "lochan_v1_import";

}  // namespace

std::optional<Adoption> AdoptionOf(const Table& table) {
  const auto tag = table.tags.find(kAdoptionTag);
  if (tag == table.tags.end()) return std::nullopt;
  try {
    const auto json = nlohmann::json::parse(tag->second);
    Adoption adoption{json.at("source"),
                      json.at("version"),
                      json.at("contents"),
                      {},
                      {json.at("layout"), json.at("rows_given"), json.at("live_rows")}};
    for (const auto& field : json.at("fields"))
      adoption.stored_names[FieldId{field.at(0).get<int64_t>()}] = field.at(1);
    return adoption;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

void SetAdoption(Table& table, const Adoption& adoption) {
  auto fields = nlohmann::json::array();
  for (const auto& [id, name] : adoption.stored_names)
    fields.push_back(nlohmann::json::array({id.value, name}));
  const nlohmann::json json = {{"source", adoption.source},
                               {"version", adoption.version},
                               {"contents", adoption.contents},
                               {"fields", fields},
                               {"layout", adoption.marks.layout},
                               {"rows_given", adoption.marks.rows_given},
                               {"live_rows", adoption.marks.live_rows}};
  table.tags[kAdoptionTag] = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace lochan
