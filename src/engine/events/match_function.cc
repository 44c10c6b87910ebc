#include "engine/events/match_function.h"

#include "engine/errors.h"
#include "engine/events/matchers.h"

namespace lochan::engine {
namespace {

enum InputColumn : uint8_t { kKeyInput, kTimeInput, kRoleInput, kPayloadInput };

struct MatchBinding final : public TableFunctionData {
  named_parameter_map_t named;

  std::optional<int64_t> Number(const char* name) const {
    const auto found = named.find(name);
    if (found == named.end() || found->second.IsNull()) return std::nullopt;
    return found->second.GetValue<int64_t>();
  }

  std::unique_ptr<Matcher> NewMatcher() const {
    if (const auto steps = Number("steps")) {
      return std::make_unique<SequenceMatcher>(std::clamp<int64_t>(*steps, 1, INT16_MAX),
                                               Number("span"));
    }
    return std::make_unique<TransactionMatcher>(TransactionMatcher::Rules{
        static_cast<int32_t>(Number("roles").value_or(0)), Number("span"), Number("pause"),
        static_cast<size_t>(Number("most_events").value_or(1))});
  }
};

// One thread has all rows, and so has them in order.
struct MatchState final : public GlobalTableFunctionState {
  std::unique_ptr<Matcher> matcher;
  std::string key;
  std::deque<Match> found;
  std::atomic<const LocalTableFunctionState*> worker = nullptr;
};

unique_ptr<FunctionData> BindMatch(ClientContext& /*context*/, TableFunctionBindInput& input,
                                   vector<LogicalType>& types, vector<string>& names) {
  const auto& given = input.input_table_types;
  if (given.size() != 4 || given[kKeyInput] != LogicalType::BLOB ||
      given[kTimeInput] != LogicalType::BIGINT || given[kRoleInput] != LogicalType::INTEGER)
    Fail(ErrorKind::kInvalid, "lochan_match_events is not for direct use. Call lochan_sequence");
  names = {"events", "is_closed"};
  types = {LogicalType::LIST(given[kPayloadInput]), LogicalType::BOOLEAN};
  auto binding = make_uniq<MatchBinding>();
  binding->named = input.named_parameters;
  return binding;
}

void TakeRows(ClientContext& context, MatchState& state, DataChunk& input) {
  const auto rows = std::make_shared<DataChunk>();
  rows->Initialize(context, input.GetTypes());
  input.Copy(*rows);
  const auto* keys = FlatVector::GetData<string_t>(rows->data[kKeyInput]);
  const auto* times = FlatVector::GetData<int64_t>(rows->data[kTimeInput]);
  const auto* roles = FlatVector::GetData<int32_t>(rows->data[kRoleInput]);
  for (idx_t row = 0; row < rows->size(); ++row) {
    const auto is_null = [&](idx_t column) { return FlatVector::IsNull(rows->data[column], row); };
    if (is_null(kKeyInput) || is_null(kTimeInput) || is_null(kRoleInput)) continue;
    if (const std::string_view key(keys[row].GetData(), keys[row].GetSize()); key != state.key) {
      state.matcher->EndKey(state.found);
      state.key = key;
    }
    state.matcher->Take({rows, row, times[row], roles[row]}, state.found);
  }
}

// True if it has more.
bool GiveMatches(MatchState& state, DataChunk& output) {
  Vector& lists = output.data[0];
  idx_t count = 0;
  for (; !state.found.empty() && ListVector::GetListSize(lists) < STANDARD_VECTOR_SIZE; ++count) {
    const Match& match = state.found.front();
    FlatVector::GetData<list_entry_t>(lists)[count] = {ListVector::GetListSize(lists),
                                                       match.events.size()};
    FlatVector::GetData<bool>(output.data[1])[count] = match.is_closed;
    SelectionVector rows(match.events.size());
    for (auto event = match.events.begin(); event != match.events.end();) {
      DataChunk& chunk = *event->chunk;
      idx_t neighbours = 0;
      for (; event != match.events.end() && event->chunk.get() == &chunk; ++event)
        rows.set_index(neighbours++, event->row);
      ListVector::Append(lists, chunk.data[kPayloadInput], rows, neighbours);
    }
    state.found.pop_front();
  }
  output.SetCardinality(count);
  return !state.found.empty();
}

OperatorResultType ContinueMatch(ExecutionContext& context, TableFunctionInput& call,
                                 DataChunk& input, DataChunk& output) {
  auto& state = call.global_state->Cast<MatchState>();
  const LocalTableFunctionState* worker = state.worker.exchange(call.local_state.get());
  if (worker != nullptr && worker != call.local_state.get())
    Fail(ErrorKind::kInternal, "Events reached their matcher on two threads");
  if (state.found.empty()) TakeRows(context.client, state, input);
  return GiveMatches(state, output) ? OperatorResultType::HAVE_MORE_OUTPUT
                                    : OperatorResultType::NEED_MORE_INPUT;
}

OperatorFinalizeResultType FinishMatch(ExecutionContext& /*context*/, TableFunctionInput& call,
                                       DataChunk& output) {
  auto& state = call.global_state->Cast<MatchState>();
  if (state.worker != call.local_state.get()) return OperatorFinalizeResultType::FINISHED;
  state.matcher->EndKey(state.found);
  return GiveMatches(state, output) ? OperatorFinalizeResultType::HAVE_MORE_OUTPUT
                                    : OperatorFinalizeResultType::FINISHED;
}

}  // namespace

TableFunction MatchEventsFunction() {
  TableFunction function("lochan_match_events", {LogicalType::TABLE}, nullptr, BindMatch);
  for (const char* name : {"steps", "roles", "span", "pause", "most_events"})
    function.named_parameters[name] = LogicalType::BIGINT;
  function.init_global = [](ClientContext&,
                            TableFunctionInitInput& input) -> unique_ptr<GlobalTableFunctionState> {
    auto state = make_uniq<MatchState>();
    state->matcher = input.bind_data->Cast<MatchBinding>().NewMatcher();
    return state;
  };
  function.init_local = [](ExecutionContext&, TableFunctionInitInput&, GlobalTableFunctionState*) {
    return make_uniq<LocalTableFunctionState>();
  };
  function.in_out_function = ContinueMatch;
  function.in_out_function_final = FinishMatch;
  return function;
}

}  // namespace lochan::engine
