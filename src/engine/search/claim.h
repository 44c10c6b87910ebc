#pragma once

#include <thread>

#include "catalog/lake.h"
#include "engine/search/corpus.h"

namespace lochan::engine {

// The right to write one object, by which workers keep out of each other's way. It is renewed for
// as long as it lasts, and lapses if its process dies. Unless it was published, its object then
// dies.
class IndexClaim {
 public:
  // Is given the corpus's objects that are live or claimed, and gives the files to claim, if any.
  using Choose = std::function<std::vector<FileId>(const IndexObjects&)>;
  IndexClaim(ClientContext& context, Lake& lake, const Corpus& corpus, const Choose& choose);
  ~IndexClaim();
  IndexClaim(const IndexClaim&) = delete;
  IndexClaim& operator=(const IndexClaim&) = delete;

  bool is_held() const { return is_held_; }
  IndexObject& record() { return record_; }
  // Makes it live in place of those. False if it, or any of them, has died meanwhile.
  bool Publish(const IndexObjects& replaced);

  static bool HasLapsed(const IndexObject& object, Instant now);

 private:
  void Renew(const std::stop_token& stop) noexcept;
  void Amend(const Patience& patience, const std::function<void(IndexObjects&)>& amend);

  Lake& lake_;
  Patience patience_;
  IndexObject record_;
  bool is_held_ = false;
  std::jthread renewer_;
};

}  // namespace lochan::engine
