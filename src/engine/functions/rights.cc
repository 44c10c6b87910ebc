#include "engine/functions/lake_function.h"

namespace lochan::engine {
namespace {

void GiveRights(Call& call) {
  const auto caller = call.transaction().caller();
  const auto schema = call.NamedText("schema");
  const auto table = call.argument_count() > 0 ? std::optional(call.Text(0)) : std::nullopt;
  const auto has = [&](Right right) {
    if (right > Right::kRead && call.transaction().catalog().GetAttached().IsReadOnly())
      return false;
    if (!caller) return true;
    if (table) return caller->roles.On(right, schema.value_or(DEFAULT_SCHEMA), *table).is_whole;
    return schema ? caller->roles.CoverSchema(right, *schema) : caller->roles.CoverLake(right);
  };
  std::vector<std::string> roles;
  for (const Role& role : caller ? caller->roles.all() : std::vector<Role>{{Right::kAdmin}})
    roles.push_back(ToString(role));
  call.Emit({caller && !caller->name.empty() ? Value(caller->name) : Value(), ListValueOf(roles),
             Value::BOOLEAN(has(Right::kRead)), Value::BOOLEAN(has(Right::kWrite)),
             Value::BOOLEAN(has(Right::kAdmin))});
}

}  // namespace

std::vector<LakeFunction> RightsFunctions() {
  const LogicalType text = LogicalType::VARCHAR;
  const LogicalType flag = LogicalType::BOOLEAN;
  return {{.name = "lochan_rights",
           .arguments = {text},
           .optional_arguments = 1,
           .named = {{"schema", text}},
           .columns = {{"caller", text},
                       {"roles", LogicalType::LIST(text)},
                       {"can_read", flag},
                       {"can_write", flag},
                       {"can_administer", flag}},
           .run = GiveRights}};
}

}  // namespace lochan::engine
