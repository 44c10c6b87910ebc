#include "catalog/commit/committer.h"

#include <algorithm>
#include <cmath>
#include <list>

#include "catalog/commit/added_files.h"
#include "catalog/commit/rebase.h"
#include "catalog/commit/write_definitions.h"
#include "catalog/commit/write_rows.h"
#include "catalog/commit/write_stats.h"
#include "catalog/row_reader.h"

namespace lochan {
namespace {

enum class [[nodiscard]] Outcome : uint8_t {
  kSettled,
  kWrongGuess,  // The head was not as we had left it.
  kFellBehind,  // We let go of the lock to catch up with others.
  kLostRace,    // Nothing was written; it is worth trying again.
};

class Committer {
 public:
  Committer(Lake& lake, std::span<CommitRequest* const> requests)
      : lake_(lake),
        policy_(requests[0]->policy),
        patience_{policy_.patience.timeout,
                  [requests] {
                    return std::ranges::any_of(requests, [](const CommitRequest* request) {
                      const auto& is_cancelled = request->policy.patience.is_cancelled;
                      return is_cancelled && is_cancelled();
                    });
                  }},
        only_appends_(requests[0]->pending.OnlyAppends()) {
    Check(requests.size() == 1 || only_appends_);
    for (CommitRequest* request : requests) members_.emplace_back(lake, *request);
  }

  void Run() {
    for (Participant& member : members_) member.rebase.Start();
    // We catch up outside the lock only once, or busy writers could keep us out for ever.
    bool may_let_go = true;
    int64_t retries = 0;
    for (Outcome outcome = Attempt(true); outcome != Outcome::kSettled;
         outcome = Attempt(may_let_go)) {
      if (outcome == Outcome::kFellBehind) may_let_go = false;
      if (outcome == Outcome::kLostRace) WaitToRetry(retries++);
    }
    if (members_.empty()) return;
    for (Participant& member : members_) member.request.snapshot = member.drafted;
    for (Participant& member : members_) {
      DiscardStillborn(member);
      member.rebase.KeepFiles();
    }
    lake_.loser_watch().MakeWay(built_on_, members_.back().drafted, patience_);
  }

 private:
  struct Participant {
    Participant(Lake& lake, CommitRequest& own)
        : request(own),
          edits(Difference(*own.pending.base, *own.pending.definitions)),
          rebase(lake, own.pending, own.store, own.policy) {}

    CommitRequest& request;
    DefinitionEdits edits;
    Rebase rebase;
    Snapshot drafted;
  };

  Outcome Attempt(bool may_let_go) {
    std::optional<Session> session(std::in_place, lake_.pool(), Session::Mode::kWrite, patience_);
    std::vector<const PendingCommit*> all;
    for (const Participant& member : members_) all.push_back(&member.request.pending);
    HeadMemory& memory = lake_.head_memory();
    std::optional<Head> head = only_appends_ ? memory.Guess(*session, all) : std::nullopt;
    const bool is_guess = head.has_value();
    if (!head) {
      const Participant& first = members_.front();
      head = only_appends_ ? memory.Read(*session, all)
                           : ReadHead(*session, first.rebase.checked(), *all[0], first.edits);
    }
    const auto is_costly = [&](const Participant& member) { return member.rebase.IsCostly(*head); };
    if (may_let_go && std::ranges::any_of(members_, is_costly)) session.reset();
    AdvanceTo(*head);
    if (members_.empty()) return Outcome::kSettled;
    if (!session) return Outcome::kFellBehind;

    PrepareAddedFiles(*session, members_.front().request.pending, lake_.data_path(), *head);
    Statements statements = Write(*head);
    try {
      session->Finish(std::move(statements));
    } catch (const std::exception& error) {
      session.reset();
      last_failure_ = error.what();
      const auto* refusal = dynamic_cast<const DriverError*>(&error);
      const Fault fault = refusal != nullptr ? refusal->fault() : Fault::kOther;
      if (fault == Fault::kLostRace) return is_guess ? Outcome::kWrongGuess : Outcome::kLostRace;
      if (Landed()) return Outcome::kSettled;
      if (fault == Fault::kDisconnected) return Outcome::kLostRace;
      throw;
    }
    if (only_appends_) memory.Keep(*std::move(head));
    return Outcome::kSettled;
  }

  // Those that conflict with what others have done leave.
  void AdvanceTo(const Head& head) {
    members_.remove_if([&](Participant& member) {
      try {
        member.rebase.AdvanceTo(head);
        return false;
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::kConflict) throw;
        member.request.error = std::current_exception();
        return true;
      }
    });
  }

  // Leaves `head` as the statements will leave the catalog.
  Statements Write(Head& head) {
    built_on_ = head.latest;
    const std::map<ObjectId, TableHead> before = head.tables;
    Draft draft(head.latest);
    for (Participant& member : members_) {
      draft.BeginSnapshot(lake_.environment().Now());
      WriteSnapshot(member, head, draft);
      member.drafted = draft.EndSnapshot(member.request.pending.note);
    }
    for (const auto& [id, table] : head.tables) {
      const auto known = before.find(id);
      if (table.stats) {
        WriteStats(draft.Real(id), known != before.end() ? known->second.stats : std::nullopt,
                   *table.stats, draft);
      }
    }
    head.latest = draft.snapshot();
    return std::move(draft).Finish();
  }

