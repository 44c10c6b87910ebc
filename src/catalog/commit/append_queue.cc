#include "catalog/commit/append_queue.h"

#include <vector>

namespace lochan {

void AppendQueue::Join(CommitRequest& request, const CommitGroup& commit) {
  Waiter self{request};
  const Wait wait(request.policy.patience, "another thread's commit");
  std::unique_lock lock(mutex_);
  queue_.push_back(&self);
  std::vector<Waiter*> group;
  std::vector<CommitRequest*> requests;
  try {
    while (self.state != Waiter::State::kQueued || has_leader_ || queue_.front() != &self) {
      if (self.state == Waiter::State::kDone) return;
      // Once it is taken, only its leader can say what became of it.
      if (self.state == Waiter::State::kQueued) wait.Check();
      self.wake.wait_for(lock, Wait::kSlice);
    }
    group.assign(queue_.begin(), queue_.end());
    group.resize(std::min(group.size(), kLargestGroup));
    for (Waiter* waiter : group) requests.push_back(&waiter->request);
  } catch (...) {
    std::erase(queue_, &self);
    WakeNextLeader();
    throw;
  }
  queue_.erase(queue_.begin(), queue_.begin() + std::ssize(group));
  for (Waiter* waiter : group) waiter->state = Waiter::State::kTaken;
  has_leader_ = true;

  lock.unlock();
  commit(requests);
  lock.lock();

  has_leader_ = false;
  WakeNextLeader();
  for (Waiter* waiter : group) {
    waiter->state = Waiter::State::kDone;
    waiter->wake.notify_one();
  }
}

void AppendQueue::WakeNextLeader() {
  if (!queue_.empty()) queue_.front()->wake.notify_one();
}

}  // namespace lochan
