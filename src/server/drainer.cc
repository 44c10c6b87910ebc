#include "server/drainer.h"

#include "server/events.h"

namespace lochan::server {
namespace {

constexpr std::chrono::milliseconds kStepPause{50};
constexpr Duration kChorePeriod = std::chrono::seconds(1);

}  // namespace

Drainer::Drainer(stream::Node& node, Shapes& shapes, Meters& meters, Duration window)
    : node_(node),
      shapes_(shapes),
      meters_(meters),
      window_(window),
      tidier_(kChorePeriod / 4, [this](const std::stop_token&) { Tidy(); }),
      thread_(kStepPause, [this](const std::stop_token& stop) { Step(stop); }) {}

void Drainer::Tidy() {
  Attempt(tidying_, "tidy", "", {}, [&] {
    node_.store().Tidy(/*is_patient=*/true);
    // A server that is not ready is sent nothing, so it must find out for itself that it is again.
    if (!node_.store().status().refusal.empty()) node_.store().Mark();
  });
}

void Drainer::Step(const std::stop_token& stop) {
  YieldToRequests();
  if (node_.is_fenced()) return;
  const auto attempt = [&](const char* task, const std::string& dataset, Duration period,
                           const std::function<void()>& work) {
    if (!stop.stop_requested()) Attempt(schedules_[{task, dataset}], task, dataset, period, work);
  };
  attempt("refresh", "", kChorePeriod, [&] { shapes_.Refresh(); });
  // A member's reports are its heartbeats, which no drain may hold up.
  if (node_.member() == nullptr)
    attempt("report", "", std::max(window_, kChorePeriod), [&] { node_.Report(); });
  attempt("plan", "", {}, [&] {
    for (const std::string& dataset : node_.DueDatasets())
      attempt("drain", dataset, {}, [&] { Drain(dataset, Scope::kDue); });
    // Rows that came as their table was dropped cannot be read until a drain has made it again.
    const stream::StoreStatus status = node_.store().status();
    for (const auto& [dataset, backlog] : status.backlogs) {
      if (!shapes_.Has(dataset))
        attempt("drain", dataset, kChorePeriod,
                [&, name = &dataset] { Drain(*name, Scope::kOwn); });
    }
  });
}

void Drainer::Attempt(Schedule& schedule, const std::string& task, const std::string& dataset,
                      Duration period, const std::function<void()>& work) {
  constexpr std::chrono::milliseconds kFirstPause{100};
  constexpr int kMostDoublings = 7;
  if (Clock::now() < schedule.next) return;
  try {
    work();
    schedule = {Clock::now() + period};
  } catch (const std::exception& error) {
    schedule.next =
        Clock::now() + kFirstPause * (1 << std::min(schedule.failures++, kMostDoublings));
    meters_.CountFailure(task);
    LogEvent(Level::kError, "task_failed",
             {{"task", task}, {"dataset", dataset}, {"error", error.what()}});
  }
}

void Drainer::Drain(const std::string& dataset, Scope scope) {
  const Stopwatch stopwatch;
  const int64_t rows = node_.Drain(dataset, scope);
  if (rows == 0) return;
  meters_.CountDrain(dataset, rows, stopwatch.seconds());
  LogEvent(Level::kInfo, "drained",
           {{"dataset", dataset}, {"rows", rows}, {"seconds", stopwatch.seconds()}});
}

}  // namespace lochan::server
