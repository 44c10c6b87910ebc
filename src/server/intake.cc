#include "server/intake.h"

#include <algorithm>

#include "core/access.h"
#include "server/threads.h"

namespace lochan::server {
namespace {

constexpr int64_t kWeightPerByte = 8;
constexpr int64_t kRequestsInBudget = 12;
constexpr int64_t kLeastRequestBytes = 16 * Config::kMebibyte;

}  // namespace

std::string TenantFor(const Caller& caller, const std::string& dataset,
                      const std::optional<std::string>& header) {
  constexpr size_t kLongest = 150;
  const auto [schema, table] = SchemaAndTableOf(dataset);
  const Reach reach = caller.roles.On(Right::kIngest, schema, table);
  std::string tenant = header.value_or("");
  if (tenant.empty()) tenant = reach.tenants.size() == 1 ? *reach.tenants.begin() : "default";
  if (tenant.size() > kLongest ||
      !std::ranges::all_of(tenant, [](char c) { return c >= ' ' && c <= '~'; })) {
    throw Error(ErrorKind::kInvalid, "X-Scope-OrgID must be up to {} printable ASCII characters",
                kLongest);
  }
  if (!reach.Includes(tenant)) RefuseWithout({Right::kIngest, schema, table, tenant});
  return tenant;
}

Intake::Intake(const Config& config, stream::Node& node, Shapes& shapes, Meters& meters)
    : request_bytes_(config.request_bytes),
      node_(node),
      shapes_(shapes),
      meters_(meters),
      budget_(kRequestsInBudget * std::max(request_bytes_, kLeastRequestBytes)),
      decoders_(std::max(2, UsableCores())) {}

Decoded Intake::Decode(std::string_view body, const Adapter& adapter) {
  std::unique_lock large(large_decoder_, std::defer_lock);
  if (std::ssize(body) > kSmallRequestBytes) large.lock();
  decoders_.acquire();
  const auto release = [](std::counting_semaphore<>* decoders) { decoders->release(); };
  const std::unique_ptr<std::counting_semaphore<>, decltype(release)> turn(&decoders_, release);
  return adapter(body, kWeightPerByte * request_bytes_);
}

Accepted Intake::Accept(const Envelope& envelope, RequestBody& body, const Adapter& adapter) {
  stream::Submission submission{{envelope.dataset, envelope.tenant}};
  if (envelope.idempotency_key && envelope.idempotency_key->empty())
    throw Error(ErrorKind::kInvalid, "Idempotency-Key is empty. Give it a value, or leave it out");
  Decoded decoded = Decode(body.bytes(), adapter);
  Accepted accepted{{}, decoded.rejected_rows, std::move(decoded.first_rejection)};
  const stream::Batch batch = stream::ParseBatch(decoded.batch);
  if (batch.rows > 0) {
    body.share().Take(std::min(std::ssize(decoded.batch), kWeightPerByte * request_bytes_));
    shapes_.Provide(envelope.dataset, batch);
    submission.batch = decoded.batch;
    if (envelope.idempotency_key || envelope.is_known_by_content)
      submission.key = stream::KeyOf(submission.partition, envelope.idempotency_key, decoded.batch);
    accepted.receipt = node_.Accept(submission);
  }
  if (batch.rows > 0 || accepted.rejected_rows > 0)
    meters_.CountBatch(envelope.dataset, accepted.receipt, accepted.rejected_rows);
  return accepted;
}

}  // namespace lochan::server
