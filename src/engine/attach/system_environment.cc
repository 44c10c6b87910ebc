#include "engine/attach/system_environment.h"

#include <unistd.h>

#include <thread>

#include "core/error.h"

namespace lochan::engine {
namespace {

class MachineEnvironment final : public Environment {
 public:
  Instant Now() override {
    return std::chrono::time_point_cast<std::chrono::microseconds>(
        std::chrono::system_clock::now());
  }

  void Sleep(std::chrono::microseconds duration) override { std::this_thread::sleep_for(duration); }

  uint64_t RandomBits() override {
    uint64_t bits = 0;
    if (getentropy(&bits, sizeof(bits)) != 0) {
      throw Error(ErrorKind::kUnavailable,
                  "The system gives no random bytes. Allow the getrandom call");
    }
    return bits;
  }
};

}  // namespace

Environment& SystemEnvironment() {
  static MachineEnvironment environment;
  return environment;
}

}  // namespace lochan::engine
