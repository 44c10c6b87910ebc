#include "server/meters.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace lochan::server {
namespace {

using prometheus::BuildCounter;
using prometheus::BuildGauge;
using prometheus::BuildHistogram;

template <typename Builder>
auto& Declare(prometheus::Registry& registry, Builder builder, const std::string& name,
              const std::string& help) {
  return builder.Name("lochan_" + name).Help(help).Register(registry);
}

prometheus::Histogram::BucketBoundaries SecondsBuckets() {
  return {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60};
}

}  // namespace

struct Meters::Families {
  using Counters = prometheus::Family<prometheus::Counter>;
  using Histograms = prometheus::Family<prometheus::Histogram>;

  prometheus::Registry all;
  Counters& requests = Declare(all, BuildCounter(), "requests_total", "Requests, by outcome");
  Histograms& request_seconds =
      Declare(all, BuildHistogram(), "request_seconds", "Time until the answer begins");
  Counters& rows = Declare(all, BuildCounter(), "ingested_rows_total", "Rows acknowledged");
  Counters& late_rows =
      Declare(all, BuildCounter(), "late_rows_total", "Rows that came over 15 minutes late");
  Counters& rejected_rows =
      Declare(all, BuildCounter(), "rejected_rows_total", "Rows left out of a partial success");
  Counters& duplicates =
      Declare(all, BuildCounter(), "duplicate_batches_total", "Batches that were already stored");
  Counters& drained_rows =
      Declare(all, BuildCounter(), "drained_rows_total", "Rows taken into the lake");
  Histograms& drain_seconds = Declare(all, BuildHistogram(), "drain_seconds", "Time of a drain");
  Counters& failures =
      Declare(all, BuildCounter(), "task_failures_total", "Failures of work in the background");
};

Meters::Meters() : families_(std::make_unique<Families>()) {}
Meters::~Meters() = default;

void Meters::CountRequest(const std::string& route, const std::string& code, double seconds) {
  families_->requests.Add({{"route", route}, {"code", code}}).Increment();
  families_->request_seconds.Add({{"route", route}}, SecondsBuckets()).Observe(seconds);
}

void Meters::CountBatch(const std::string& dataset, const stream::Receipt& receipt,
                        int64_t rejected) {
  const auto count = [&](Families::Counters& family, int64_t more) {
    family.Add({{"dataset", dataset}}).Increment(static_cast<double>(more));
  };
  count(families_->rows, receipt.rows);
  count(families_->late_rows, receipt.late_rows);
  count(families_->rejected_rows, rejected);
  count(families_->duplicates, receipt.is_duplicate ? 1 : 0);
}

void Meters::CountDrain(const std::string& dataset, int64_t rows, double seconds) {
  families_->drained_rows.Add({{"dataset", dataset}}).Increment(static_cast<double>(rows));
  families_->drain_seconds.Add({}, SecondsBuckets()).Observe(seconds);
}

void Meters::CountFailure(const std::string& task) {
  families_->failures.Add({{"task", task}}).Increment();
}

std::string Meters::Text(stream::Node& node, Instant now) {
  const stream::StoreStatus store = node.store().status();
  prometheus::Registry present;
  const auto show = [&](const std::string& name, const std::string& help, auto value,
                        const prometheus::Labels& labels = {}) {
    Declare(present, BuildGauge(), name, help).Add(labels).Set(static_cast<double>(value));
  };
  show("ready", "Whether batches are taken", node.Refusal().empty());
  show("incarnation", "The number of the node's run", node.origin().incarnation);
  show("log_bytes", "The size of the log", store.log_bytes);
  show("pins", "Transactions that are reading hot rows", store.pins);
  Declare(present, BuildCounter(), "log_syncs_total", "Groups of batches written")
      .Add({})
      .Increment(static_cast<double>(store.syncs));
  for (const auto& [dataset, backlog] : store.backlogs) {
    const prometheus::Labels labels = {{"dataset", dataset}};
    show("hot_rows", "Rows that arrived here, and are not yet in the lake", backlog.rows, labels);
    show("drain_lag_seconds", "How long the oldest of them has waited",
         std::chrono::duration<double>(now - backlog.waiting_since).count(), labels);
  }
  for (const auto& [dataset, backlog] : store.copy_backlogs)
    show("copied_rows", "Undrained rows that it holds for its peers", backlog.rows,
         {{"dataset", dataset}});
  if (const stream::Member* member = node.member()) {
    const stream::Replicator::Status status = member->replicator().status();
    show("peers", "The cluster's other live members", status.peers);
    show("reachable_peers", "The peers that take its copies", status.well_peers);
    show("missing_copies", "The copies that its hot batches lack", status.missing_copies);
  }
  const prometheus::TextSerializer serializer;
  return serializer.Serialize(families_->all.Collect()) + serializer.Serialize(present.Collect());
}

}  // namespace lochan::server
