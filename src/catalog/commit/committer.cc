#include "catalog/commit/committer.h"

#include <algorithm>
#include <cmath>
#include <list>

#include "catalog/commit/added_files.h"
#include "catalog/commit/outcome.h"
#include "catalog/commit/rebase.h"
#include "catalog/commit/write_definitions.h"
#include "catalog/commit/write_rows.h"
#include "catalog/commit/write_stats.h"
#include "catalog/own/commit_keys.h"
#include "catalog/own/lineage_log.h"
#include "catalog/own/streams.h"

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

    bool HasFiles() const {
      return std::ranges::any_of(request.pending.tables, [&](const auto& entry) {
        const TableChanges& changes = entry.second;
        return !changes.new_files.empty() || !changes.folded.empty() ||
               !changes.deleted_positions.empty();
      });
    }

    bool HasLineage() const { return !request.pending.lineage.empty(); }

    CommitRequest& request;
    DefinitionEdits edits;
    Rebase rebase;
    Snapshot drafted;
  };

  Outcome Attempt(bool may_let_go) {
    const bool notes_files =
        std::ranges::any_of(members_, &Participant::HasFiles) && lake_.ledger().Provide(patience_);
    notes_lineage_ = std::ranges::any_of(members_, &Participant::HasLineage) &&
                     lake_.lineage().Provide(patience_);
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
    if (IsRepeat(*session)) return Outcome::kSettled;
    const auto is_costly = [&](const Participant& member) { return member.rebase.IsCostly(*head); };
    if (may_let_go && std::ranges::any_of(members_, is_costly)) session.reset();
    AdvanceTo(*head);
    if (members_.empty()) return Outcome::kSettled;
    if (!session) return Outcome::kFellBehind;

    if (const auto& drain = members_.front().request.pending.drain)
      drain_ = AdmitDrain(*session, *drain);
    PrepareAddedFiles(*session, members_.front().request.pending, lake_.data_path(), *head);
    Statements statements = Write(*head, notes_files);
    try {
      session->Finish(std::move(statements));
    } catch (const std::exception& error) {
      // Unless the lock was ours before the commit was sent, that may still be on its way.
      Statements straggler =
          is_guess && session->is_in_doubt() ? session->TakeUnfinished() : Statements();
      session.reset();
      last_failure_ = error.what();
      const auto* refusal = dynamic_cast<const DriverError*>(&error);
      const Fault fault = refusal != nullptr ? refusal->fault() : Fault::kOther;
      if (fault == Fault::kLostRace) {
        if (is_guess) return Outcome::kWrongGuess;
        CheckNotCondemned(lake_.pool(), noted_files_, patience_);
        return Outcome::kLostRace;
      }
      if ((notes_lineage_ && lake_.lineage().Reconsider(fault, patience_)) ||
          (!noted_files_.empty() && lake_.ledger().Reconsider(fault, patience_)))
        return Outcome::kLostRace;
      if (fault == Fault::kInDoubt) FailAsUnknown();
      if (Landed(std::move(straggler))) return Outcome::kSettled;
      if (fault == Fault::kDisconnected) return Outcome::kLostRace;
      throw;
    }
    if (only_appends_) memory.Keep(*std::move(head));
    return Outcome::kSettled;
  }

  // Whether a commit with this one's key has landed. If so, nothing is left to do.
  bool IsRepeat(Session& session) {
    const auto& key = members_.front().request.pending.key;
    if (!key || !FindCommitKey(session, *key)) return false;
    members_.front().request.is_repeat = true;
    members_.clear();
    return true;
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
  Statements Write(Head& head, bool notes_files) {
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
    noted_files_.clear();
    if (notes_files) {
      for (const NotedFile& file : draft.new_files()) noted_files_.push_back(file.name);
      draft.Insert(kIntoLedger, LedgerRows(draft.new_files()));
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
    if (pending.key) draft.Add(RecordCommitKey(*pending.key, draft.id()));
    if (pending.drain) {
      for (Statement& statement : RecordDrain(drain_, draft.id())) draft.Add(std::move(statement));
    }
    if (notes_lineage_) WriteLineage(pending.lineage, draft);
  }

  static void WriteLineage(std::vector<LineageRecord> records, Draft& draft) {
    for (LineageRecord& record : records) {
      record.snapshot = draft.id();
      record.target = draft.Real(record.target);
      LineageSource& source = record.source;
      if (source.id) source.id = draft.Real(*source.id);
      // The versions of a table in another format may be of any size.
      if (source.id && source.snapshot && source.snapshot->IsProvisional())
        source.snapshot = draft.id();
    }
    for (Statement& statement : InsertLineage(records)) draft.Add(std::move(statement));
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

  bool Landed(Statements straggler) {
    try {
      const Patience regardless{policy_.patience.timeout, {}};
      const auto landed = FindOutcome(
          lake_.pool(), {built_on_, members_.back().drafted, std::move(straggler)}, regardless);
      if (landed) return *landed;
    } catch (const std::exception& error) {
      last_failure_ = error.what();
    }
    FailAsUnknown();
  }

  [[noreturn]] void FailAsUnknown() {
    for (Participant& member : members_) {
      member.rebase.KeepFiles();
      member.request.error = std::make_exception_ptr(
          Error(ErrorKind::kUnknownOutcome,
                "The commit may or may not have taken effect, and the catalog could not say ({}). "
                "Its files are kept. Before you run it again, look for snapshot {} with "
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
  std::vector<std::string> noted_files_;  // By the last draft, in the ledger.
  bool notes_lineage_ = false;
  Drain drain_;  // As it was last admitted.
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
