#include "engine/write/action_runner.h"

namespace lochan::engine {
namespace {

void ReferTo(DataChunk& source, DataChunk& view) {
  view.InitializeEmpty(source.GetTypes());
  view.Reference(source);
}

[[noreturn]] void ThrowMergeError(const RowAction& action, DataChunk& message) {
  std::string text = MergeIntoStatement::ActionConditionToString(action.when);
  if (action.condition) text += " AND " + action.condition->ToString();
  if (!action.values.empty()) text += ": " + message.GetValue(0, 0).ToString();
  throw ConstraintException("Merge error condition %s", text);
}

}  // namespace

ActionRunner::ActionRunner(ClientContext& context, const WritePlan& plan) : plan_(plan) {
  for (const RowAction& action : plan.actions) {
    Step& step = steps_[action.when].emplace_back();
    step.action = &action;
    if (action.condition) step.condition.emplace(context, *action.condition);
    if (action.values.empty()) continue;
    step.values.emplace(context, action.values);
    vector<LogicalType> types;
    for (const auto& value : action.values) types.push_back(value->return_type);
    step.result.Initialize(context, types);
  }
}

void ActionRunner::KeepCase(DataChunk& rows, MergeActionCondition when) const {
  if (plan_.address.empty()) return;
  UnifiedVectorFormat target;
  UnifiedVectorFormat source;
  rows.data[plan_.address[0]].ToUnifiedFormat(rows.size(), target);
  rows.data[plan_.source_marker.value_or(plan_.address[0])].ToUnifiedFormat(rows.size(), source);
  SelectionVector kept(rows.size());
  idx_t count = 0;
  for (idx_t i = 0; i < rows.size(); ++i) {
    MergeActionCondition actual = MergeActionCondition::WHEN_MATCHED;
    if (!source.validity.RowIsValid(source.sel->get_index(i)))
      actual = MergeActionCondition::WHEN_NOT_MATCHED_BY_SOURCE;
    if (!target.validity.RowIsValid(target.sel->get_index(i)))
      actual = MergeActionCondition::WHEN_NOT_MATCHED_BY_TARGET;
    if (actual == when) kept.set_index(count++, i);
  }
  if (count < rows.size()) rows.Slice(kept, count);
}

void ActionRunner::Carry(Step& step, TableWriter& writer, TableWriter::Feeds& feeds,
                         DataChunk& rows) const {
  const MergeActionType type = step.action->type;
  if (rows.size() > 0 &&
      (type == MergeActionType::MERGE_UPDATE || type == MergeActionType::MERGE_DELETE))
    writer.Claim(rows);
  if (rows.size() == 0) return;
  if (step.values) {
    step.result.Reset();
    step.values->Execute(rows, step.result);
  }
  switch (type) {
    case MergeActionType::MERGE_INSERT:
      return writer.Insert(feeds, step.result);
    case MergeActionType::MERGE_DELETE:
      return writer.Delete(rows);
    case MergeActionType::MERGE_UPDATE: {
      Vector& row_ids = rows.data[plan_.address.back()];
      row_ids.Flatten(rows.size());
      return writer.Update(feeds, step.result, row_ids);
    }
    case MergeActionType::MERGE_ERROR:
      ThrowMergeError(*step.action, step.result);
    default:
      return;
  }
}

void ActionRunner::Run(TableWriter& writer, TableWriter::Feeds& feeds, DataChunk& input) {
  for (auto& [when, steps] : steps_) {
    DataChunk rest;
    ReferTo(input, rest);
    KeepCase(rest, when);
    for (Step& step : steps) {
      if (rest.size() == 0) break;
      if (!step.condition) {
        Carry(step, writer, feeds, rest);
        break;
      }
      SelectionVector chosen(rest.size());
      SelectionVector others(rest.size());
      const idx_t count =
          step.condition->SelectExpression(rest, chosen, others, nullptr, rest.size());
      DataChunk rows;
      ReferTo(rest, rows);
      rows.Slice(chosen, count);
      Carry(step, writer, feeds, rows);
      rest.Slice(others, rest.size() - count);
    }
  }
}

}  // namespace lochan::engine
