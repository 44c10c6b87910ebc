#include "server/http_port.h"

#define CPPHTTPLIB_LISTEN_BACKLOG 1024
#define CPPHTTPLIB_OPENSSL_SUPPORT
#include <httplib.h>

#include <thread>

#include "core/error.h"
#include "core/text.h"
#include "server/events.h"

namespace lochan::server {
namespace {

constexpr size_t kIdleThreads = 8;
constexpr size_t kMostConnections = 512;
// Each further one ends after a request, so that clients can shut out neither readers nor peers.
constexpr size_t kMostKeptConnections = 448;

class LibraryRequest final : public HttpRequest {
 public:
  LibraryRequest(const httplib::Request& request, const httplib::Response& response,
                 const httplib::ContentReader* reader)
      : request_(const_cast<httplib::Request&>(request)), response_(response), reader_(reader) {
    request_.ranges.clear();  // The library would cut the answer to them.
  }

  const std::string& method() const override { return request_.method; }
  const std::string& path() const override { return request_.path; }
  std::string_view raw_path() const override {
    return std::string_view(request_.target).substr(0, request_.target.find('?'));
  }
  const std::string& peer() const override { return request_.remote_addr; }

  std::optional<std::string> Header(const std::string& name) const override {
    if (!request_.has_header(name)) return std::nullopt;
    return request_.get_header_value(name);
  }

  std::vector<std::pair<std::string, std::string>> Parameters() const override {
    return {request_.params.begin(), request_.params.end()};
  }

  void ReadBody(RequestBody& body) override {
    const std::string encoding = FoldCase(Header("Content-Encoding").value_or("identity"));
    if (request_.is_multipart_form_data() ||
        (encoding != "identity" && encoding != "gzip" && encoding != "deflate")) {
      throw Failure(Failure::Status::kUnsupportedMedia, "unsupported_media",
                    "Send the body as it is, or with gzip or deflate, and not as a form");
    }
    // The library would take a compressed body that is cut short for a whole one.
    request_.headers.erase("Content-Encoding");
    body.Expect(ParseInteger(Header("Content-Length").value_or("")).value_or(0));
    // After a refusal the rest is still read, or it would be taken for the next request.
    std::exception_ptr refusal;
    const bool is_whole = reader_ == nullptr || (*reader_)([&](const char* bytes, size_t count) {
                            try {
                              if (!refusal) body.Append({bytes, count});
                            } catch (const std::exception&) {
                              refusal = std::current_exception();
                            }
                            return true;
                          });
    if (refusal) std::rethrow_exception(refusal);
    if (response_.status == httplib::PayloadTooLarge_413) body.FailAsTooLarge();
    if (!is_whole) throw Error(ErrorKind::kInvalid, "The body was cut short");
    if (encoding != "identity") body.Inflate();
  }

  std::function<bool()> AbandonmentCheck() const override { return request_.is_connection_closed; }

 private:
  httplib::Request& request_;
  const httplib::Response& response_;
  const httplib::ContentReader* reader_;
};

void Send(HttpResponse answer, httplib::Response& response) {
  response.status = answer.status;
  for (const auto& [name, value] : answer.headers) response.set_header(name, value);
  response.set_header("X-Content-Type-Options", "nosniff");
  if (!answer.more) return response.set_content(std::move(answer.body), answer.content_type);
  response.set_chunked_content_provider(
      answer.content_type, [piece = std::move(answer.body), more = std::move(answer.more)](
                               size_t /*offset*/, httplib::DataSink& sink) mutable {
        try {
          for (bool has_more = true; true; has_more = more(piece)) {
            if (!piece.empty() && !sink.write(piece.data(), piece.size())) return false;
            if (!has_more) break;
            piece.clear();
          }
        } catch (const std::exception&) {
          LogEvent(Level::kWarning, "answer_cut", {{"code", CurrentFailure().code()}});
          return false;
        }
        sink.done();
        return true;
      });
}

// When the library refuses a request's head by itself, it takes the body for the next request. A
// web page could hide one there that does not say where it is from, so such a connection ends.
template <typename Base>
class WaryServer final : public Base {
 public:
  using Base::Base;
  // The library closes its port only if it has served.
  ~WaryServer() override {
    if (this->svr_sock_ != INVALID_SOCKET) httplib::detail::close_socket(this->svr_sock_);
  }