  void WriteSnapshot(Participant& member, Head& head, Draft& draft) {
    const PendingCommit& pending = member.request.pending;
    WriteDefinitions(member.edits, *pending.definitions, draft);

    std::map<ObjectId, bool> starts_version;
    for (const auto& [id, changes] : pending.tables) {
      if (changes.Writes()) starts_version[id] = false;
    }
    for (const auto& edit : member.edits.tables) {
      if (StartsTableVersion(edit)) starts_version[edit.after->id] = true;
    }
    const TableChanges none;
    for (const auto& [id, starts] : starts_version) {
      const auto table = pending.definitions->FindTable(id);
      const auto changes = pending.tables.find(id);
      WriteRows({*table, changes == pending.tables.end() ? none : changes->second,
                 member.rebase.deletes(id), head.tables[id], starts,
                 starts && policy_.inline_limit(*table) > 0, pending.base->FindTable(id).get()},
                {lake_.backend(), lake_.data_path(), pending.snapshot.id}, draft);
    }

    std::vector<Option> options = pending.options;
    for (Option& option : options) {
      if (option.scope_id) option.scope_id = draft.Real(*option.scope_id);
    }
    for (Statement& statement : WriteOptions(options)) draft.Add(std::move(statement));
  }

  static void DiscardStillborn(Participant& member) {
    const PendingCommit& pending = member.request.pending;
    for (const auto& [id, changes] : pending.tables) {
      for (const NewFile& file : changes.new_files) {
        if (!file.is_borrowed && IsStillborn(file, member.rebase.deletes(id)))
          member.request.store.Discard(*pending.definitions->FindTable(id), file.data);
      }
    }
  }

  // Asks the catalog whether the drafted snapshot is there. The lock makes us wait for our own
  // lost transaction to end, and its time, to the microsecond, tells it from another writer's.
  bool Landed() {
    const Snapshot& drafted = members_.back().drafted;
    try {
      const Patience regardless{policy_.patience.timeout, {}};
      Session session(lake_.pool(), Session::Mode::kWrite, regardless);
      const auto results = session.Run(
          {{"SELECT snapshot_time FROM @ducklake_snapshot WHERE snapshot_id = ?", {drafted.id}},
           SelectLatestSnapshot()});
      if (!results[0].empty()) {
        const Instant stored = RowReader(results[0][0], "ducklake_snapshot").Time();
        if (stored == drafted.time) return true;
        // A MySQL catalog that another writer made keeps whole seconds, which tell nothing.
        const bool may_be_rounded =
            stored == std::chrono::floor<std::chrono::seconds>(stored) &&
            std::chrono::abs(stored - drafted.time) < std::chrono::seconds(1);
        if (!may_be_rounded) return false;
      } else if (ReadLatestSnapshot(results[1]).id < drafted.id) {
        return false;
      }
    } catch (const std::exception& error) {
      last_failure_ = error.what();
    }
    for (Participant& member : members_) {
      member.rebase.KeepFiles();
      member.request.error = std::make_exception_ptr(Error(
          ErrorKind::kUnknownOutcome,
          "The commit may or may not have taken effect: its reply was lost, and the catalog could "
          "not say ({}). Its files are kept. Before you run it again, look for snapshot {} with "
          "the time {}",
          last_failure_, member.drafted.id.value, FormatInstant(member.drafted.time)));
    }
    std::rethrow_exception(members_.front().request.error);
  }

  void WaitToRetry(int64_t retries) {
    if (retries >= policy_.max_retries) {
      throw Error(ErrorKind::kConflict,
                  "Exceeded the maximum retry count of {} ({}). Nothing was committed; run the "
                  "transaction again, or raise ducklake_max_retry_count",
                  policy_.max_retries, last_failure_);
    }
    if (retries == 0) return;  // One lost race says nothing about the next.
    constexpr double kLongestWaitMs = 10'000;
    const double jitter =
        0.5 + (static_cast<double>(lake_.environment().RandomBits() % 1024) / 2048);
    const double wait_ms = static_cast<double>(policy_.retry_wait.count()) *
                           std::pow(policy_.retry_backoff, static_cast<double>(retries - 1));
    std::chrono::milliseconds left(std::lround(jitter * std::fmin(wait_ms, kLongestWaitMs)));
    for (; left.count() > 0; left -= Wait::kSlice) {
      Wait(patience_, "the next try at a commit").Check();
      lake_.environment().Sleep(std::min(left, Wait::kSlice));
    }
  }

  Lake& lake_;
  const CommitPolicy& policy_;
  Patience patience_;
  bool only_appends_;
  std::list<Participant> members_;
  Snapshot built_on_;
  std::string last_failure_;
};

}  // namespace

void CommitTogether(Lake& lake, std::span<CommitRequest* const> requests) noexcept {
  try {
    Committer(lake, requests).Run();
  } catch (...) {
    if (requests.size() == 1 && !requests[0]->snapshot)
      requests[0]->error = std::current_exception();
  }
}

}  // namespace lochan
