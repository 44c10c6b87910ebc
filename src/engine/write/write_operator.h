#pragma once

#include "engine/write/write_plan.h"

namespace lochan::engine {

// The operator at the top of every statement that changes a lake's rows.
class WriteOperator final : public PhysicalOperator {
 public:
  WriteOperator(PhysicalPlan& owner, std::string name, WritePlan plan,
                vector<LogicalType> result_types, idx_t estimated_rows)
      : PhysicalOperator(owner, PhysicalOperatorType::EXTENSION, std::move(result_types),
                         estimated_rows),
        name_(std::move(name)),
        plan_(std::move(plan)) {}

  string GetName() const override { return name_; }
  InsertionOrderPreservingMap<string> ParamsToString() const override;

  bool IsSink() const override { return true; }
  bool ParallelSink() const override { return plan_.order != WritePlan::Order::kOneThread; }
  bool SinkOrderDependent() const override { return plan_.order != WritePlan::Order::kAny; }
  OperatorPartitionInfo RequiredPartitionInfo() const override;
  unique_ptr<GlobalSinkState> GetGlobalSinkState(ClientContext& context) const override;
  unique_ptr<LocalSinkState> GetLocalSinkState(ExecutionContext& context) const override;
  SinkResultType Sink(ExecutionContext& context, DataChunk& chunk,
                      OperatorSinkInput& input) const override;
  SinkNextBatchType NextBatch(ExecutionContext& context,
                              OperatorSinkNextBatchInput& input) const override;
  SinkCombineResultType Combine(ExecutionContext& context,
                                OperatorSinkCombineInput& input) const override;
  SinkFinalizeType Finalize(Pipeline& pipeline, Event& event, ClientContext& context,
                            OperatorSinkFinalizeInput& input) const override;

  bool IsSource() const override { return true; }

 protected:
  SourceResultType GetDataInternal(ExecutionContext& context, DataChunk& chunk,
                                   OperatorSourceInput& input) const override;

 private:
  std::string name_;
  WritePlan plan_;
};

}  // namespace lochan::engine