 private:
  bool process_and_close_socket(int socket) override {
    namespace detail = httplib::detail;
    std::string peer;
    int peer_port = 0;
    detail::get_remote_ip_and_port(socket, peer, peer_port);
    const bool is_kept = ++connections_ <= kMostKeptConnections;
    const auto answer = [&](httplib::Stream& stream, bool is_last, bool& is_closed) {
      bool was_understood = false;
      const bool is_answered =
          this->process_request(stream, peer, peer_port, "", 0, is_last || !is_kept, is_closed,
                                [&](httplib::Request&) { was_understood = true; });
      is_closed |= !is_kept;
      return is_answered && was_understood;
    };
    const bool is_well = Converse(socket, answer);
    --connections_;
    detail::shutdown_socket(socket);
    detail::close_socket(socket);
    return is_well;
  }

  template <typename Answer>
  bool Converse(int socket, const Answer& answer) {
    const auto run = [&](const auto& process, auto... tls_session) {
      return process(this->svr_sock_, tls_session..., socket, this->keep_alive_max_count_,
                     this->keep_alive_timeout_sec_, this->read_timeout_sec_,
                     this->read_timeout_usec_, this->write_timeout_sec_, this->write_timeout_usec_,
                     answer);
    };
    if constexpr (std::is_same_v<Base, httplib::Server>) {
      return run(httplib::detail::process_server_socket<Answer>);
    } else {
      namespace tls = httplib::tls;
      const std::unique_ptr<void, void (*)(tls::session_t)> session(
          tls::create_session(this->tls_context(), socket), tls::free_session);
      if (!session || !tls::accept_nonblocking(session.get(), socket, this->read_timeout_sec_,
                                               this->read_timeout_usec_, nullptr))
        return false;
      const bool is_well = run(httplib::detail::process_server_socket_ssl<Answer>, session.get());
      tls::shutdown(session.get(), is_well);
      return is_well;
    }
  }

  std::atomic<size_t> connections_ = 0;
};

std::unique_ptr<httplib::Server> MakeLibraryServer(const std::optional<TlsIdentity>& tls) {
  if (!tls) return std::make_unique<WaryServer<httplib::Server>>();
  auto server = std::make_unique<WaryServer<httplib::SSLServer>>(
      httplib::SSLServer::PemMemory{tls->certificate_pem.c_str(), tls->certificate_pem.size(),
                                    tls->key_pem.c_str(), tls->key_pem.size()});
  if (server->is_valid()) return server;
  throw Error(ErrorKind::kInvalid, "OpenSSL refuses the certificate. Its key may be too short");
}

}  // namespace

struct HttpPort::Impl {
  std::unique_ptr<httplib::Server> server;
  std::thread thread;
};

HttpPort::HttpPort(Address address, const std::optional<TlsIdentity>& tls, std::string_view option)
    : address_(std::move(address)), impl_(std::make_unique<Impl>(MakeLibraryServer(tls))) {
  httplib::Server& server = *impl_->server;
  // By default a second server could share the port, and get half of the requests.
  server.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  });
  server.set_tcp_nodelay(true);
  const Address wanted = address_;
  if (wanted.port == 0) address_.port = server.bind_to_any_port(wanted.host);
  if (wanted.port == 0 ? address_.port > 0 : server.bind_to_port(wanted.host, wanted.port)) return;
  throw Error(ErrorKind::kUnavailable, "Cannot listen on {}: {}. Choose another port with {}",
              wanted.ToString(), std::generic_category().message(errno), option);
}

HttpPort::~HttpPort() { Stop(); }

void HttpPort::Serve(int64_t most_body_bytes, std::function<HttpResponse(HttpRequest&)> route) {
  constexpr time_t kSilenceSeconds = 30;
  httplib::Server& server = *impl_->server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kIdleThreads, kMostConnections); };
  server.set_payload_max_length(most_body_bytes);
  server.set_keep_alive_max_count(SIZE_MAX);
  server.set_write_timeout(kSilenceSeconds);
  const auto answer = [route = std::move(route)](const httplib::Request& request,
                                                 httplib::Response& response,
                                                 const httplib::ContentReader* reader) {
    LibraryRequest wrapped(request, response, reader);
    Send(route(wrapped), response);
  };
  server.set_pre_routing_handler([answer](const auto& request, auto& response) {
    if (request.method == "POST") return httplib::Server::HandlerResponse::Unhandled;
    answer(request, response, nullptr);
    return httplib::Server::HandlerResponse::Handled;
  });
  const char* any_path = R"([\s\S]*)";
  server.Post(any_path,
              [answer](const auto& request, auto& response, const httplib::ContentReader& reader) {
                answer(request, response, &reader);
              });
  server.Post(any_path, [answer](const httplib::Request& request, httplib::Response& response) {
    answer(request, response, nullptr);
  });
  impl_->thread = std::thread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
}

void HttpPort::Stop() {
  if (!impl_->thread.joinable()) return;
  impl_->server->stop();
  impl_->thread.join();
}

}  // namespace lochan::server
