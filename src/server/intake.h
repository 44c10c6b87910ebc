#pragma once

#include <mutex>
#include <optional>
#include <semaphore>
#include <string>

#include "core/caller.h"
#include "server/adapter.h"
#include "server/meters.h"
#include "server/request_body.h"
#include "server/shapes.h"
#include "stream/node.h"

namespace lochan::server {

// What a request says beside its body.
struct Envelope {
  std::string dataset;
  std::string tenant;  // From TenantFor().
  std::optional<std::string> idempotency_key;
  bool is_known_by_content = false;  // If it has no key.
};

inline constexpr const char* kTenantHeader = "x-scope-orgid";
inline constexpr const char* kIdempotencyHeader = "idempotency-key";

// That of the header; without one, the caller's only tenant, or else `default`. It throws
// kForbidden unless the caller may add that tenant's rows to the dataset.
std::string TenantFor(const Caller& caller, const std::string& dataset,
                      const std::optional<std::string>& header);

struct Accepted {
  stream::Receipt receipt;
  int64_t rejected_rows = 0;
  std::string first_rejection;
};

// The way from a request to the log, for every protocol. Safe to use from any thread.
class Intake {
 public:
  Intake(const Config& config, stream::Node& node, Shapes& shapes, Meters& meters);

  RequestBody NewBody() { return {budget_, request_bytes_}; }
  // Returns once the rows are visible, and durable on enough nodes.
  Accepted Accept(const Envelope& envelope, RequestBody& body, const Adapter& adapter);

 private:
  Decoded Decode(std::string_view body, const Adapter& adapter);

  int64_t request_bytes_;
  stream::Node& node_;
  Shapes& shapes_;
  Meters& meters_;
  Budget budget_;
  // A decoder may need many times its input, so few run at once, and only one on a large input.
  std::counting_semaphore<> decoders_;
  std::mutex large_decoder_;
};

}  // namespace lochan::server
