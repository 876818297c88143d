#include "quota/view/hours_json.h"
#include "recorded_cluster.h"

namespace allot::hours_test {

using namespace sample;
using namespace std::chrono_literals;
using Catch::Contains;

constexpr std::int64_t hour = 3600;

struct TenHours : RecordedCluster {
  TenHours() {
    put_quota("'hours':{'period':'Day','hard':{'requests.cpu':'10'}},");
    put(team_namespace("a", "'team':'x','group':'g'"));
    start_replica();
  }
  Verdict create_soon(const TimedPod& pod) {
    pass(1s);
    return create(pod);
  }
  // Spent, committed and left.
  std::string figures() const {
    return hours_text(budget().spent) + " " + hours_text(budget().committed) + " " + hours_text(budget().left());
  }
};

TEST_CASE_METHOD(TenHours, "a pod commits its deadline and its grace, and gives back what it leaves unspent") {
  TimedPod first{.name = "first", .millicores = 2000, .deadline = 4 * hour - 30, .grace = 30};
  REQUIRE(create_soon(first).allowed());
  CHECK(figures() == "0 8 2");
  CHECK(create_soon({.name = "over", .deadline = 2 * hour - 29, .grace = 30}).denial() ==
        "exceeded quota: team, hours of requests.cpu: requested: 2, spent: 0, committed: 8, limited: 10 a day. An "
        "activeDeadlineSeconds of at most 7170 would fit. A new period starts on 2026-11-28");
  CHECK(create_soon({.name = "exact", .deadline = 2 * hour - 30, .grace = 30}).allowed());
  erase("pods", "a", "exact");

  first.started = now;
  put(first);
  pass(1h);
  CHECK(figures() == "2 6 2");
  CHECK(budget().runs_out() == now + 4h);
  first.ended = now;
  put(first);
  CHECK(figures() == "2 0 8");
  CHECK_FALSE(budget().runs_out());
}

TEST_CASE_METHOD(TenHours, "spent hours start again with the period, and commitments carry over") {
  pass(10h);
  put(TimedPod{.name = "night", .deadline = 9 * hour, .started = now});
  pass(2h - 1s);
  CHECK(figures() == "2 7 1");
  pass(1h + 1s);
  CHECK(figures() == "1 6 3");
}

TEST_CASE_METHOD(TenHours, "a pod that outlives its deadline goes on spending, and commits nothing") {
  put(TimedPod{.name = "lost", .deadline = hour, .started = now});
  pass(3h);
  CHECK(figures() == "3 0 7");
}

TEST_CASE_METHOD(TenHours, "a pod with no deadline is refused, or with Meter admitted while any hours are left") {
  CHECK_THAT(*create_soon({.name = "open"}).denial(), Contains("must specify spec.activeDeadlineSeconds"));
  put_quota("'hours':{'period':'Day','hard':{'requests.cpu':'10'},'withoutDeadline':'Meter'},");
  REQUIRE(create({.name = "open", .millicores = 5000, .started = now}).allowed());
  pass(2h - 1s);
  CHECK(create({.name = "last"}).allowed());
  pass(1s);
  CHECK_THAT(*create({.name = "late"}).denial(), Contains("requested: no deadline, spent: 10,"));
}

TEST_CASE_METHOD(TenHours, "writes in flight hold hours, and a second try of one does not count twice") {
  const Review first = write("pods", TimedPod{.name = "first", .deadline = 6 * hour, .version = 0}.text());
  pass(1s);
  CHECK_THAT(*ask(first).denial(), Contains("must store a UsageRecord"));
  keep_records();
  REQUIRE(ask(first).allowed());
  const Verdict second = create_soon({.name = "second", .deadline = 5 * hour});
  CHECK(second.code == 429);
  CHECK_THAT(*second.denial(), Contains("requested: 5, reserved: 6"));
  CHECK(create_soon({.name = "first", .deadline = 6 * hour}).allowed());
  CHECK(figures() == "0 6 4");
}

TEST_CASE_METHOD(TenHours, "each level's budget binds, and commitments move with a namespace") {
  put_share("s", "g", "'hours':{'hard':{'cpu':'3'}},");
  REQUIRE(create_soon({.name = "first", .deadline = 2 * hour}).allowed());
  CHECK_THAT(*create_soon({.name = "second", .deadline = 2 * hour}).denial(), Contains("quota: s, hours of cpu"));
  put(team_namespace("a"));
  REQUIRE(create_soon({.name = "second", .deadline = 2 * hour}).allowed());
  put(team_namespace("a", "'team':'x','group':'g'"));
  CHECK_THAT(*create_soon({.name = "third", .deadline = 1}).denial(), Contains("committed: 4, limited: 3 a month"));
}

TEST_CASE_METHOD(TenHours, "growth by a resize commits for the time that is left") {
  const TimedPod pod{.name = "p", .deadline = 4 * hour, .started = now};
  put(pod);
  pass(3h);
  const auto resize_to = [&](int millicores) {
    TimedPod larger = pod;
    larger.millicores = millicores;
    return ask(write("pods", larger.text(), pod.text(), "resize"));
  };
  CHECK(resize_to(7001).code == 403);
  CHECK(resize_to(7000).code == 429);
  keep_records();
  CHECK(resize_to(7000).allowed());
}

TEST_CASE_METHOD(TenHours, "a delete or an eviction may not lengthen the grace that was committed") {
  put(TimedPod{.name = "p", .deadline = hour, .grace = 30, .started = now});
  put(TimedPod{.name = "idle", .millicores = 0, .deadline = hour, .started = now});
  const bool is_eviction = GENERATE(false, true);
  const auto code = [&](const std::string& name, std::optional<std::int64_t> grace) {
    Review review;
    review.operation = is_eviction ? Operation::create : Operation::remove;
    review.resource = "pods";
    review.subresource = is_eviction ? "eviction" : "";
    review.ns = "a";
    review.name = name;
    review.grace_seconds = grace;
    return ask(review).code;
  };
  CHECK(code("p", std::nullopt) == 200);
  CHECK(code("p", 30) == 200);
  CHECK(code("p", 31) == 403);
  CHECK(code("idle", 31) == 200);
}

TEST_CASE_METHOD(TenHours, "small pods draw on a lease with no write, and none is admitted past it") {
  const int before = writes;
  store_is_down = true;
  int admitted = 0;
  for (int count = 0; count < 40; ++count)
    admitted += create_soon({.name = std::to_string(count), .deadline = 60}).allowed() ? 1 : 0;
  CHECK(admitted == 30);
  CHECK(writes == before);
}

TEST_CASE_METHOD(TenHours, "after the loss of all replicas a budget is charged its lease, and reports are not") {
  put(TimedPod{.name = "long", .deadline = 5 * hour, .started = now});
  pass(1h);
  REQUIRE(create({.name = "short", .deadline = 900, .started = now}).allowed());
  const bool is_orderly = GENERATE(false, true);
  if (is_orderly) stop_leader();
  replicas.clear();
  pass(1h);
  erase("pods", "a", "short");
  start_replica();
  CHECK(figures() == (is_orderly ? "2.25 3 4.75" : "2.5 3 4.5"));
  CHECK(stored_hours({"", "", "requests.cpu"}) == 2);
}

TEST_CASE_METHOD(TenHours, "a status keeps its hours while only a little time has passed") {
  put(TimedPod{.name = "p", .millicores = 2000, .deadline = 4 * hour, .started = now});
  pass(1h);
  Quota level;
  const auto status = [&] {
    return json_object([&](JsonWriter& out) { write_hours(out, std::vector{budget()}, &level); });
  };
  level.status = status();
  CHECK(level.status ==
        json("{'hours':{'asOf':'2026-11-27T13:00:00Z','period':'Day','periodEnds':'2026-11-28T00:00:00Z',"
             "'withoutDeadline':'Refuse','hard':{'requests.cpu':'10'},'spent':{'requests.cpu':'2'},'committed':"
             "{'requests.cpu':'6'},'left':{'requests.cpu':'2'},'runsOut':{'requests.cpu':'2026-11-27'}}}"));
  pass(30s);
  CHECK(status() == level.status);
  SECTION("until a pod ends") { erase("pods", "a", "p"); }
  SECTION("for a minute") { pass(30s); }
  CHECK(status() != level.status);
}

}  // namespace allot::hours_test
