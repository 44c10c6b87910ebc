#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lochan::stream {

// Recovers, reads and drains a log that is made of `input`, and says whether that had any rows. It
// may refuse the log; a crash or any other exception is a bug. The first byte says whether the rest
// is a segment, records or a peer's forward. The last two are given valid checksums, past which a
// fuzzer could not get.
bool TryLog(std::string_view input);

// Valid inputs to start from.
std::vector<std::string> SampleLogs();

}  // namespace lochan::stream
