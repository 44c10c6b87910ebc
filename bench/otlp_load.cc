// bench_otlp_load ADDRESS[,ADDRESS...] LINES SECONDS RATE
//
// Sends OTLP logs by gRPC, with the lines of a file as their bodies, at RATE records a second or,
// if that is 0, as fast as they are taken. Prints how many were acknowledged, and then the
// milliseconds that each batch took from when it was due.

#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/client_unary_call.h>
#include <opentelemetry/proto/collector/logs/v1/logs_service.pb.h>

#include <format>
#include <fstream>
#include <future>
#include <iostream>
#include <random>
#include <ranges>
#include <span>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;

constexpr int kConnections = 4;
constexpr size_t kRecordsInBatch = 512;
constexpr size_t kBatchesInTurn = 100;  // For each connection.
constexpr uint64_t kTimeToCome = 0x7E7D7C7B7A797877;
constexpr std::string_view kIdToCome = "~trace id comes~";

// Encoded once, so that the sender takes little of the machine.
class Batch {
 public:
  Batch(std::span<const std::string> lines, std::mt19937_64& random) {
    opentelemetry::proto::collector::logs::v1::ExportLogsServiceRequest request;
    auto& resource = *request.add_resource_logs();
    const auto add = [](auto& owner, const char* key) {
      auto& attribute = *owner.add_attributes();
      attribute.set_key(key);
      return attribute.mutable_value();
    };
    const auto among = [&](int count) { return static_cast<int64_t>(random() % count); };
    add(*resource.mutable_resource(), "service.name")->set_string_value("datanode");
    auto& scope = *resource.add_scope_logs();
    for (const std::string& line : lines) {
      auto& record = *scope.add_log_records();
      record.set_time_unix_nano(kTimeToCome);
      record.set_trace_id(kIdToCome);
      record.set_severity_text("INFO");
      record.mutable_body()->set_string_value(line);
      add(record, "host.name")->set_string_value(std::format("node-{}", among(50)));
      add(record, "thread.name")->set_string_value(std::format("DataXceiver-{}", among(200)));
      add(record, "client.address")
          ->set_string_value(std::format("10.10.{}.{}", among(4), among(250)));
      add(record, "region")->set_string_value(among(2) == 0 ? "eu-west" : "us-east");
      add(record, "operation")->set_string_value(among(3) == 0 ? "HDFS_READ" : "HDFS_WRITE");
      add(record, "user.id")->set_int_value(among(100'000));
      add(record, "bytes")->set_int_value(among(1 << 27));
      add(record, "code.line")->set_int_value(among(900));
      add(record, "duration")->set_double_value(static_cast<double>(among(100'000)) / 1000);
      add(record, "cached")->set_bool_value(among(2) == 0);
    }
    bytes_ = request.SerializeAsString();
    const std::string_view time(reinterpret_cast<const char*>(&kTimeToCome), sizeof(kTimeToCome));
    for (size_t at = 0; (at = bytes_.find(time, at + 1)) != std::string::npos;)
      places_.emplace_back(at, bytes_.find(kIdToCome, at));
  }

  // With the present time and new trace ids. Valid until the next call.
  grpc::ByteBuffer Renew(std::mt19937_64& random) {
    int64_t nanos =
        std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
    for (const auto& [time, id] : places_) {
      const std::array<uint64_t, 2> bits = {random(), random()};
      std::memcpy(&bytes_[time], &++nanos, sizeof(nanos));
      std::memcpy(&bytes_[id], bits.data(), sizeof(bits));
    }
    const grpc::Slice slice(bytes_.data(), bytes_.size(), grpc::Slice::STATIC_SLICE);
    return {&slice, 1};
  }

 private:
  std::string bytes_;
  std::vector<std::pair<size_t, size_t>> places_;
};

struct Load {
  std::vector<std::string> addresses;  // The connections take them in turn.
  Clock::time_point start;
  std::chrono::duration<double> length;
  double rate = 0;
};

std::vector<double> Send(const Load& load, std::vector<Batch> batches, int number) {
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);  // Or all would share one connection.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const auto channel = grpc::CreateCustomChannel(load.addresses.at(number % load.addresses.size()),
                                                 grpc::InsecureChannelCredentials(), arguments);
  const grpc::internal::RpcMethod method(
      "/opentelemetry.proto.collector.logs.v1.LogsService/Export",
      grpc::internal::RpcMethod::NORMAL_RPC);
  std::mt19937_64 random(std::random_device{}());
  std::vector<double> waits;
  for (size_t turn = 0; Clock::now() < load.start + load.length; ++turn) {
    Clock::time_point due = Clock::now();
    if (load.rate > 0) {
      const auto before = static_cast<double>(((turn * kConnections) + number) * kRecordsInBatch);
      due = load.start + round<Clock::duration>(std::chrono::duration<double>(before / load.rate));
    }
    const grpc::ByteBuffer request = batches[turn % batches.size()].Renew(random);
    std::this_thread::sleep_until(due);
    grpc::ClientContext context;
    grpc::ByteBuffer reply;
    const grpc::Status status =
        grpc::internal::BlockingUnaryCall(channel.get(), method, &context, request, &reply);
    if (!status.ok()) throw std::runtime_error(status.error_message());
    waits.push_back(std::chrono::duration<double, std::milli>(Clock::now() - due).count());
  }
  return waits;
}

void Run(std::span<char*> arguments) {
  std::ifstream file(arguments[1]);
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same load each time.
  std::array<std::vector<Batch>, kConnections> batches;
  for (size_t made = 0; made < kConnections * kBatchesInTurn; ++made) {
    std::vector<std::string> lines(kRecordsInBatch);
    for (std::string& line : lines) {
      if (!std::getline(file, line)) throw std::runtime_error("too few lines");
    }
    batches.at(made % kConnections).emplace_back(lines, random);
  }
  std::vector<std::string> addresses;
  for (const auto address : std::views::split(std::string_view(arguments[0]), ','))
    addresses.emplace_back(address.begin(), address.end());
  const Load load{std::move(addresses), Clock::now(),
                  std::chrono::duration<double>(std::stod(arguments[2])), std::stod(arguments[3])};
  std::vector<std::future<std::vector<double>>> senders;
  senders.reserve(kConnections);
  for (int number = 0; number < kConnections; ++number)
    senders.push_back(
        std::async(std::launch::async, Send, load, std::move(batches.at(number)), number));
  std::vector<double> waits;
  for (auto& sender : senders) std::ranges::copy(sender.get(), std::back_inserter(waits));
  std::cout << waits.size() * kRecordsInBatch << '\n';
  for (double wait : waits) std::cout << wait << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 5) throw std::runtime_error("usage: bench_otlp_load ADDRESSES LINES SECONDS RATE");
    Run(std::span(argv, argc).subspan(1));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
