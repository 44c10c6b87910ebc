#include "engine/search/claim.h"

#include <condition_variable>

#include "engine/settings.h"
#include "search/seal.h"

namespace lochan::engine {
namespace {

using enum IndexObject::State;

constexpr std::chrono::seconds kClaimLife{60};

IndexObject* FindObject(IndexObjects& objects, const std::string& name) {
  const auto found = std::ranges::find(objects, name, &IndexObject::name);
  return found == objects.end() ? nullptr : &*found;
}

}  // namespace

bool IndexClaim::HasLapsed(const IndexObject& object, Instant now) {
  return object.state == kClaimed && std::chrono::abs(now - object.changed_at) > kClaimLife;
}

IndexClaim::IndexClaim(ClientContext& context, Lake& lake, const Corpus& corpus,
                       const Choose& choose)
    : lake_(lake), patience_(PatienceOf(context)) {
  record_ = {.name = NewUuid(lake.environment()),
             .subject = corpus.subject,
             .key = lake.encrypted() ? search::Seal::NewKey() : ""};
  record_.path =
      RelativeTo(lake.data_path(), std::format("{}lochan-{}.index", corpus.folder, record_.name));
  Amend(patience_, [&](IndexObjects& objects) {
    if (FindObject(objects, record_.name) != nullptr) return;
    record_.changed_at = lake.environment().Now();
    IndexObjects standing;
    for (IndexObject& object : objects) {
      if (HasLapsed(object, record_.changed_at)) object.state = kDead;
      if (object.subject == corpus.subject && object.state != kDead) standing.push_back(object);
    }
    record_.files = choose(standing);
    if (!record_.files.empty()) objects.push_back(record_);
  });
  is_held_ = !record_.files.empty();
  if (is_held_) renewer_ = std::jthread([this](const std::stop_token& stop) { Renew(stop); });
}

void IndexClaim::Amend(const Patience& patience, const std::function<void(IndexObjects&)>& amend) {
  AmendIndexObjects(lake_.pool(), record_.subject.table, patience, amend);
}

void IndexClaim::Renew(const std::stop_token& stop) noexcept {
  const auto is_stopped = [&] { return stop.stop_requested(); };
  std::mutex mutex;
  std::unique_lock lock(mutex);
  for (std::condition_variable_any sleeper;
       !sleeper.wait_for(lock, stop, kClaimLife / 4, is_stopped);) {
    try {
      Amend({patience_.timeout, is_stopped}, [&](IndexObjects& objects) {
        IndexObject* own = FindObject(objects, record_.name);
        if (own != nullptr && own->state == kClaimed) own->changed_at = lake_.environment().Now();
      });
    } catch (const std::exception&) {  // At worst another does the work, and ours is refused.
    }
  }
}

bool IndexClaim::Publish(const IndexObjects& replaced) {
  renewer_ = {};
  bool is_live = false;
  Amend(patience_, [&](IndexObjects& objects) {
    const auto is = [&](const IndexObject& wanted, IndexObject::State state) {
      const IndexObject* found = FindObject(objects, wanted.name);
      return found != nullptr && found->state == state;
    };
    is_live = is(record_, kLive);
    if (!is(record_, kClaimed) ||
        !std::ranges::all_of(replaced, [&](const auto& old) { return is(old, kLive); }))
      return;
    for (const IndexObject& old : replaced) FindObject(objects, old.name)->state = kDead;
    record_.state = kLive;
    record_.changed_at = lake_.environment().Now();
    *FindObject(objects, record_.name) = record_;
    is_live = true;
  });
  is_held_ = !is_live;
  return is_live;
}

IndexClaim::~IndexClaim() {
  renewer_ = {};
  if (!is_held_) return;
  try {
    // Even after an interruption, so that the next try need not wait.
    Amend({std::min<std::chrono::milliseconds>(patience_.timeout, std::chrono::seconds(2))},
          [&](IndexObjects& objects) {
            // A cleanup may have removed its row before its file was written.
            IndexObject* own = FindObject(objects, record_.name);
            if (own == nullptr) own = &objects.emplace_back(record_);
            if (own->state != kLive) own->state = kDead;
          });
  } catch (const std::exception&) {  // It lapses.
  }
}

}  // namespace lochan::engine
