// Threads append to the table `readings` through the C++ API, a commit for each call.
//
// Usage: bench_append THREADS ROWS_PER_COMMIT
// The first line of input is the lake's catalog string. Each later line is a number of commits to
// make, and is answered with a line of JSON. Ids count up from 0. Any failure ends the program.

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <format>
#include <fstream>
#include <iostream>
#include <latch>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "arrow_readings.h"
#include "lochan/lochan.h"

namespace lochan::bench {
namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

double ResidentMegabytes() {
  int64_t mapped_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return static_cast<double>(resident_pages * sysconf(_SC_PAGESIZE)) / 1e6;
}

[[noreturn]] void Fail(const std::exception& error) {
  std::cerr << "bench_append: " << error.what() << '\n';
  std::_Exit(1);
}

class Appenders {
 public:
  Appenders(const Lake& lake, int threads, int64_t rows_per_commit)
      : rows_per_commit_(rows_per_commit) {
    for (int n = 0; n < threads; ++n) connections_.push_back(lake.Connect());
  }

  // Shares `commits` among the threads, and describes how they went.
  std::string Run(int64_t commits) {
    if (commits < 1) throw std::invalid_argument("no commits to make");
    std::vector<Milliseconds> latencies(commits);
    std::atomic<int64_t> next = 0;
    std::latch ready(std::ssize(connections_) + 1);
    std::vector<std::jthread> threads;
    threads.reserve(connections_.size());
    for (Connection& connection : connections_) {
      threads.emplace_back([&] {
        ArrowReadings readings;
        ready.arrive_and_wait();
        for (int64_t n = next++; n < commits; n = next++) {
          latencies[n] = Append(connection, readings, commits_made_ + n);
        }
      });
    }
    Clock::time_point start = Clock::now();
    ready.count_down();
    threads.clear();
    std::chrono::duration<double> elapsed = Clock::now() - start;
    commits_made_ += commits;

    std::ranges::sort(latencies);
    return std::format(R"({{"rate": {}, "p50": {}, "p99": {}, "resident": {}}})",
                       static_cast<double>(commits) / elapsed.count(),
                       latencies[commits / 2].count(), latencies[commits * 99 / 100].count(),
                       ResidentMegabytes());
  }

 private:
  Milliseconds Append(Connection& connection, ArrowReadings& readings, int64_t commit) const try {
    ArrowArrayStream rows = readings.Stream(commit * rows_per_commit_, rows_per_commit_);
    Clock::time_point start = Clock::now();
    if (connection.Append({.table = "readings"}, &rows) != rows_per_commit_) {
      throw std::runtime_error("Append returned the wrong count");
    }
    return Clock::now() - start;
  } catch (const std::exception& error) {
    Fail(error);
  }

  std::vector<Connection> connections_;
  int64_t rows_per_commit_;
  int64_t commits_made_ = 0;
};

}  // namespace
}  // namespace lochan::bench

int main(int argc, char** argv) try {
  std::string line;
  if (argc != 3 || !std::getline(std::cin, line)) {
    std::cerr << "Usage: bench_append THREADS ROWS_PER_COMMIT\n";
    return 2;
  }
  lochan::bench::Appenders appenders(lochan::Lake::Open(line), std::stoi(argv[1]),
                                     std::stoi(argv[2]));
  while (std::getline(std::cin, line)) {
    std::cout << appenders.Run(std::stoll(line)) << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  lochan::bench::Fail(error);
}
