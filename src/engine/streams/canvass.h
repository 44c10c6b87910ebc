#pragma once

#include <memory>
#include <string>
#include <vector>

#include "catalog/lake.h"
#include "stream/reading.h"

namespace lochan::engine {

// Asks the nodes that may hold rows for what a snapshot lacks, all at once. They keep those batches
// for as long as this lasts.
class Canvass {
 public:
  struct Terms {
    SnapshotId snapshot;
    bool is_fresh = false;  // As in HotSource::Pin().
    bool may_use_network = true;
    std::string catalog_identity;
    Patience patience;
    // For answers, even if too few have come.
    std::chrono::milliseconds longest_wait = std::chrono::hours(1);
  };
  // Once enough members of a cluster have answered, it waits only a moment for the rest.
  Canvass(Lake& lake, StreamRecords records, Terms terms);
  ~Canvass();

  // As Reading has it.
  void Gather(Lake& lake);
  const stream::Reading& reading() const { return reading_; }

 private:
  class Contact;

  void AwaitAnswers();

  Terms terms_;
  stream::Reading reading_;
  std::vector<std::unique_ptr<Contact>> contacts_;
};

}  // namespace lochan::engine
