#pragma once

#include <map>
#include <mutex>
#include <string>

#include "core/environment.h"
#include "server/config.h"

namespace lochan::server {

// Who asked, from where, and by which route.
struct Visit {
  std::string route;
  std::string peer;
  std::string token_name;  // Empty if they showed none that the lake knows.
};

// A file with a JSON object a line, which docs/access.md describes. It is opened anew for each, so
// it can be rotated by renaming it. Safe to use from any thread.
class AuditLog {
 public:
  // A chosen path that cannot be written to is kUnavailable. `lochan ui` keeps no log.
  AuditLog(const Config& config, Environment& environment);

  // Durable on return, or else it throws.
  void NoteAct(const Visit& visit, const std::string& act);
  // These two never throw. Of a flood of refusals, one a second is kept, with the count of the
  // rest.
  void NoteRefusal(const Visit& visit, const std::string& code, const std::string& reason);
  void NoteTokenChange(const char* event, const std::string& name, const std::string& detail);

 private:
  struct Allowance {
    static constexpr double kMost = 1000;

    double lines = kMost;
    Instant as_of;
    int64_t skipped = 0;
  };

  std::string LineOf(const char* event, const Visit& visit, const std::string& detail,
                     const std::string& more = "");
  void Append(const std::string& line, bool syncs);
  void TryAppend(const std::string& line);

  std::string path_;
  Environment& environment_;
  std::mutex mutex_;
  std::map<std::string, Allowance> allowances_;  // By the token's name.
};

}  // namespace lochan::server
