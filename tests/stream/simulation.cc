#include "stream/simulation.h"

#include "stream/refusals.h"

namespace lochan::stream {

Simulation::Simulation(uint64_t seed) : chance_(seed) {
  options_.limits.segment_bytes = 3000;
  options_.limits.grace = std::chrono::seconds(5);
  options_.window = std::chrono::seconds(3);
  options_.drain_weight = 6000;
  // A query between a drain's commit and the node's hearing of it.
  archive_.after_commit = [this] { Read(archive_.latest, false); };
}

void Simulation::Step() {
  try {
    Act();
  } catch (const Error& error) {
    const bool is_expected =
        error.kind() == ErrorKind::kUnavailable || error.kind() == ErrorKind::kConflict;
    Require(is_expected, error.what());
  }
  if (disk_.faults.is_down() && disk_.faults.fault() >= Fault::kKill)
    Crash(disk_.faults.fault() == Fault::kPowerCut);
  if (chance_.Below(2) == 0) disk_.faults.Heal();
  if (chance_.Below(4) == 0) archive_.LandStraggler();
  Read({std::max<int64_t>(archive_.latest.value - (chance_.Below(4) / 2 * 2), 0)}, false);
}

void Simulation::Act() {
  if (!node_) {
    node_.emplace(disk_, archive_, chance_, options_, "here");
    return;
  }
  const int64_t choice = chance_.Below(20);
  // The clock may also go back.
  chance_.Sleep(std::chrono::milliseconds(chance_.Below(3000) - 700));
  if (choice < 7) return SendNew();
  if (choice < 9) return SendAgain();
  if (choice < 13) {
    for (const std::string& dataset : node_->DueDatasets()) node_->Drain(dataset);
  } else if (choice < 15) {
    node_->store().Tidy(/*is_patient=*/choice == 13);
  } else if (choice < 17) {
    node_->Report();
  } else if (choice == 17) {
    Read(archive_.latest, /*is_fresh=*/true);
  } else if (choice == 18) {
    Crash(/*cuts_power=*/chance_.Below(2) == 0);
  } else {
    try {
      node_->Leave();
    } catch (const Error&) {  // It ends all the same.
    }
    node_.reset();
  }
}

void Simulation::Crash(bool cuts_power) {
  node_.reset();
  if (cuts_power) disk_.CutPower(chance_);
  disk_.faults.Heal();
}

void Simulation::SendNew() {
  Sent& sent = sent_.emplace_back();
  sent.partition = {chance_.Below(3) == 0 ? "main.a" : "main.b", chance_.Below(2) == 0 ? "x" : "y"};
  sent.batch = BatchOf({std::ssize(sent_) - 1}, chance_.Below(1500));
  if (chance_.Below(2) == 0) sent.key = KeyOf(sent.partition, std::nullopt, sent.batch);
  Send(sent);
}

void Simulation::SendAgain() {
  if (sent_.empty()) return;
  Sent& sent =
      sent_[std::ssize(sent_) - 1 - chance_.Below(std::min<int64_t>(std::ssize(sent_), 6))];
  if (sent.key || sent.fate == Fate::kRefused) Send(sent);
}

void Simulation::Send(Sent& sent) {
  try {
    const Receipt receipt = node_->store().Append({sent.partition, sent.key, sent.batch});
    Require(receipt.is_duplicate ? sent.fate != Fate::kRefused : sent.fate != Fate::kAcknowledged,
            "a retry was misjudged");
    ++(receipt.is_duplicate ? counts_.duplicates : counts_.acknowledged);
    sent.fate = Fate::kAcknowledged;
  } catch (const Overloaded&) {  // Its fate stays as it was.
  } catch (const Error& error) {
    Require(error.kind() == ErrorKind::kUnknownOutcome, error.what());
    ++counts_.unknown;
    sent.fate = std::max(sent.fate, Fate::kUnknown);
  }
}

// As the engine reads, but too plainly to be wrong.
void Simulation::Read(SnapshotId snapshot, bool is_fresh) {
  const StreamRecords& records = archive_.records;
  std::vector<Row> rows;
  for (const auto& [drained_at, row] : archive_.rows) {
    if (drained_at <= snapshot) rows.push_back(row);
  }
  // Even when the node is gone, the lake must have all that it claims to have.
  std::set<int64_t> drained;
  for (const Row& row : rows) drained.insert(row.id);
  const auto check_claims = [&](const Row& row) {
    for (const StreamNode& node : records.nodes) {
      Require(drained.contains(row.id) ||
                  row.arrival >= DrainedWatermark(node, records.ranges, row.dataset, snapshot),
              "the lake's watermark has passed a row that it lacks", row.id);
    }
  };
  for (const auto& [drained_at, row] : archive_.rows) check_claims(row);
  if (!node_) {
    if (snapshot == archive_.latest &&
        std::ranges::none_of(records.nodes, &StreamNode::may_hold_rows))
      Judge(rows, records.nodes.empty() ? Instant() : records.nodes.back().watermark);
    return;
  }
  Manifest manifest;
  try {
    manifest = node_->store().Pin(snapshot, is_fresh);
  } catch (const Error& error) {
    Require(error.kind() == ErrorKind::kConflict && snapshot < archive_.latest, error.what());
    ++counts_.too_old;
    return;
  }
  auto coverage = CoverageAt(records.ranges, snapshot);
  for (const Piece& piece : manifest.pieces) {
    for (const std::string& record : node_->store().Read(manifest.pin, piece)) {
      if (DecodeBatchRecord(record).sequence <= coverage[piece.lane]) continue;
      check_claims(rows.emplace_back(RowsOf(record).at(0)));
    }
  }
  node_->store().Release(manifest.pin);
  Judge(rows, manifest.watermark);
}

void Simulation::Judge(const std::vector<Row>& rows, Instant watermark) {
  ++counts_.reads;
  std::set<int64_t> ids;
  for (const Row& row : rows) {
    Require(ids.insert(row.id).second, "a row is there twice", row.id);
    Require(sent_.at(row.id).fate != Fate::kRefused, "a refused row is there", row.id);
    Require(seen_.contains(row.id) || row.arrival >= promised_, "a row arrived before a watermark",
            row.id);
  }
  for (int64_t id = 0; id < std::ssize(sent_); ++id) {
    Require(ids.contains(id) || (sent_[id].fate != Fate::kAcknowledged && !seen_.contains(id)),
            "a row that was acknowledged or seen is missing", id);
  }
  seen_ = std::move(ids);
  promised_ = std::max(promised_, watermark);
}

void Simulation::Finish() {
  disk_.faults.Arm(-1, Fault::kBeforeEffect);
  Crash(/*cuts_power=*/true);
  try {
    node_.emplace(disk_, archive_, chance_, options_, "here");
    node_->Leave();
  } catch (const Error& error) {
    Require(false, error.what());
  }
  node_.reset();
  archive_.LandStraggler();
  const int64_t reads = counts_.reads;
  Read(archive_.latest, false);
  Require(counts_.reads > reads, "the lake still waits for the node");
  Require(disk_.List().size() == 1, "the log was not emptied");
}

}  // namespace lochan::stream
