#pragma once

#include <deque>
#include <optional>

#include "engine/write/table_writer.h"

namespace lochan::engine {

// Finds the action for each row of a statement's input, and has the writer carry it out. For one
// thread.
class ActionRunner {
 public:
  ActionRunner(ClientContext& context, const WritePlan& plan);

  void Run(TableWriter& writer, TableWriter::Feeds& feeds, DataChunk& input);

 private:
  struct Step {
    const RowAction* action = nullptr;
    std::optional<ExpressionExecutor> condition;
    std::optional<ExpressionExecutor> values;
    DataChunk result;
  };

  void KeepCase(DataChunk& rows, MergeActionCondition when) const;
  void Carry(Step& step, TableWriter& writer, TableWriter::Feeds& feeds, DataChunk& rows) const;

  const WritePlan& plan_;
  std::map<MergeActionCondition, std::deque<Step>> steps_;
};

}  // namespace lochan::engine
