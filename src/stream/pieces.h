#pragma once

#include <optional>
#include <vector>

#include "core/streams.h"
#include "stream/batch.h"

// What is known of hot batches without reading them.
namespace lochan::stream {

struct BatchSummary {
  int64_t sequence = 0;
  Instant arrival;
  int64_t rows = 0;
  int64_t bytes = 0;   // In a log.
  int64_t weight = 0;  // What it costs whoever reads it.
  Times times;
  std::optional<BatchKey> key;
  bool is_repeat = false;  // Of a batch that the reader's snapshot has.
};

// Some of a lane's batches, in order.
struct Listing {
  Lane lane;
  std::vector<BatchSummary> batches;
};

// Neighbouring batches of a lane, few enough to be read at once.
struct Piece {
  static constexpr int64_t kMostWeight = int64_t{4} << 20U;  // Unless it is one batch.

  Lane lane;
  int64_t first = 0;
  int64_t last = 0;
  int64_t rows = 0;
  Times times;
  Instant first_arrival;
  Instant last_arrival;
};

// Gathers a lane's batches, which come in order, into as few pieces as can be.
class PieceMaker {
 public:
  // Both must outlive it.
  PieceMaker(const Lane& lane, std::vector<Piece>& pieces) : lane_(lane), pieces_(pieces) {}

  // True if the batch starts a piece.
  bool Add(const BatchSummary& batch);
  void EndPiece() { weight_.reset(); }

 private:
  const Lane& lane_;
  std::vector<Piece>& pieces_;
  std::optional<int64_t> weight_;  // Of the last piece, while it may grow.
};

}  // namespace lochan::stream
