#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/duckdb.h"
#include "engine/streams/canvass.h"

namespace lochan::engine {

// The acknowledged rows that one snapshot lacks, as the nodes had them at one moment. They keep
// those for as long as this lasts. Safe to use from any thread.
//
// The snapshot comes first, so a drain may land before the nodes are asked. A node keeps what it
// has drained for a while, and says so if it has let go of something: there is never a silent gap.
class HotView {
 public:
  // With `is_fresh`, the watermarks are of this very moment.
  HotView(ClientContext& context, Lake& lake, SnapshotId snapshot, bool is_fresh);

  const stream::Reading& reading() const { return canvass_->reading(); }

  // The reading's, in words.
  struct Gap {
    Instant since;
    ErrorKind kind;
    std::string description;
    std::string remedy;
  };
  // Those that running it again would not mend come first.
  std::vector<Gap> GapsOf(const std::string& dataset) const;

 private:
  ClientContext& context_;
  std::optional<Canvass> canvass_;
};

// Throws as DuckDB does.
std::vector<std::string> ReadHotPiece(const stream::HeldPiece& piece);

// Fails if a change of definitions would part hot rows from their table or their columns, unless
// the connection reads only drained rows.
void CheckNoHotRowsAreStranded(ClientContext& context, Lake& lake, SnapshotId snapshot,
                               const Definitions& before, const Definitions& after);

}  // namespace lochan::engine
