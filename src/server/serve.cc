#include "server/serve.h"

#include "core/text.h"
#include "engine/attach/system_environment.h"
#include "engine/iceberg/catalog.h"
#include "engine/streams/sources.h"
#include "server/drainer.h"
#include "server/events.h"
#include "server/grpc_port.h"
#include "server/http_port.h"
#include "server/local_disk.h"
#include "server/otlp/otlp.h"
#include "server/routes.h"
#include "server/signals.h"
#include "server/upkeep.h"

namespace lochan::server {
namespace {

std::optional<stream::MemberOptions> MemberOptionsOf(const Config& config, const PeerKey& key,
                                                     const StreamPass& pass) {
  if (!config.is_in_cluster) return std::nullopt;
  return stream::MemberOptions{
      .copies = config.copies.value_or(stream::MemberOptions().copies),
      .lease = config.lease,
      .zone = config.zone.empty() ? config.advertise.value_or(config.http).host : config.zone,
      .public_key = key.public_key(),
      .key_pin = pass.key_pin,
      .does_upkeep = config.does_upkeep};
}

stream::NodeOptions NodeOptionsOf(const Config& config,
                                  std::optional<stream::MemberOptions> cluster) {
  constexpr int64_t kLeastSegments = 8;
  stream::NodeOptions options{.window = config.window,
                              .drain_weight = config.drain_bytes,
                              .salvages = config.salvage,
                              .cluster = std::move(cluster)};
  stream::StoreLimits& limits = options.limits;
  limits.segment_bytes = std::min(limits.segment_bytes, config.log_bytes / kLeastSegments);
  limits.log_bytes = config.log_bytes;
  limits.lanes = config.partitions;
  limits.grace = config.grace;
  return options;
}

// So that they can be queried before anything arrives, and can take it while the catalog is down.
void ProvideOtlpTables(Shapes& shapes) {
  for (const otlp::Signal& signal : otlp::kSignals) {
    try {
      const Decoded empty = signal.decode(otlp::Encoding::kProtobuf, "", 0);
      shapes.Provide(signal.dataset, stream::ParseBatch(empty.batch));
    } catch (const Failure& taken) {
      LogEvent(Level::kWarning, "dataset_unusable",
               {{"dataset", signal.dataset}, {"error", taken.what()}});
    }
  }
}

std::string UrlForReaders(const Config& config, Address bound) {
  if (bound.host == "0.0.0.0") bound.host = "127.0.0.1";
  if (bound.host == "::") bound.host = "::1";
  return (config.tls_key.empty() ? "http://" : "https://") +
         config.advertise.value_or(bound).ToString();
}

void Leave(stream::Node& node, Environment& environment) {
  constexpr int kAttempts = 3;
  for (int attempt = 1;; ++attempt) {
    try {
      return node.Leave();
    } catch (const Error& error) {
      if (attempt == kAttempts || node.is_fenced()) {
        throw Error(error.kind(), "{}. Undrained rows stay in the state folder for the next start",
                    error.what());
      }
      environment.Sleep(std::chrono::milliseconds(200));
    }
  }
}

class Server {
 public:
  explicit Server(const Config& config)
      : config_(config),
        tls_(LoadTlsIdentity(config)),
        pass_{NewSecret(environment_), tls_ ? tls_->key_pin : ""},
        disk_(OpenLocalDisk(config.state)),
        http_(config.http, tls_, "--http"),
        databases_(config),
        lake_(databases_.own(), Databases::alias(), pass_),
        gate_(
            config, [this] { return lake_.Tokens(); }, pass_.secret, environment_),
        member_options_(MemberOptionsOf(config, peer_key_, pass_)),
        node_(*disk_, lake_, environment_, NodeOptionsOf(config, member_options_),
              UrlForReaders(config, http_.address())),
        local_source_(node_.origin().node, node_),
        shapes_(lake_),
        intake_(config, node_, shapes_, meters_) {}

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    node_.Close("The server is stopping");
    databases_.CancelQueries();
    http_.Stop();
  }

