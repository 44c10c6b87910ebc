#include "engine/parallel.h"

#include <future>

#include "engine/progress.h"

namespace lochan::engine {
namespace {

class NumberedTask final : public BaseExecutorTask {
 public:
  NumberedTask(TaskExecutor& owner, std::function<void()> work)
      : BaseExecutorTask(owner), work_(std::move(work)) {}
  void ExecuteTask() override { work_(); }

 private:
  std::function<void()> work_;
};

}  // namespace

void ForEachInParallel(ClientContext& context, const std::string& activity, size_t count,
                       const std::function<void(size_t)>& work) {
  TaskExecutor helpers(context);
  for (size_t number = 0; number < count; ++number) {
    helpers.ScheduleTask(make_uniq<NumberedTask>(helpers, [&, number] {
      if (context.interrupted) throw InterruptException();
      ReportProgress(context, activity, number, count);
      work(number);
    }));
  }
  helpers.WorkOnTasks();
}

void ForEachOnOwnThreads(size_t threads, size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto run = [&] {
    try {
      for (size_t number = next++; number < count; number = next++) work(number);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(threads, count))
    helpers.push_back(std::async(std::launch::async, run));
  run();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace lochan::engine
