#pragma once

#include "stream/store.h"

namespace lochan::stream {

struct StartWishes {
  bool is_member = false;
  bool salvages = false;
  bool has_damage = false;
};

// Throws kInvalid, with the remedy, if running on that log could lose or double a row. The store
// has been told of the records.
void CheckLogMayRun(const Store& store, const StreamRecords& records, const StartWishes& wishes);

}  // namespace lochan::stream
