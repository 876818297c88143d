#include "server/webhook/rules/registration/entry_keeper.h"

#include <catch2/catch.hpp>

#include "admission/json/parser.h"

using namespace allot;
using namespace std::chrono_literals;

namespace {

using Paths = std::vector<std::string>;

// A leader, and an API server that stores what it writes.
struct KeptConfiguration {
  EntryKeeper keeper{75s};
  std::vector<WebhookEntry> wanted = plan_entries({}, {});
  WebhookTarget target{.service = "allot", .service_namespace = "home"};
  StoredConfiguration stored;
  Instant now;

  // Returns whether it wrote.
  bool step(Duration later, const std::string& secret) {
    now += later;
    const auto write = keeper.next(stored, wanted, secret, now);
    if (!write) return false;
    JsonParser parser;
    const bool allows_overlap = stored.allows_overlap;
    stored = read_stored_configuration(parser.parse(write_configuration_patch(stored, *write, target, "")));
    stored.allows_overlap = allows_overlap;
    keeper.on_written(*write, stored, now);
    return true;
  }

  void add_fixed_entry(bool allows_overlap) {
    stored.other_entries = {R"({"name":"quota.allot.dev","clientConfig":{"service":{"path":"/validate"}}})"};
    stored.has_fixed_entries = true;
    stored.allows_overlap = allows_overlap;
  }
};

}  // namespace

TEST_CASE("the secret changes on time, and the last one serves for a grace") {
  KeptConfiguration kept;
  kept.target.url = GENERATE("", "https://127.0.0.1:8443");
  REQUIRE(kept.step(0s, "a"));
  CHECK(kept.stored.paths_in_use() == Paths{"/validate/a"});
  CHECK_FALSE(kept.step(74s, "b"));
  REQUIRE(kept.step(1s, "b"));
  CHECK(kept.stored.paths_in_use() == Paths{"/validate/a", "/validate/b"});
  CHECK_FALSE(kept.step(29s, "c"));
  REQUIRE(kept.step(1s, "c"));
  CHECK(kept.stored.paths_in_use() == Paths{"/validate/b"});
}

TEST_CASE("a new leader changes the secret at once, and a change of entries does not") {
  KeptConfiguration kept;
  kept.step(0s, "a");
  kept.wanted.pop_back();
  REQUIRE(kept.step(1s, "unused"));
  kept.stored.own_entries += "an edit";
  REQUIRE(kept.step(1s, "unused"));
  CHECK(kept.stored.paths_in_use() == Paths{"/validate/a"});

  for (const char* secret : {"b", "c", "d", "e", "f"}) {
    kept.keeper = EntryKeeper(75s);
    REQUIRE(kept.step(1s, secret));
  }
  CHECK(kept.stored.paths_in_use() == Paths{"/validate/b", "/validate/c", "/validate/d", "/validate/e", "/validate/f"});
}

TEST_CASE("beside the chart's fixed entries the path has no secret, and after a rollback allot's entries go") {
  KeptConfiguration kept;
  kept.add_fixed_entry(true);
  REQUIRE(kept.step(0s, "a"));
  CHECK(kept.stored.own_path == "/validate");
  CHECK(kept.stored.has_fixed_entries);
  CHECK_FALSE(kept.step(1h, "a"));

  kept.stored.other_entries.clear();
  kept.stored.has_fixed_entries = false;
  REQUIRE(kept.step(1s, "a"));
  CHECK(kept.stored.paths_in_use() == Paths{"/validate", "/validate/a"});
  REQUIRE(kept.step(30s, "b"));
  CHECK(kept.stored.paths_in_use() == Paths{"/validate/a"});

  kept.add_fixed_entry(false);
  REQUIRE(kept.step(1s, "b"));
  CHECK(kept.stored.own_entries.empty());
  CHECK(kept.stored.other_entries.size() == 1);
  CHECK_FALSE(kept.step(1h, "b"));
}
