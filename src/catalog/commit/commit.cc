#include "catalog/commit/commit.h"

#include <cmath>
#include <set>

#include "catalog/commit/added_files.h"
#include "catalog/commit/rebase.h"
#include "catalog/commit/write_definitions.h"
#include "catalog/commit/write_rows.h"
#include "catalog/row_reader.h"

namespace lochan {
namespace {

enum class [[nodiscard]] Outcome : uint8_t {
  kCommitted,
  kFellBehind,  // We let go of the lock to catch up with others.
  kLostRace,    // Nothing was written; it is worth trying again.
};

class Committer {
 public:
  Committer(Lake& lake, const PendingCommit& pending, DeleteFileStore& store,
            const CommitPolicy& policy)
      : lake_(lake),
        pending_(pending),
        store_(store),
        policy_(policy),
        edits_(Difference(*pending.base, *pending.definitions)),
        rebase_(lake, pending, store, policy) {}

  Snapshot Run() {
    rebase_.Start();
    // We catch up outside the lock only once, or busy writers could keep us out for ever.
    bool may_let_go = true;
    for (int64_t retries = 0;;) {
      const Outcome outcome = Attempt(may_let_go);
      if (outcome == Outcome::kCommitted) break;
      if (outcome == Outcome::kFellBehind) {
        may_let_go = false;
      } else {
        WaitToRetry(retries++);
      }
    }
    for (const auto& [id, changes] : pending_.tables) {
      for (const NewFile& file : changes.new_files) {
        if (!file.is_borrowed && IsStillborn(file, rebase_.deletes(id)))
          store_.Discard(*pending_.definitions->FindTable(id), file.data);
      }
    }
    rebase_.KeepFiles();
    return drafted_;
  }

 private:
  Outcome Attempt(bool may_let_go) {
    std::optional<Session> session(std::in_place, lake_.pool(), Session::Mode::kWrite,
                                   policy_.patience);
    Head head = ReadHead(*session, rebase_.checked(), pending_, edits_);
    if (may_let_go && rebase_.IsCostly(head)) session.reset();
    rebase_.AdvanceTo(head);
    if (!session) return Outcome::kFellBehind;

    PrepareAddedFiles(*session, pending_, lake_.data_path(), head);
    Statements statements = Write(head);
    try {
      session->Finish(std::move(statements));
      return Outcome::kCommitted;
    } catch (const std::exception& error) {
      session.reset();
      last_failure_ = error.what();
      const auto* refusal = dynamic_cast<const DriverError*>(&error);
      const Fault fault = refusal != nullptr ? refusal->fault() : Fault::kOther;
      if (fault == Fault::kLostRace) return Outcome::kLostRace;
      if (Landed()) return Outcome::kCommitted;
      if (fault == Fault::kDisconnected) return Outcome::kLostRace;
      throw;
    }
  }

  Statements Write(Head& head) {
    Draft draft(head.latest, lake_.environment().Now());
    WriteDefinitions(edits_, *pending_.definitions, draft);

    std::map<ObjectId, bool> starts_version;
    for (const auto& [id, changes] : pending_.tables) {
      if (changes.Writes()) starts_version[id] = false;
    }
    for (const auto& edit : edits_.tables) {
      if (StartsTableVersion(edit)) starts_version[edit.after->id] = true;
    }
    const TableChanges none;
    for (const auto& [id, starts] : starts_version) {
      const auto table = pending_.definitions->FindTable(id);
      const auto changes = pending_.tables.find(id);
      WriteRows({*table, changes == pending_.tables.end() ? none : changes->second,
                 rebase_.deletes(id), head.tables[id], starts, policy_.inline_limit(*table) > 0,
                 pending_.base->FindTable(id).get()},
                {lake_.backend(), lake_.data_path(), pending_.snapshot.id}, draft);
    }

    std::vector<Option> options = pending_.options;
    for (Option& option : options) {
      if (option.scope_id) option.scope_id = draft.Real(*option.scope_id);
    }
    for (Statement& statement : WriteOptions(options)) draft.Add(std::move(statement));
    drafted_ = draft.snapshot();
    return std::move(draft).Finish(pending_.note);
  }

  // Asks the catalog whether the drafted snapshot is there. The lock makes us wait for our own
  // lost transaction to end, and its time, to the microsecond, tells it from another writer's.
  bool Landed() {
    try {
      const Patience regardless{policy_.patience.timeout, {}};
      Session session(lake_.pool(), Session::Mode::kWrite, regardless);
      const auto results = session.Run(
          {{"SELECT snapshot_time FROM @ducklake_snapshot WHERE snapshot_id = ?", {drafted_.id}},
           SelectLatestSnapshot()});
      if (!results[0].empty()) {
        const Instant stored = RowReader(results[0][0], "ducklake_snapshot").Time();
        if (stored == drafted_.time) return true;
        // A MySQL catalog that another writer made keeps whole seconds, which tell nothing.
        const bool may_be_rounded =
            stored == std::chrono::floor<std::chrono::seconds>(stored) &&
            std::chrono::abs(stored - drafted_.time) < std::chrono::seconds(1);
        if (!may_be_rounded) return false;
      } else if (ReadLatestSnapshot(results[1]).id < drafted_.id) {
        return false;
      }
    } catch (const std::exception& error) {
      last_failure_ = error.what();
    }
    rebase_.KeepFiles();
    throw Error(
        ErrorKind::kUnknownOutcome,
        "The commit may or may not have taken effect: its reply was lost, and the catalog "
        "could not say ({}). Its files are kept. Before you run it again, look for snapshot "
        "{} with the time {}",
        last_failure_, drafted_.id.value, FormatInstant(drafted_.time));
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
      Wait(policy_.patience, "the next try at a commit").Check();
      lake_.environment().Sleep(std::min(left, Wait::kSlice));
    }
  }

  Lake& lake_;
  const PendingCommit& pending_;
  DeleteFileStore& store_;
  const CommitPolicy& policy_;
  DefinitionEdits edits_;
  Rebase rebase_;
  Snapshot drafted_;
  std::string last_failure_;
};

}  // namespace

std::optional<Snapshot> Commit(Lake& lake, const PendingCommit& pending, DeleteFileStore& store,
                               const CommitPolicy& policy) {
  if (pending.Writes()) return Committer(lake, pending, store, policy).Run();
  if (!pending.options.empty()) {
    Session session(lake.pool(), Session::Mode::kWrite, policy.patience);
    session.Run(WriteOptions(pending.options));
    session.Finish();
  }
  return std::nullopt;
}

}  // namespace lochan
