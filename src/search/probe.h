#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "search/lookup.h"
#include "search/object.h"

namespace lochan::search {

// Finds the groups of one object that may meet a lookup. It reads nothing itself, and knows all
// that it needs at the outset, so the reads can be made at once.
class Probe {
 public:
  // `lookup` must outlive it. It passes over what would take long beside a scan of `scanned_bytes`
  // of Parquet.
  Probe(Object object, const Lookup& lookup, int64_t scanned_bytes);

  const std::vector<Extent>& reads() const { return reads_; }
  // For each of those. Safe from any thread. Throws kCorrupt.
  void Take(size_t read, std::string_view bytes);
  // After that. Empty if it can rule out none.
  std::optional<Groups> Finish();

  bool found_it_too_costly() const { return found_it_too_costly_; }
  // Whether a piece had to count as found wherever there are tokens that the dictionary lacks.
  bool met_hashed_ids() const { return met_hashed_ids_; }
  bool met_long_tokens() const { return met_long_tokens_; }

 private:
  // A piece or a key, with the blocks that may have it.
  struct Search {
    const Lookup* lookup = nullptr;
    uint32_t hash = 0;
    std::vector<size_t> blocks;
    int64_t bytes = 0;
    Groups found;
    bool is_everywhere = false;
  };
  struct Step {
    Lookup::Kind kind = Lookup::Kind::kAll;
    std::vector<Step> operands;
    Search* search = nullptr;
  };

  Search& Prepare(const Lookup& lookup);
  void AddKeyBlock(Search& search, uint32_t hash) const;
  std::optional<Step> Plan(const Lookup& lookup, int64_t scanned_bytes);
  void DropCostly(std::vector<Step>& operands, int64_t scanned_bytes);
  void Schedule(const Step& step);
  void SearchTokens(std::string_view block, std::span<Search* const> searches);
  void Note(Search& search, std::span<const Group> groups);
  bool AreSettled(std::span<Search* const> searches);
  Groups Evaluate(const Step& step);

  Object object_;
  const Directory& directory_;
  std::deque<Search> searches_;
  std::optional<Step> plan_;
  std::map<size_t, std::vector<Search*>> by_block_;
  std::vector<Extent> reads_;
  std::vector<size_t> first_blocks_;  // Of each read.
  std::mutex mutex_;                  // Guards what is found.
  bool found_it_too_costly_ = false;
  bool met_hashed_ids_ = false;
  bool met_long_tokens_ = false;
};

}  // namespace lochan::search
