// What one tenant's failed writes and large namespaces may cost itself and others.

#include <catch2/catch.hpp>

#include "quota/ledger/handover.h"
#include "reviews.h"

namespace allot::fairness_test {

using namespace sample;
using namespace std::chrono_literals;

struct Tenants {
  Tenants() {
    for (const std::string ns : {"a", "b"}) state.put(team_namespace(ns, "'team':'x','name':'" + ns + "'"));
  }
  Verdict ask(const Review& review, Duration at = 0s) {
    return judge.judge(review, {.now = Instant(at), .role = Role::leader});
  }
  int code(const PodShape& shape, Duration at = 0s) { return ask(create(shape), at).code; }

  Judge judge;
  State& state = judge.state;
};

TEST_CASE_METHOD(Tenants, "an owner whose writes are still young is not held back, however many they are") {
  state.put(quota("'pods':'10'"));
  for (int count = 0; count < 9; ++count) REQUIRE(code({.name = std::to_string(count), .owner = "rs"}) == 200);
  SECTION("young") { CHECK(code({.name = "last", .owner = "rs"}, 1999ms) == 200); }
  SECTION("old") {
    const Verdict verdict = ask(create({.name = "last", .owner = "rs"}), 2s);
    CHECK(verdict.action == Verdict::Action::deny);
    CHECK(verdict.denial() ==
          "earlier writes for this object's owner were allowed but not stored, and hold over half of the free pods of "
          "quota q. Another admission check may be refusing them; try again");
  }
}

TEST_CASE_METHOD(Tenants, "an owner that loses one write in twenty is never delayed") {
  state.put(quota("'pods':'300'"));
  for (int count = 1; count <= 200; ++count) {
    const PodShape shape{.name = std::to_string(count), .version = count, .owner = "job"};
    REQUIRE(code(shape, 1s * count) == 200);
    if (count % 20 != 0) state.put(pod(shape));
  }
  CHECK(judge.ledger.reservations().size() == 10);
}

TEST_CASE_METHOD(Tenants, "a tenant who names another's owner in a shared quota holds back only itself") {
  state.put(team_quota("'pods':'10'"));
  for (int count = 0; count < 8; ++count)
    REQUIRE(code({.name = std::to_string(count), .ns = "b", .owner = "rs"}) == 200);
  CHECK(code({.name = "more", .ns = "b", .owner = "rs"}, 3s) == 429);
  CHECK(code({.name = "own", .ns = "a", .owner = "rs"}, 3s) == 200);
}

TEST_CASE_METHOD(Tenants, "failed writes of others do not delay a floor") {
  state.put(team_quota("'pods':'5'", "{},'sharesFrom':'leads'"));
  state.put(
      object("quotashares.allot.dev",
             "{'metadata':{'name':'s','namespace':'leads'},'spec':{'parent':{'kind':'ClusterQuota','name':'team'},"
             "'namespaceSelector':{'matchLabels':{'name':'a'}},'floor':{'pods':'2'}}}"));
  for (int count = 0; count < 5; ++count)
    CHECK(code({.name = std::to_string(count), .ns = "b"}) == (count < 3 ? 200 : 429));
  for (int count = 0; count < 3; ++count)
    CHECK(code({.name = std::to_string(count), .ns = "a"}) == (count < 2 ? 200 : 429));
}

TEST_CASE_METHOD(Tenants, "writes to one name that cannot be merged have a cap of their own") {
  state.put(quota("'pods':'100'"));
  const auto attempt = [&](const std::string& name, std::size_t number) {
    return code(
        {.name = name, .uid = std::to_string(number), .more_spec = fmt::format("'priorityClassName':'c{}',", number)});
  };
  const std::size_t most = judge.settings.quota.max_reservations_per_name;
  for (std::size_t number = 0; number < most; ++number) REQUIRE(attempt("p", number) == 200);
  CHECK(attempt("p", most) == 429);
  CHECK(attempt("other", most) == 200);
}

TEST_CASE_METHOD(Tenants, "a handover that is too large pauses only the namespace that made it so") {
  Judge next;
  for (State* each : {&state, &next.state})
    for (const std::string ns : {"a", "b"}) each->put(quota(ns == "a" ? "'pods':'1000'" : "'pods':'2'", ns));
  for (int count = 0; count < 200; ++count) REQUIRE(code({.name = std::to_string(count)}) == 200);
  REQUIRE(code({.name = "open", .ns = "b"}) == 200);

  CHECK(!write_handover_within({judge.ledger.all()}, {}, 100));
  const std::string text = write_handover_within({judge.ledger.all()}, {}, 2000).value();
  for (const Reservation& open : read_handover(text, {}).reservations) next.ledger.reserve(open);
  const auto next_code = [&](const PodShape& shape) { return next.judge(create(shape), {.role = Role::leader}).code; };
  CHECK(next_code({.name = "second", .ns = "b"}) == 200);
  CHECK(next_code({.name = "third", .ns = "b"}) == 429);
  CHECK(next_code({"more"}) == 429);

  // It ends when the cache has come as far as the newest pod that a list shows there.
  const Reservation unknown = next.ledger.all().front();
  const ObjectPtr newest = pod({.name = "199", .version = 9});
  CHECK(!next.ledger.settle(unknown, newest.get(), 8));
  CHECK(next.ledger.settle(unknown, newest.get(), 9));
  CHECK(next_code({"more"}) == 200);
}

TEST_CASE_METHOD(Tenants, "a large namespace is counted in slices, and a small one need not wait for that") {
  for (int count = 0; count < 2000; ++count) state.put(pod({std::to_string(count)}));
  state.put(quota("'pods':'2000'"));
  judge.ledger.count_in_slices(100);
  state.put(quota("'pods':'3000','cpu':'1999'"));
  state.put(quota("'pods':'0'", "b"));
  CHECK(code({.name = "p", .ns = "b"}) == 403);
  CHECK(ask(create({"p"})).denials.at(0).key == "pods");

  int slices = 0;
  for (; judge.ledger.totals().is_counting(); ++slices) judge.ledger.count_on();
  CHECK(slices > 20);
  CHECK(ask(create({"p"})).denial() == "exceeded quota: q, requested: cpu=1, used: cpu=2k, limited: cpu=1999");
}

}  // namespace allot::fairness_test
