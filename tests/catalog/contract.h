#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <memory>
#include <ostream>
#include <string>

#include "catalog/lake.h"
#include "core/samples.h"
#include "plain_transaction.h"
#include "scratch_catalog.h"
#include "tapped_backend.h"

namespace lochan {

inline constexpr const char* kSampleUuid = "017f22e2-79b0-7000-8000-000000000000";
inline constexpr ObjectId kNewObject{kFirstProvisionalId};

void PrintTo(const Cell& cell, std::ostream* out);

// A clock that moves on a millisecond each time it is read, and never makes anyone wait.
class TickingEnvironment final : public Environment {
 public:
  Instant Now() override { return Instant(std::chrono::milliseconds(++millis_)); }
  void Sleep(std::chrono::microseconds /*duration*/) override {}
  uint64_t RandomBits() override { return 0; }

 private:
  std::atomic<int64_t> millis_ = 1'700'000'000'000;
};

// What every catalog driver must do. The parameter is the kind of catalog.
class Contract : public testing::TestWithParam<std::string> {
 protected:
  // A lake of its own, as in another process. It is created if there is none.
  std::unique_ptr<Lake> Open();
  // The lake under test, opened on first use. Its round trips go through `tap`.
  Lake& lake();

  PlainTransaction Begin() { return {lake(), files}; }
  // Commits kFirstTable as snapshot 1.
  void CreateTable();
  // As CreateTable() leaves it.
  static Table FirstTable();
  // Reads kFirstTable through a lake that remembers nothing.
  Numbers ReadAfresh(std::optional<SnapshotId> at = {});
  // Runs one statement on a connection of its own.
  Rows Sql(std::string sql, Cells parameters = {});
  // The files are those that the catalog names: none has leaked, and none is missing.
  void ExpectFilesAccountedFor();

  ScratchCatalog catalog{GetParam()};
  TickingEnvironment environment;
  MemoryFiles files;
  Tap tap;

 private:
  std::unique_ptr<Lake> lake_;
};

}  // namespace lochan
