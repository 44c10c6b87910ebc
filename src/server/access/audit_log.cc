#include "server/access/audit_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/error.h"
#include "core/text.h"
#include "server/events.h"

namespace lochan::server {

AuditLog::AuditLog(const Config& config, Environment& environment)
    : path_(config.audit_log), environment_(environment) {
  if (config.is_page_alone) return;
  if (path_.empty()) {
    path_ = std::filesystem::path(config.state) / "audit.jsonl";
  } else {
    Append("", /*syncs=*/false);
  }
}

std::string AuditLog::LineOf(const char* event, const Visit& visit, const std::string& detail,
                             const std::string& more) {
  constexpr size_t kLongestDetail = 1000;
  const auto field = [](std::string_view text) { return text.empty() ? "null" : JsonOfText(text); };
  return std::format(
      R"({{"v":1,"time":"{:%FT%TZ}","event":"{}","token":{},"peer":{},"route":{},"detail":{}{}}})"
      "\n",
      environment_.Now(), event, field(visit.token_name), field(visit.peer), field(visit.route),
      field(Excerpt(detail, kLongestDetail)), more);
}

// One write, so that lines never mingle.
void AuditLog::Append(const std::string& line, bool syncs) {
  if (path_.empty()) return;
  const int file =
      open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  errno = file < 0 ? errno : ENOSPC;  // For a short write, which sets none.
  const bool is_written =
      file >= 0 && (line.empty() || write(file, line.data(), line.size()) == std::ssize(line)) &&
      (!syncs || fdatasync(file) == 0 || errno == EINVAL);
  const int cause = errno;
  if (file >= 0) close(file);
  if (is_written) return;
  throw Error(ErrorKind::kUnavailable, "Cannot write the audit log {}: {}", path_,
              std::generic_category().message(cause));
}

void AuditLog::TryAppend(const std::string& line) try {
  Append(line, /*syncs=*/false);
} catch (const Error& error) {
  LogEvent(Level::kError, "task_failed", {{"task", "audit"}, {"error", error.what()}});
}

void AuditLog::NoteAct(const Visit& visit, const std::string& act) {
  Append(LineOf("act", visit, act), /*syncs=*/true);
}

void AuditLog::NoteRefusal(const Visit& visit, const std::string& code, const std::string& reason) {
  int64_t skipped = 0;
  {
    const std::scoped_lock lock(mutex_);
    Allowance& allowance = allowances_[visit.token_name];
    const Instant now = environment_.Now();
    const std::chrono::duration<double> passed = now - std::exchange(allowance.as_of, now);
    allowance.lines = std::min(Allowance::kMost, allowance.lines + std::max(passed.count(), 0.0));
    if (allowance.lines < 1) {
      ++allowance.skipped;
      return;
    }
    --allowance.lines;
    skipped = std::exchange(allowance.skipped, 0);
  }
  TryAppend(
      LineOf("refused", visit, reason, std::format(R"(,"code":"{}","skipped":{})", code, skipped)));
}

void AuditLog::NoteTokenChange(const char* event, const std::string& name,
                               const std::string& detail) {
  TryAppend(LineOf(event, {.token_name = name}, detail));
}

}  // namespace lochan::server
