#include <catch2/catch.hpp>

#include "server/webhook/rules/replica.h"

namespace allot::plugin_probe_test {

TEST_CASE("what the API server's metrics proved about its quota plugin stands while they cannot be read") {
  Replica replica({}, Replica::Options{.probes_plugin = true});
  const bool& enforces = replica.judge().settings.quota.enforce_resource_quota;

  replica.on_plugin_probed(std::nullopt, "forbidden");
  CHECK(enforces);
  replica.on_plugin_probed(true, "");
  CHECK_FALSE(enforces);
  replica.on_plugin_probed(std::nullopt, "forbidden");
  CHECK_FALSE(enforces);
  replica.on_plugin_probed(false, "");
  CHECK(enforces);
}

}  // namespace allot::plugin_probe_test
