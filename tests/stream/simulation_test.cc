#include "stream/simulation.h"

#include <gtest/gtest.h>

namespace lochan::stream {
namespace {

// The second fault comes soon after the first, and so mostly during the recovery from it.
TEST(Simulation, SurvivesEachFaultAtEachCall) {
  int64_t fired = 0;
  for (uint64_t seed = 0; seed < Seeds(2, 40); ++seed) {
    for (Fault fault : kEachFault) {
      for (int64_t call = 0; true; ++call) {
        SCOPED_TRACE(
            std::format("seed {}, fault {}, call {}", seed, static_cast<int>(fault), call));
        Simulation simulation(seed);
        Faults& faults = simulation.disk().faults;
        faults.Arm(call, fault);
        for (int step = 0; step < 40; ++step) {
          ASSERT_NO_THROW(simulation.Step());
          if (faults.fired() == 1 && !faults.is_armed() && !faults.is_down())
            faults.Arm(call % 11, kEachFault.at(call % kEachFault.size()));
        }
        ASSERT_NO_THROW(simulation.Finish());
        if (faults.fired() == 0) break;
        fired += faults.fired();
      }
    }
  }
  EXPECT_GT(fired, 1000);
  RecordProperty("stream: faults in the simulated sweep", std::to_string(fired));
}

void LiveThroughFaults(Simulation& simulation) {
  Faults& faults = simulation.disk().faults;
  for (int step = 0; step < 200; ++step) {
    if (!faults.is_armed() && !faults.is_down())
      faults.Arm(simulation.chance().Below(25), kEachFault.at(simulation.chance().Below(5)));
    simulation.Step();
  }
  simulation.Finish();
}

TEST(Simulation, SurvivesRandomFaults) {
  Simulation::Counts all;
  int64_t fired = 0;
  for (uint64_t seed = 0; seed < Seeds(60, 3000); ++seed) {
    Simulation simulation(seed);
    ASSERT_NO_THROW(LiveThroughFaults(simulation)) << "seed " << seed;
    fired += simulation.disk().faults.fired();
    all.acknowledged += simulation.counts().acknowledged;
    all.duplicates += simulation.counts().duplicates;
    all.unknown += simulation.counts().unknown;
    all.too_old += simulation.counts().too_old;
  }
  for (int64_t count : {all.acknowledged, all.duplicates, all.unknown, all.too_old})
    EXPECT_GT(count, 50);
  RecordProperty("stream: faults in random simulations", std::to_string(fired));
}

bool IsCaught(const std::function<void(Simulation&)>& plant) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Simulation simulation(seed);
    plant(simulation);
    try {
      LiveThroughFaults(simulation);
    } catch (const BrokenPromise&) {
      return true;
    }
  }
  return false;
}

TEST(Simulation, CatchesAnAcknowledgementBeforeTheSync) {
  EXPECT_TRUE(IsCaught([](Simulation& simulation) { simulation.disk().ignores_syncs = true; }));
}

TEST(Simulation, CatchesALakeThatTakesARangeTwice) {
  EXPECT_TRUE(IsCaught([](Simulation& simulation) { simulation.archive().checks_drains = false; }));
}

}  // namespace
}  // namespace lochan::stream
