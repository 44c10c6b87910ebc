#pragma once

#include <memory>
#include <mutex>

namespace lochan {

// A place in an immutable object for what another room has worked out from it, so that the two live
// as long. A copy of the object may be changed, and so starts without.
class Memo {
 public:
  Memo() = default;
  Memo(const Memo& /*other*/) noexcept {}
  Memo& operator=(const Memo& other) noexcept {
    if (this != &other) value_.reset();
    return *this;
  }

  // Every caller must ask for the same type. Safe to call from any thread.
  template <typename T>
  T& Provide() const {
    const std::scoped_lock lock(mutex_);
    if (!value_) value_ = std::make_shared<T>();
    return *static_cast<T*>(value_.get());
  }

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<void> value_;
};

}  // namespace lochan
