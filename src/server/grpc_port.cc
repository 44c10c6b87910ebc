#include "server/grpc_port.h"

#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/rpc_service_method.h>
#include <grpcpp/support/method_handler.h>

#include "core/error.h"
#include "server/flight/call.h"
#include "server/flight/compression_guard.h"
#include "server/flight/service.h"
#include "server/otlp/otlp.h"

namespace lochan::server {
namespace {

std::optional<std::string> MetadataOf(const grpc::ServerContext& context, const char* name) {
  const auto found = context.client_metadata().find(name);
  if (found == context.client_metadata().end()) return std::nullopt;
  return std::string(found->second.data(), found->second.size());
}

// It takes plain bytes, so that a request passes the same limits and the same decoder as over HTTP.
class OtlpService final : public grpc::Service {
 public:
  explicit OtlpService(const Services& services) : services_(services) {
    using grpc::ByteBuffer;
    using Handler = grpc::internal::RpcMethodHandler<OtlpService, ByteBuffer, ByteBuffer>;
    for (const otlp::Signal& signal : otlp::kSignals) {
      const auto handle = [&signal](OtlpService* self, grpc::ServerContext* context,
                                    const ByteBuffer* request, ByteBuffer* response) {
        return self->Export(signal, *context, *request, *response);
      };
      AddMethod(new grpc::internal::RpcServiceMethod(
          signal.grpc_method, grpc::internal::RpcMethod::NORMAL_RPC, new Handler(handle, this)));
    }
  }

 private:
  grpc::Status Export(const otlp::Signal& signal, const grpc::ServerContext& context,
                      const grpc::ByteBuffer& request, grpc::ByteBuffer& response) const {
    constexpr auto kEncoding = otlp::Encoding::kProtobuf;
    const Stopwatch stopwatch;
    const std::string route = std::string("grpc_") + signal.name;
    Visit visit{route, HostOfPeer(context.peer())};
    try {
      const Visitor visitor =
          services_.gate.Admit(TokenOf(MetadataOf(context, "authorization").value_or("")), visit);
      const Envelope envelope{
          signal.dataset,
          TenantFor(*visitor.caller, signal.dataset, MetadataOf(context, kTenantHeader)),
          MetadataOf(context, kIdempotencyHeader), /*is_known_by_content=*/true};
      RequestBody body = services_.intake.NewBody();
      body.Expect(static_cast<int64_t>(request.Length()));
      std::vector<grpc::Slice> slices;
      Check(request.Dump(&slices).ok());
      for (const grpc::Slice& slice : slices)
        body.Append({reinterpret_cast<const char*>(slice.begin()), slice.size()});
      if (body.LooksCompressed()) body.Inflate();
      const Accepted accepted =
          services_.intake.Accept(envelope, body, signal.AdapterFor(kEncoding));
      const grpc::Slice reply(
          EncodeResponse(signal, kEncoding, accepted.rejected_rows, accepted.first_rejection));
      response = grpc::ByteBuffer(&reply, 1);
      services_.meters.CountRequest(route, "ok", stopwatch.seconds());
      return grpc::Status::OK;
    } catch (const std::exception&) {
      const Failure failure = CurrentFailure();
      services_.meters.CountRequest(route, failure.code(), stopwatch.seconds());
      services_.gate.NoteIfRefusal(visit, failure);
      return {static_cast<grpc::StatusCode>(otlp::GrpcCodeOf(failure)), failure.what(),
              EncodeStatus(failure, kEncoding)};
    }
  }

  Services services_;
};

void Tune(grpc::ServerBuilder& builder, const Config& config) {
  constexpr int kCallsPerConnection = 100;
  constexpr int kIdleThreads = 16;
  constexpr int kPingMilliseconds = 60'000;
  constexpr int64_t kLargestMessagesHeld = 8;
  const int64_t message_bytes = std::max(config.request_bytes, config.flight_message_bytes);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kCallsPerConnection);
  // gRPC would inflate a message of any size before it looked at the limit.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  // So that a client which vanishes in the middle of a call gives its thread back.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kPingMilliseconds);
  builder.SetMaxReceiveMessageSize(static_cast<int>(message_bytes));
  // gRPC reads a call's first message before we can ask who is calling.
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(
      kLargestMessagesHeld * std::max(message_bytes, Config().flight_message_bytes)));
  // A thread that finds this many others idle ends, and the next call would have to start one.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kIdleThreads);
}

}  // namespace

struct GrpcPort::Impl {
  OtlpService otlp;
  std::unique_ptr<flight::FlightServerBase> server;
};

GrpcPort::GrpcPort(const Services& services, const std::optional<TlsIdentity>& tls)
    : address_(services.config.grpc),
      impl_(new Impl{OtlpService(services), MakeFlightService(services)}) {
  // gRPC and protobuf would write lines of their own among ours.
  static std::once_flag has_log;
  std::call_once(has_log, absl::InitializeLog);
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  const auto location = flight::Location::Parse(
      std::format("grpc+{}://{}", tls ? "tls" : "tcp", address_.ToString()));
  flight::FlightServerOptions options(location.ValueOr(flight::Location()));
  if (tls) options.tls_certificates.push_back({tls->certificate_pem, tls->key_pem});
  GuardFlightCalls(services, options);
  options.builder_hook = [&](void* raw) {
    auto& builder = *static_cast<grpc::ServerBuilder*>(raw);
    Tune(builder, services.config);
    GuardAgainstCompression(builder);
    builder.RegisterService(&impl_->otlp);
  };
  if (!impl_->server->Init(options).ok()) {
    throw Error(ErrorKind::kUnavailable, "Cannot listen on {}. Choose another port with --grpc",
                services.config.grpc.ToString());
  }
  address_.port = impl_->server->port();
}

GrpcPort::~GrpcPort() {
  const auto deadline = std::chrono::system_clock::now() + std::chrono::seconds(1);
  static_cast<void>(impl_->server->Shutdown(&deadline).ok());
}

}  // namespace lochan::server