  void Run(const StartAnew& start_anew, bool& has_listened) {
    for (const std::string& damage : node_.damage())
      LogEvent(Level::kWarning, "salvaged", {{"damage", damage}});
    // The lake now counts on the node, so even a failure to start ends with leaving.
    std::exception_ptr failure;
    try {
      if (member_options_) cluster_.emplace(*member_options_, peer_key_, node_, meters_);
      if (!config_.salvage) ServeUntilStopped(start_anew, has_listened);
    } catch (const std::exception&) {
      failure = std::current_exception();
    }
    Leave(node_, environment_);
    if (failure) std::rethrow_exception(failure);
  }

 private:
  void ServeUntilStopped(const StartAnew& start_anew, bool& has_listened) {
    shapes_.Refresh();
    ProvideOtlpTables(shapes_);
    const Services services{
        config_,    environment_, gate_,   intake_, shapes_, node_, cluster_ ? &*cluster_ : nullptr,
        databases_, meters_,      iceberg_};
    if (!tls_ && !IsOnLoopback(config_)) {
      LogEvent(Level::kWarning, "no_tls",
               {{"advice", "Tokens and rows cross the network as plain text. Set --tls-cert"}});
    }
    grpc_.emplace(services, tls_);
    http_.Serve(cluster_ ? kMostForwardBytes : config_.request_bytes,
                [services](HttpRequest& request) { return Route(services, request); });
    const Drainer drainer(node_, shapes_, meters_, config_.window);
    std::optional<Upkeep> upkeep;
    if (config_.does_upkeep)
      upkeep.emplace(config_, databases_, lake_, environment_, meters_, node_.member());
    LogEvent(Level::kInfo, "listening",
             {{"http", http_.address().ToString()},
              {"grpc", grpc_->address().ToString()},
              {"node", node_.origin().node},
              {"incarnation", node_.origin().incarnation}});
    has_listened = true;
    while (AwaitStopSignal(std::chrono::milliseconds(100)) == 0) {
      if (!node_.is_fenced()) continue;
      if (!cluster_) break;
      LogEvent(Level::kWarning, "fenced", {{"reason", node_.Refusal()}});
      start_anew(http_.address(), grpc_->address());
    }
    LogEvent(Level::kInfo, "stopping");
    // Whoever asks twice does not want to wait, and the log has every row.
    impatience_.emplace();
    node_.store().Close("The server is stopping");
  }

  std::optional<ExitAtStopSignal> impatience_;  // First, so that it is the last to end.
  const Config& config_;
  Environment& environment_ = engine::SystemEnvironment();
  Meters meters_;
  std::optional<TlsIdentity> tls_;
  StreamPass pass_;
  std::unique_ptr<stream::Disk> disk_;
  HttpPort http_;
  Databases databases_;
  engine::StreamLake lake_;
  engine::ServedTables iceberg_{config_.iceberg_snapshots};
  Gate gate_;
  PeerKey peer_key_;
  std::optional<stream::MemberOptions> member_options_;
  stream::Node node_;
  engine::LocalSource local_source_;
  Shapes shapes_;
  Intake intake_;
  std::optional<Cluster> cluster_;
  std::optional<GrpcPort> grpc_;
};

}  // namespace

void Serve(const Config& config, const StartAnew& start_anew) {
  BlockStopSignals();
  std::string last_error;
  for (bool has_listened = false; true;) {
    try {
      Server(config).Run(start_anew, has_listened);
      break;
    } catch (const std::exception& error) {
      // What fenced it may not be over.
      if (!config.is_rejoining || has_listened ||
          CurrentFailure().status() != Failure::Status::kUnavailable)
        throw;
      if (std::exchange(last_error, error.what()) != error.what())
        LogEvent(Level::kError, "task_failed", {{"task", "join"}, {"error", error.what()}});
      if (AwaitStopSignal(std::chrono::seconds(1)) != 0) throw;
    }
  }
  LogEvent(Level::kInfo, "stopped");
}

}  // namespace lochan::server
