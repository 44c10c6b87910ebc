#pragma once

#include <chrono>

#include "server/threads.h"

// SIGINT and SIGTERM, which are waited for and never handled.
namespace lochan::server {

// Before any thread is started.
void BlockStopSignals();
// Zero if none came in that time.
int AwaitStopSignal(std::chrono::milliseconds longest);

// While it lasts, one ends the process at once.
class ExitAtStopSignal {
 public:
  ExitAtStopSignal();

 private:
  Periodic watch_;
};

}  // namespace lochan::server
