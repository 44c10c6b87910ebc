#include "engine/write/write_operator.h"

#include "engine/write/action_runner.h"

namespace lochan::engine {
namespace {

struct SharedWriteState final : public GlobalSinkState {
  SharedWriteState(ClientContext& context, const WritePlan& plan, const vector<LogicalType>& types)
      : writer(context, plan, types) {}

  TableWriter writer;
  ColumnDataScanState returning;
};

struct ThreadWriteState final : public LocalSinkState {
  ThreadWriteState(ClientContext& context, const WritePlan& plan) : runner(context, plan) {}

  TableWriter::Feeds& CurrentFeeds() {
    if (partition_info.batch_index.IsValid()) {
      feeds.place = {partition_info.batch_index.GetIndex(),
                     partition_info.min_batch_index.GetIndex()};
    }
    return feeds;
  }

  ActionRunner runner;
  TableWriter::Feeds feeds;
};

TableWriter& WriterOf(GlobalSinkState& state) { return state.Cast<SharedWriteState>().writer; }

}  // namespace

InsertionOrderPreservingMap<string> WriteOperator::ParamsToString() const {
  InsertionOrderPreservingMap<string> lines;
  lines["Table"] = plan_.table ? plan_.table->name : plan_.new_table->Base().table;
  return lines;
}

OperatorPartitionInfo WriteOperator::RequiredPartitionInfo() const {
  return plan_.order == WritePlan::Order::kByBatch ? OperatorPartitionInfo::BatchIndex()
                                                   : OperatorPartitionInfo::NoPartitionInfo();
}

unique_ptr<GlobalSinkState> WriteOperator::GetGlobalSinkState(ClientContext& context) const {
  return make_uniq<SharedWriteState>(context, plan_, types);
}

unique_ptr<LocalSinkState> WriteOperator::GetLocalSinkState(ExecutionContext& context) const {
  return make_uniq<ThreadWriteState>(context.client, plan_);
}

SinkResultType WriteOperator::Sink(ExecutionContext& /*context*/, DataChunk& chunk,
                                   OperatorSinkInput& input) const {
  auto& own = input.local_state.Cast<ThreadWriteState>();
  own.runner.Run(WriterOf(input.global_state), own.CurrentFeeds(), chunk);
  return SinkResultType::NEED_MORE_INPUT;
}

SinkNextBatchType WriteOperator::NextBatch(ExecutionContext& /*context*/,
                                           OperatorSinkNextBatchInput& input) const {
  WriterOf(input.global_state).HandOver(input.local_state.Cast<ThreadWriteState>().CurrentFeeds());
  return SinkNextBatchType::READY;
}

SinkCombineResultType WriteOperator::Combine(ExecutionContext& /*context*/,
                                             OperatorSinkCombineInput& input) const {
  WriterOf(input.global_state).HandOver(input.local_state.Cast<ThreadWriteState>().CurrentFeeds());
  return SinkCombineResultType::FINISHED;
}

SinkFinalizeType WriteOperator::Finalize(Pipeline& /*pipeline*/, Event& /*event*/,
                                         ClientContext& /*context*/,
                                         OperatorSinkFinalizeInput& input) const {
  auto& shared = input.global_state.Cast<SharedWriteState>();
  shared.writer.Finish();
  shared.writer.returned().InitializeScan(shared.returning);
  return SinkFinalizeType::READY;
}

SourceResultType WriteOperator::GetDataInternal(ExecutionContext& /*context*/, DataChunk& chunk,
                                                OperatorSourceInput& /*input*/) const {
  auto& shared = sink_state->Cast<SharedWriteState>();
  if (plan_.returns_rows) {
    return shared.writer.returned().Scan(shared.returning, chunk)
               ? SourceResultType::HAVE_MORE_OUTPUT
               : SourceResultType::FINISHED;
  }
  chunk.SetCardinality(1);
  chunk.SetValue(0, 0, Value::BIGINT(shared.writer.changed_rows()));
  return SourceResultType::FINISHED;
}

}  // namespace lochan::engine
