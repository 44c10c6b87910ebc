#pragma once

#include <functional>
#include <map>
#include <utility>

#include "stream/archive.h"
#include "stream/faults.h"
#include "stream/rows.h"

namespace lochan::stream {

class MemoryArchive final : public Archive {
 public:
  explicit MemoryArchive(Faults& faults) : faults_(faults) {}

  StreamRecords records;
  std::multimap<SnapshotId, Row> rows;
  std::vector<PackedKeys> keys;
  SnapshotId latest;
  bool checks_drains = true;
  bool records_keys = true;
  std::function<void()> after_commit;  // Before the node hears of it.

  // A commit that failed before its effect may still have been on its way.
  void LandStraggler() {
    try {
      if (straggler_) std::exchange(straggler_, {})();
    } catch (const Error&) {  // It was refused.
    }
  }

  StreamRecords Load() override {
    faults_.Call([](bool) {});
    return records;
  }

  std::vector<PackedKeys> LoadKeys(std::optional<SnapshotId> after) override {
    faults_.Call([](bool) {});
    return KeysAfter(after);
  }

  std::map<BatchKey, Instant> FirstArrivalsOf(const std::string& /*dataset*/) override {
    return {};
  }

  void Join(const StreamNode& node) override {
    faults_.Call([&](bool) { ApplyJoin(records.nodes, node); });
  }

  void Store(const NodeReport& report) override {
    faults_.Call([&](bool) {
      ApplyReport(records.nodes, report);
      for (const DrainedRange& gone : report.obsolete_ranges) {
        std::erase_if(records.ranges, [&](const DrainedRange& range) {
          return range.snapshot == gone.snapshot && range.entry == gone.entry;
        });
      }
      std::erase_if(keys, [&](const auto& pack) { return pack.last_arrival < report.oldest_key; });
    });
  }

  void RecordLoss(const StreamLoss& loss) override { records.losses.push_back(loss); }

  SnapshotId Commit(const Drain& drain, std::span<const std::string> batches) override {
    straggler_ = [this, drain, copies = std::vector(batches.begin(), batches.end())] {
      const auto later_keys = KeysAfter(drain.keys_known_through.value_or(latest));
      Land(checks_drains ? AdmitDrain(drain, records, later_keys) : drain, copies);
    };
    faults_.Call([&](bool) { std::exchange(straggler_, {})(); });
    const SnapshotId made = records.LastDrain();
    if (after_commit) after_commit();
    return made;
  }

 private:
  std::vector<PackedKeys> KeysAfter(std::optional<SnapshotId> after) const {
    std::vector<PackedKeys> packs = keys;
    std::erase_if(packs, [&](const PackedKeys& pack) { return pack.snapshot <= after; });
    return packs;
  }

  void Land(Drain drain, const std::vector<std::string>& batches) {
    latest = batches.empty() ? PlaceRepeats(drain, records) : latest.Next();
    for (DrainedRange range : drain.ranges) {
      range.snapshot = latest;
      records.ranges.push_back(std::move(range));
    }
    if (records_keys && !drain.keys.text.empty())
      keys.push_back({drain.keys.last_arrival, drain.keys.text,
                      drain.keys_known_through ? latest : SnapshotId()});
    for (const std::string& batch : batches) {
      for (const Row& row : RowsOf(batch)) rows.emplace(latest, row);
    }
  }

  Faults& faults_;
  std::function<void()> straggler_;
};

}  // namespace lochan::stream
