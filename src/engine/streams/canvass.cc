#include "engine/streams/canvass.h"

#include <future>

#include "catalog/own/streams.h"
#include "engine/streams/sources.h"

namespace lochan::engine {

using namespace std::chrono_literals;

// One node: the question to it, and then its pin.
class Canvass::Contact {
 public:
  using Clock = std::chrono::steady_clock;

  Contact(const StreamNode& node, const Terms& terms) : node_(node), terms_(terms) {}
  Contact(const Contact&) = delete;
  Contact& operator=(const Contact&) = delete;
  ~Contact() {
    GiveUp();
    try {
      if (answer_.valid()) pin_ = answer_.get().pin;
      is_releasing_ = true;
      deadline_ = Clock::now() + 1s;
      if (pin_) source_->Release(*pin_);
    } catch (const std::exception&) {  // It lapses by itself.
    }
  }

  const StreamNode& node() const { return node_; }
  bool is_pending() const { return answer_.valid(); }

  void Ask(Lake& lake, bool is_alone) {
    const auto refuse = [](const char* why) { throw Error(ErrorKind::kUnavailable, "{}", why); };
    if (node_.catalog_identity != terms_.catalog_identity)
      refuse("it served the catalog that this one was copied or moved from");
    source_ = FindLocalSource(node_.origin.node);
    if (source_ == nullptr) {
      if (!terms_.may_use_network) refuse("enable_external_access is off");
      remote_ = MakeHttpSource(
          node_, LoadStreamPass(lake.pool(), node_.origin.node, terms_.patience), [this] {
            return Clock::now() > deadline_.load() ||
                   (!is_releasing_ && terms_.patience.is_cancelled());
          });
      source_ = remote_.get();
    }
    answer_ = std::async(remote_ && !is_alone ? std::launch::async : std::launch::deferred,
                         [this] { return source_->Pin(terms_.snapshot, terms_.is_fresh); });
  }

  // Unless the answer takes longer than that.
  void Tell(stream::Reading& reading, Clock::duration wait) {
    if (answer_.wait_for(wait) == std::future_status::timeout) return;
    stream::Manifest manifest = answer_.get();
    pin_ = manifest.pin;
    reading.Hear(node_, *source_, std::move(manifest));
  }

  void GiveUp() { deadline_ = Clock::time_point::min(); }

 private:
  const StreamNode& node_;
  const Terms& terms_;
  std::atomic<Clock::time_point> deadline_ = Clock::time_point::max();
  bool is_releasing_ = false;
  std::unique_ptr<stream::HotSource> remote_;
  stream::HotSource* source_ = nullptr;
  std::future<stream::Manifest> answer_;
  std::optional<uint64_t> pin_;
};

namespace {

template <typename Step>
void MissOnFailure(stream::Reading& reading, const StreamNode& node, const Step& step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kCancelled) throw;
    reading.Miss(node, error);
  }
}

}  // namespace

Canvass::Canvass(Lake& lake, StreamRecords records, Terms terms)
    : terms_(std::move(terms)), reading_(std::move(records), terms_.snapshot) {
  for (const StreamNode& node : reading_.records().nodes) {
    if (!node.may_hold_rows) continue;
    // One in this process comes first, so that all which it has is read from it.
    const bool is_local = FindLocalSource(node.origin.node) != nullptr;
    contacts_.insert(is_local ? contacts_.begin() : contacts_.end(),
                     std::make_unique<Contact>(node, terms_));
  }
  for (const auto& contact : contacts_)
    MissOnFailure(reading_, contact->node(), [&] { contact->Ask(lake, contacts_.size() == 1); });
  AwaitAnswers();
}

void Canvass::Gather(Lake& lake) {
  reading_.Gather([&](SnapshotId after) {
    Session session(lake.pool(), Session::Mode::kRead, terms_.patience);
    return LoadStreamKeys(session, after);
  });
}

Canvass::~Canvass() = default;

void Canvass::AwaitAnswers() {
  // Only the watermarks are the worse for a member that is passed over.
  const std::chrono::milliseconds moment = terms_.is_fresh ? 2s : 250ms;
  const auto start = Contact::Clock::now();
  const auto is_pending = [](const auto& contact) { return contact->is_pending(); };
  const auto wait = [&] { return reading_.HasHeardEnough() ? moment : terms_.longest_wait; };
  while (std::ranges::any_of(contacts_, is_pending) && Contact::Clock::now() < start + wait()) {
    for (const auto& contact : contacts_) {
      if (contact->is_pending())
        MissOnFailure(reading_, contact->node(), [&] { contact->Tell(reading_, 10ms); });
    }
  }
  for (const auto& contact : contacts_) {
    if (!contact->is_pending()) continue;
    contact->GiveUp();
    reading_.Miss(contact->node(),
                  Error(ErrorKind::kUnavailable, "No answer in {} ms", moment.count()));
  }
}

}  // namespace lochan::engine
