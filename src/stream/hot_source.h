#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "stream/pieces.h"

// How a query gets the rows that a node holds, whether in the node's process or over HTTP.
namespace lochan::stream {

struct Manifest {
  Origin origin;
  uint64_t pin = 0;
  Instant watermark;  // It and the snapshot have every row that will ever arrive there before it.
  // Some may be in the snapshot already: a node learns of its own commit after the catalog does.
  std::vector<Piece> pieces;
  // A member of a cluster has these in their place, since a reader must sort out copies and
  // repeats. It has marked those that repeat a batch which was drained up to that snapshot.
  std::vector<Listing> listings;
  std::optional<SnapshotId> keys_known_through;
  std::string refusal;  // Why a member takes no batch, if the pin is fresh.
};

// Safe to call from any thread.
class HotSource {
 public:
  virtual ~HotSource() = default;

  // Lists every acknowledged batch that the snapshot may lack, and keeps them until the pin is
  // released or has long gone unused. Throws kConflict if some are gone already. With `is_fresh`,
  // the watermark is brought up to the present, which costs a sync.
  virtual Manifest Pin(SnapshotId snapshot, bool is_fresh) = 0;
  // The records of the piece's batches.
  virtual std::vector<std::string> Read(uint64_t pin, const Piece& piece) = 0;
  virtual void Release(uint64_t pin) = 0;
};

// Over HTTP each of the three is a POST to one path, whose body says which.
inline constexpr const char* kHotPath = "/v1/hot";

// Carries out a request that a RemoteSource made, and gives the reply, which may tell of an Error.
// A reader that `has_gone` is left no pin.
std::string AnswerHotRequest(HotSource& source, std::string_view request,
                             const std::function<bool()>& has_gone);

class RemoteSource : public HotSource {
 public:
  // A server that is no member may be of a release that knows of none.
  explicit RemoteSource(bool is_member) : is_member_(is_member) {}

  Manifest Pin(SnapshotId snapshot, bool is_fresh) final;
  std::vector<std::string> Read(uint64_t pin, const Piece& piece) final;
  void Release(uint64_t pin) final;

 private:
  // Gives what AnswerHotRequest() gave, or throws kUnavailable.
  virtual std::string Exchange(const std::string& request) = 0;

  bool is_member_;
};

}  // namespace lochan::stream
