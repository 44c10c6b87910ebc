#include "engine/streams/http_channel.h"

#include <curl/curl.h>

#include <utility>

#include "core/error.h"

namespace lochan::engine {
namespace {

size_t ReceiveReply(char* bytes, size_t /*one*/, size_t count, void* reply) {
  static_cast<std::string*>(reply)->append(bytes, count);
  return count;
}

}  // namespace

struct HttpChannel::Handles {
  template <typename T>
  void Set(CURLoption option, T value) const {
    curl_easy_setopt(easy.get(), option, value);
  }
  template <typename T>
  T Get(CURLINFO info) const {
    T value = 0;
    curl_easy_getinfo(easy.get(), info, &value);
    return value;
  }
  void AddHeader(const char* header) {
    curl_slist* longer = curl_slist_append(headers.get(), header);
    if (longer == nullptr) throw std::bad_alloc();
    if (!headers) headers.reset(longer);
  }

  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers{nullptr, curl_slist_free_all};
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi{curl_multi_init(), curl_multi_cleanup};
  std::unique_ptr<CURL, void (*)(CURL*)> easy{curl_easy_init(), curl_easy_cleanup};
};

HttpChannel::HttpChannel(const std::string& url, const StreamPass& pass,
                         std::chrono::milliseconds longest_silence)
    : longest_silence_(longest_silence), handles_(std::make_unique<Handles>()) {
  constexpr long kUploadBufferBytes = 512L << 10U;
  Handles& curl = *handles_;
  if (!curl.easy || !curl.multi) throw std::bad_alloc();
  curl.AddHeader("Content-Type: application/octet-stream");
  curl.AddHeader("Expect:");  // Or a large body would wait for leave.
  curl.Set(CURLOPT_HTTPHEADER, curl.headers.get());
  curl.Set(CURLOPT_URL, url.c_str());
  curl.Set(CURLOPT_PROTOCOLS_STR, "http,https");
  if (!pass.secret.empty()) {
    curl.Set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl.Set(CURLOPT_XOAUTH2_BEARER, pass.secret.c_str());
  }
  // The catalog vouches for the node's very key, which says more than an authority could.
  if (!pass.key_pin.empty()) {
    curl.Set(CURLOPT_PINNEDPUBLICKEY, pass.key_pin.c_str());
    curl.Set(CURLOPT_SSL_VERIFYPEER, 0L);
    curl.Set(CURLOPT_SSL_VERIFYHOST, 0L);
  }
  curl.Set(CURLOPT_NOPROXY, "*");
  curl.Set(CURLOPT_NOSIGNAL, 1L);
  curl.Set(CURLOPT_UPLOAD_BUFFERSIZE, kUploadBufferBytes);
  curl.Set(CURLOPT_WRITEFUNCTION, &ReceiveReply);
}

HttpChannel::~HttpChannel() = default;

std::string HttpChannel::Post(std::string_view body, const std::function<bool()>& is_cancelled) {
  using Clock = std::chrono::steady_clock;
  constexpr int kPollMilliseconds = 20;
  Handles& curl = *handles_;
  std::string reply;
  curl.Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it has the size.
  curl.Set(CURLOPT_POSTFIELDS, body.data());
  curl.Set(CURLOPT_WRITEDATA, &reply);
  if (curl_multi_add_handle(curl.multi.get(), curl.easy.get()) != CURLM_OK) throw std::bad_alloc();
  const auto remove = [&](CURL* easy) { curl_multi_remove_handle(curl.multi.get(), easy); };
  const std::unique_ptr<CURL, decltype(remove)> added(curl.easy.get(), remove);

  auto last_move = Clock::now();
  for (curl_off_t moved = 0;;) {
    int running = 0;
    const CURLMcode code = curl_multi_perform(curl.multi.get(), &running);
    if (code != CURLM_OK) throw Error(ErrorKind::kUnavailable, "{}", curl_multi_strerror(code));
    if (running == 0) break;
    const curl_off_t now_moved = curl.Get<curl_off_t>(CURLINFO_SIZE_UPLOAD_T) + std::ssize(reply);
    if (std::exchange(moved, now_moved) != now_moved) last_move = Clock::now();
    if (is_cancelled()) throw Error(ErrorKind::kCancelled, "Cancelled");
    if (Clock::now() - last_move > longest_silence_)
      throw Error(ErrorKind::kUnavailable, "No answer in {} ms", longest_silence_.count());
    curl_multi_poll(curl.multi.get(), nullptr, 0, kPollMilliseconds, nullptr);
  }
  int left = 0;
  const CURLMsg* end = curl_multi_info_read(curl.multi.get(), &left);
  Check(end != nullptr);
  if (end->data.result != CURLE_OK)
    throw Error(ErrorKind::kUnavailable, "{}", curl_easy_strerror(end->data.result));
  const long status = curl.Get<long>(CURLINFO_RESPONSE_CODE);
  if (status == 401) {
    throw Error(ErrorKind::kUnavailable,
                "It refused the secret from the catalog, as it does just after a node has started, "
                "ended or been fenced");
  }
  if (status != 200) throw Error(ErrorKind::kUnavailable, "HTTP response code {}", status);
  return reply;
}

}  // namespace lochan::engine
