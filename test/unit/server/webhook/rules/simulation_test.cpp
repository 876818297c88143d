// ALLOT_SEEDS=N runs that many seeds. ALLOT_SEED=N runs only that one, and tells all that happens in it.

#include <catch2/catch.hpp>

#include <cstdlib>
#include <iostream>

#include "simulation/storm.h"

namespace allot::simulation_test {

using simulation::Aftermath;
using simulation::run_storm;
using Takeover = Leadership::Takeover;

unsigned from_environment(const char* name, unsigned otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<unsigned>(std::stoul(text)) : otherwise;
}

TEST_CASE("under any faults no hard is passed, and once they stop every write with room is admitted", "[simulation]") {
  if (const unsigned seed = from_environment("ALLOT_SEED", 0)) {
    std::string story;
    const Aftermath aftermath = run_storm(seed, &story);
    std::cout << story;
    REQUIRE(aftermath.fault == "");
    return;
  }

  const unsigned seeds = from_environment("ALLOT_SEEDS", 2000);
  Aftermath all;
  for (unsigned seed = 1, failures = 0; seed <= seeds && failures < 5; ++seed) {
    const Aftermath one = run_storm(seed, nullptr);
    if (!one.fault.empty()) {
      FAIL_CHECK("ALLOT_SEED=" << seed << ": " << one.fault);
      ++failures;
    }
    all.allowed += one.allowed;
    all.refused += one.refused;
    all.allowed_into_reserve += one.allowed_into_reserve;
    all.allowed_into_kept_room += one.allowed_into_kept_room;
    for (const auto& [way, count] : one.takeovers) all.takeovers[way] += count;
  }
  // Runs in which no one leads, or the quota is never full, would prove nothing.
  CHECK(all.allowed > 10 * static_cast<int>(seeds));
  CHECK(all.refused > 10 * static_cast<int>(seeds));
  CHECK(all.allowed_into_reserve > static_cast<int>(seeds) / 4);
  CHECK(all.allowed_into_kept_room > static_cast<int>(seeds) / 4);
  for (const Takeover way : {Takeover::handover, Takeover::standby, Takeover::slow})
    CHECK(all.takeovers[way] > seeds / 20);
}

}  // namespace allot::simulation_test
