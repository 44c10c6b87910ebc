#include "stream/pieces.h"

#include <algorithm>

namespace lochan::stream {

bool PieceMaker::Add(const BatchSummary& batch) {
  const bool starts = !weight_ || *weight_ + batch.weight > Piece::kMostWeight ||
                      pieces_.back().last + 1 != batch.sequence;
  if (starts) {
    pieces_.push_back({.lane = lane_,
                       .first = batch.sequence,
                       .times = {Instant::max(), Instant::min()},
                       .first_arrival = batch.arrival});
  }
  weight_ = (starts ? 0 : *weight_) + batch.weight;
  Piece& piece = pieces_.back();
  piece.last = batch.sequence;
  piece.rows += batch.rows;
  piece.times = {std::min(piece.times.earliest, batch.times.earliest),
                 std::max(piece.times.latest, batch.times.latest),
                 piece.times.late_rows + batch.times.late_rows};
  piece.last_arrival = batch.arrival;
  return starts;
}

}  // namespace lochan::stream
