// Stands between clients and a server on loopback, counts their round trips, and delays each one.
//
// Usage: bench_relay SERVER_PORT DELAY_MICROSECONDS
// Prints its own port, and then the count so far for each line of input. Ends when the input does.

#include <arpa/inet.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <exception>
#include <iostream>
#include <string>
#include <string_view>
#include <thread>

namespace {

using Clock = std::chrono::steady_clock;
using Buffer = std::array<char, 256 * 1024>;

std::atomic<int64_t> round_trips = 0;

struct Link {
  int client;
  int server;
  // Whether the server spoke last. What a client sends next then starts a round trip.
  std::atomic<bool> answered = true;
};

sockaddr_in Loopback(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

bool SendAll(int to, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t sent = send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

bool IsReadableBy(int from, Clock::time_point deadline) {
  int64_t wait = std::max<int64_t>(0, std::chrono::nanoseconds(deadline - Clock::now()).count());
  timespec timeout{.tv_sec = wait / std::nano::den, .tv_nsec = wait % std::nano::den};
  pollfd watched{.fd = from, .events = POLLIN};
  return ppoll(&watched, 1, &timeout, nullptr) > 0;
}

// Reads on while it holds bytes back, so that a pipeline of requests pays the delay once.
void ForwardRequests(Link& link, Clock::duration delay) {
  struct Held {
    Clock::time_point due;
    std::string bytes;
  };
  std::deque<Held> held;
  Buffer buffer;
  for (bool open = true; open || !held.empty();) {
    if (open && (held.empty() || IsReadableBy(link.client, held.front().due))) {
      ssize_t size = recv(link.client, buffer.data(), buffer.size(), 0);
      open = size > 0;
      if (open) {
        if (link.answered.exchange(false)) ++round_trips;
        held.push_back({Clock::now() + delay, std::string(buffer.data(), size)});
      }
    } else {
      std::this_thread::sleep_until(held.front().due);
    }
    for (; !held.empty() && held.front().due <= Clock::now(); held.pop_front()) {
      if (!SendAll(link.server, held.front().bytes)) return;
    }
  }
}

void ForwardAnswers(Link& link) {
  Buffer buffer;
  for (ssize_t size = 0; (size = recv(link.server, buffer.data(), buffer.size(), 0)) > 0;) {
    link.answered = true;
    if (!SendAll(link.client, std::string_view(buffer.data(), size))) break;
  }
  shutdown(link.client, SHUT_RDWR);
}

void Serve(int client, uint16_t server_port, Clock::duration delay) {
  Link link{.client = client, .server = socket(AF_INET, SOCK_STREAM, 0)};
  sockaddr_in address = Loopback(server_port);
  if (link.server < 0) {
    close(client);
    return;
  }
  if (connect(link.server, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) {
    int on = 1;
    for (int end : {link.client, link.server}) {
      setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    }
    std::jthread answers([&] { ForwardAnswers(link); });
    ForwardRequests(link, delay);
    shutdown(link.server, SHUT_WR);
  }
  close(link.server);
  close(link.client);
}

[[noreturn]] void Fail(const char* step) {
  std::perror(step);
  std::_Exit(1);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "Usage: bench_relay SERVER_PORT DELAY_MICROSECONDS\n";
    return 2;
  }
  auto server_port = static_cast<uint16_t>(std::stoi(argv[1]));
  std::chrono::microseconds delay(std::stoi(argv[2]));
  // By default the kernel lets a timer run 50 microseconds late.
  prctl(PR_SET_TIMERSLACK, 1);

  int listener = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address = Loopback(0);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (listener < 0 || bind(listener, generic, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
      getsockname(listener, generic, &size) != 0) {
    Fail("listen");
  }
  std::thread([=] {
    for (int client = 0; (client = accept(listener, nullptr, nullptr)) >= 0;) {
      std::thread(Serve, client, server_port, delay).detach();
    }
    Fail("accept");
  }).detach();

  std::cout << ntohs(address.sin_port) << '\n' << std::flush;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << round_trips << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "bench_relay: " << error.what() << '\n';
  return 1;
}
