#include <catch2/catch.hpp>

#include "admission/json/writer.h"
#include "admission/kinds/pods/pod.h"
#include "admission/response.h"
#include "quota/ledger/handover.h"
#include "quota/view/status_patch.h"
#include "reviews.h"

namespace allot {
namespace {

using namespace sample;
using namespace std::chrono_literals;
using Action = Verdict::Action;

struct Leader {
  Verdict ask(const Review& review, Duration at = 0s, Role role = Role::leader) {
    return judge.judge(review, {.now = Instant(at), .role = role});
  }
  int code(const Review& review, Duration at = 0s) { return ask(review, at).code; }
  std::size_t open() const { return judge.ledger.reservations().size(); }
  const Account& account(const std::string& ns, const std::string& name) const {
    return *judge.ledger.totals().all().at({ns, name});
  }
  std::string team_used() const { return account("", "team").used(0).stored.to_string(); }
  Reservation first_open() const { return judge.ledger.all().at(0); }

  Judge judge;
  State& state = judge.state;
};

}  // namespace

TEST_CASE_METHOD(Leader, "stored usage refuses with 403, and reservations only make a write wait") {
  state.put(quota("'cpu':'2'"));
  state.put(pod({"stored"}));
  CHECK(code(create({"first"})) == 200);
  const Verdict second = ask(create({"second"}));
  CHECK(second.action == Action::wait);
  CHECK(second.code == 429);
  CHECK(
      second.denial() ==
      "quota q has no room until other writes settle, requested: cpu=1, used: cpu=1, reserved: cpu=1, limited: cpu=2");
  state.put(pod({.name = "first", .version = 5}));
  CHECK(open() == 0);
  CHECK(ask(create({"second"})).denial() == "exceeded quota: q, requested: cpu=1, used: cpu=2, limited: cpu=2");
  state.erase("pods", "a", "stored");
  CHECK(code(create({"second"})) == 200);
}

TEST_CASE_METHOD(Leader, "a name is charged the most of its stored object and its reservations") {
  state.put(quota("'cpu':'3'"));
  for (int attempt = 0; attempt < 60; ++attempt)
    CHECK(code(create({.name = "p", .uid = std::to_string(attempt)})) == 200);
  CHECK(code(create({.name = "p", .cpu = "2", .uid = "large"})) == 200);
  state.put(pod({.name = "p", .uid = "0", .version = 1}));
  CHECK(account("a", "q").used(0).in_flight() == Quantity(1));
  CHECK(code(create({"other"})) == 200);
  CHECK(code(create({"third"})) == 429);
}

TEST_CASE_METHOD(Leader, "a reservation keeps the proof of its pools, so that ending it needs none") {
  state.put(team_namespace("a"));
  state.put(team_quota("'p.pool.allot.dev/pods':'5'", "{},'pools':{'p':{'nodeSelector':{'matchLabels':{'a':'x'}}}}"));
  REQUIRE(code(create({.name = "away", .more_spec = "'nodeSelector':{'a':'y'},"})) == 200);
  REQUIRE(code(create({.name = "free"})) == 200);
  const std::vector<Reservation> both = judge.ledger.all();
  REQUIRE(both[0].proofs.size() == 1);
  REQUIRE(both[1].proofs.size() == 1);
  CHECK(both[0].proofs[0].second == 0);
  CHECK(both[1].proofs[0].second != 0);
  CHECK(account("", "team").used(0).all == Quantity(1));
  judge.ledger.drop_reservations();
  CHECK(account("", "team").used(0).all == Quantity(0));
}

TEST_CASE_METHOD(Leader, "what is reserved") {
  state.put(quota("'requests.example.com/gpu':'1'"));
  const PodShape stored{.name = "p", .cpu = "2", .version = 7};
  state.put(pod(stored));
  Review dry_run = create({"new"});
  dry_run.dry_run = true;
  PodShape with_deadline = stored;
  with_deadline.more_spec = "'activeDeadlineSeconds':5,";
  PodShape stale = stored;
  stale.version = 6;
  const auto [rule, review, reserved] = GENERATE_COPY(table<std::string, Review, std::size_t>({
      {"a create, even at no cost", create({"new"}), 1},
      {"no dry run", dry_run, 0},
      {"nothing outside a quota", create({.name = "new", .ns = "free"}), 0},
      {"growth", resize(stored, "3"), 1},
      {"no shrinking", resize(stored, "1"), 0},
      {"a change of scope", write("pods", pod_text(with_deadline), pod_text(stored)), 1},
      {"no update that the cache is past", resize(stale, "3"), 0},
  }));
  INFO(rule);
  CHECK(code(review) == 200);
  CHECK(open() == reserved);
}

TEST_CASE_METHOD(Leader, "an overdue reservation ends only if a lookup proves that the write failed") {
  state.put(quota("'cpu':'9'"));
  const PodShape stored{.name = "p", .version = 7};
  state.put(pod(stored));
  const auto [rule, review, found, ends] = GENERATE_COPY(table<std::string, Review, ObjectPtr, bool>({
      {"absent", create({"new"}), nullptr, true},
      {"another uid", create({"new"}), pod({.name = "new", .uid = "other", .version = 9}), true},
      {"created", create({"new"}), pod({.name = "new", .version = 9}), false},
      {"still the old version", resize(stored, "2"), pod(stored), true},
      {"a later version", resize(stored, "2"), pod({.name = "p", .version = 8}), false},
  }));
  INFO(rule);
  REQUIRE(code(review, 10s) == 200);
  CHECK(first_open().made == Instant(10s));
  CHECK(judge.ledger.settle(first_open(), found.get(), 7) == ends);
  CHECK(open() == (ends ? 0 : 1));
}

TEST_CASE_METHOD(Leader, "an owner is held back only once its old reservations take half of the room") {
  state.put(quota("'pods':'10'"));
  const auto attempt = [&](int number, Duration at, const std::string& owner = "rs") {
    return code(create({.name = owner + std::to_string(number), .owner = owner}), at);
  };
  for (int number = 0; number < 5; ++number) CHECK(attempt(number, 3s * number) == 200);
  CHECK(attempt(5, 15s) == 200);
  CHECK(attempt(6, 18s) == 429);
  CHECK(attempt(0, 18s, "other") == 200);

  state.put(quota("'pods':'10'", "b"));
  CHECK(code(create({.name = "same-uid", .ns = "b", .owner = "rs"}), 18s) == 200);
  state.put(pod({.name = "rs0", .version = 1}));
  state.erase("pods", "a", "rs0");
  state.put(pod({.name = "rs1", .version = 2}));
  state.erase("pods", "a", "rs1");
  CHECK(attempt(6, 18s) == 200);
}

TEST_CASE_METHOD(Leader, "a controller is not asked to retry, and anyone else is") {
  state.put(quota("'pods':'1'"));
  REQUIRE(code(create({"first"})) == 200);
  const auto retry_after = [&](const Review& review) {
    std::string text;
    write_response("u", ask(review), text);
    JsonParser parser;
    const Field status = parser.parse(text)["response"]["status"];
    REQUIRE(status["code"].integer() == 429);
    return status["details"]["retryAfterSeconds"].integer();
  };
  CHECK(retry_after(create({"by-hand"})) == 1);
  CHECK(!retry_after(create({.name = "made", .owner = "rs"})));
}

TEST_CASE_METHOD(Leader, "caps on reservations are per namespace first") {
  for (const std::string ns : {"a", "b", "c"}) state.put(quota("'pods':'100'", ns));
  judge.settings.quota.max_reservations_per_namespace = 4;
  judge.settings.quota.max_reservations = 7;
  judge.settings.quota.assured_reservations = 2;
  const auto allowed_in = [&](const std::string& ns) {
    int allowed = 0;
    while (allowed < 100 && code(create({.name = std::to_string(allowed), .ns = ns})) == 200) ++allowed;
    return allowed;
  };
  CHECK(allowed_in("a") == 4);
  CHECK(allowed_in("b") == 3);
  CHECK(allowed_in("c") == 2);
}

TEST_CASE_METHOD(Leader, "failed creates of one name are one reservation, for the most of them") {
  state.put(quota("'cpu':'9'"));
  for (int attempt = 0; attempt < 500; ++attempt)
    REQUIRE(code(create({.name = "p", .cpu = attempt == 7 ? "3" : "1", .uid = std::to_string(attempt)})) == 200);
  CHECK(open() <= 4);
  CHECK(account("a", "q").used(0).in_flight() == Quantity(3));
}

TEST_CASE_METHOD(Leader, "a new quota is charged the open reservations") {
  state.put(quota("'pods':'9'"));
  REQUIRE(code(create({.name = "p", .cpu = "2"})) == 200);
  state.put(team_quota("'cpu':'2'", "{}"));
  CHECK(code(create({"next"})) == 429);
}

TEST_CASE_METHOD(Leader, "a pod past its deletion grace stops using quota") {
  state.put(quota("'cpu':'1'"));
  std::string text = pod_text({"lost"});
  text.insert(text.find("'name'"), "'deletionTimestamp':'2027-01-01T00:00:00Z','deletionGracePeriodSeconds':30,");
  state.put(object("pods", text));
  state.advance_to(*parse_timestamp("2027-01-01T00:00:30Z"));
  CHECK(code(create({"next"})) == 403);
  state.advance_to(*parse_timestamp("2027-01-01T01:00:31+01:00"));
  CHECK(code(create({"next"})) == 200);
}

TEST_CASE_METHOD(Leader, "only the leader reserves, and others answer what needs no reservation") {
  state.put(quota("'cpu':'1'"));
  CHECK(ask(create({"p"}), 0s, Role::follower).action == Action::forward);
  CHECK(ask(create({"p"}), 0s, Role::paused).action == Action::wait);
  for (const Role role : {Role::follower, Role::paused}) {
    CHECK(ask(create({.name = "p", .cpu = "2"}), 0s, role).code == 403);
    CHECK(ask(create({.name = "p", .ns = "free"}), 0s, role).allowed());
  }
  CHECK(judge.judge(create({.name = "p", .ns = "free"}), {.role = Role::leader, .synced = false}).action ==
        Action::wait);
  CHECK(open() == 0);
}

TEST_CASE_METHOD(Leader, "a ClusterQuota is one budget for the namespaces that it selects") {
  state.put(team_quota("'cpu':'3'"));
  for (const std::string ns : {"a", "b"}) state.put(team_namespace(ns));
  for (const std::string ns : {"a", "b", "c"}) state.put(pod({.name = "p", .ns = ns}));
  CHECK(ask(create({.name = "n", .cpu = "2"})).denial() ==
        "exceeded quota: team, requested: cpu=2, used: cpu=2, limited: cpu=3 (a ClusterQuota, shared by 2 namespaces)");

  SECTION("a namespace brings its usage, and takes it along") {
    state.put(team_namespace("c"));
    CHECK(team_used() == "3");
    state.put(team_namespace("a", ""));
    CHECK(team_used() == "2");
    state.put(team_quota("'cpu':'3'", "{}"));
    CHECK(team_used() == "3");
    state.erase_namespace("b");
    CHECK(team_used() == "2");
  }
  SECTION("all quotas are charged, or none, even when ResourceQuota is deferred") {
    judge.settings.quota.enforce_resource_quota = false;
    state.put(quota("'pods':'1'"));
    state.put(quota("'pods':'1'", "c"));
    CHECK(ask(create({"n"})).denial() == "exceeded quota: q, requested: pods=1, used: pods=1, limited: pods=1");
    CHECK(code(create({.name = "n", .ns = "c"})) == 200);
    CHECK(open() == 0);
    CHECK(code(create({.name = "n", .ns = "b"})) == 200);
    CHECK(open() == 1);
  }
}

TEST_CASE_METHOD(Leader, "a new ClusterQuota finds its members by any kind of selector") {
  state.put(team_namespace("deleted"));
  for (const std::string ns : {"x", "y", "other", "unlabelled"}) state.put(team_namespace(ns));
  state.put(team_namespace("y", "'team':'y'"));
  state.put(team_namespace("other", "'teams':'x'"));
  state.put(team_namespace("unlabelled", ""));
  state.put(team_namespace("xx", "'team':'xx','tier':''"));
  state.erase_namespace("deleted");
  state.put(pod({.name = "p", .ns = "absent"}));

  const auto members = [&](const std::string& expressions) {
    state.put(team_quota("'pods':'9'", "{'matchExpressions':[" + expressions + "]}"));
    std::string names;
    for (const auto& [ns, usage] : account("", "team").members()) names += ns + " ";
    return names;
  };
  const std::string not_x = "{'key':'team','operator':'NotIn','values':['x']}";
  const std::string any_team = "{'key':'team','operator':'Exists'}";
  CHECK(members("{'key':'team','operator':'In','values':['y','x','y']}") == "x y ");
  CHECK(members("{'key':'tier','operator':'In','values':['']}") == "xx ");
  CHECK(members(any_team) == "x xx y ");
  CHECK(members(not_x) == "absent other unlabelled xx y ");
  CHECK(members(not_x + "," + any_team) == "xx y ");
  CHECK(members("{'key':'team','operator':'DoesNotExist'}") == "absent other unlabelled ");
}

TEST_CASE_METHOD(Leader,
                 "a ClusterQuota that is counted in slices misses no change, and its last version binds meanwhile") {
  constexpr int namespaces = 20;
  const auto name = [](int index) { return "n" + std::to_string(index); };
  for (int index = 0; index < namespaces; ++index) {
    state.put(team_namespace(name(index)));
    state.put(pod({.name = "p", .cpu = "2", .ns = name(index)}));
  }
  state.put(team_quota("'pods':'20'"));
  judge.ledger.count_in_slices(2);
  state.put(team_quota("'cpu':'99'"));
  CHECK(code(create({.name = "next", .ns = "n0"})) == 403);
  for (int index = 0; index < 5; ++index) {
    judge.ledger.count_on();
    state.put(pod({.name = "added", .ns = name(index)}));
    state.put(team_namespace(name(index + 5), ""));
    state.erase_namespace(name(index + 10));
    state.put(team_quota("'cpu':'" + std::to_string(22 + index) + "'"));
  }
  REQUIRE(judge.ledger.totals().is_counting());
  while (judge.ledger.totals().is_counting()) judge.ledger.count_on();
  CHECK(team_used() == "25");
  CHECK(code(create({.name = "next", .ns = "n0"})) == 200);
  CHECK(code(create({.name = "too-many", .ns = "n0"})) == 429);
}

TEST_CASE_METHOD(Leader, "a kind that cannot be counted is reported, never taken as zero") {
  state.put(quota("'secrets':'0'"));
  const Review review = write("secrets", "{'metadata':{'name':'s','namespace':'a'}}");
  state.set_coverage("secrets", {Coverage::Level::syncing});
  CHECK(ask(review).action == Action::wait);
  state.set_coverage("secrets", {Coverage::Level::unavailable, "forbidden"});
  CHECK(ask(review).told() == std::vector<std::string>{"the quota on secrets is not enforced by allot: forbidden"});
  state.set_coverage("secrets", {});
  CHECK(code(review) == 403);
}

TEST_CASE_METHOD(Leader, "warn and audit mode refuse, delay and reserve nothing") {
  state.put(quota("'cpu':'1'"));
  const std::vector<std::string> denial{"exceeded quota: q, requested: cpu=2, used: cpu=0, limited: cpu=1"};
  judge.settings.mode = Mode::audit;
  const Verdict audited = ask(create({.name = "p", .cpu = "2"}));
  CHECK((audited.allowed() && audited.audited() == denial && audited.told().empty()));
  state.put(team_namespace("a", "'allot.dev/mode':'warn'"));
  const Verdict warned = ask(create({.name = "p", .cpu = "2"}));
  CHECK((warned.allowed() && warned.told() == std::vector{denial[0] + " (warn mode: nothing was refused)"}));
  CHECK(ask(create({"p"}), 0s, Role::paused).told().empty());
  CHECK(code(create({"p"})) == 200);
  CHECK(open() == 0);
  state.put(team_namespace("a", "'allot.dev/mode':'enforce'"));
  CHECK(code(create({.name = "p", .cpu = "2"})) == 403);
}

TEST_CASE_METHOD(Leader, "only those who may update ClusterQuotas may change what labels decide") {
  state.put(team_quota("'pods':'1'"));
  state.put(team_namespace("a", "'team':'x','allot.dev/mode':'audit'"));
  const auto [before, after, change] = GENERATE(table<std::string, std::string, std::string>({
      {"'team':'x'", "'team':'x','other':'1'", ""},
      {"'team':'x'", "'team':'y'", "takes the namespace out of ClusterQuota team"},
      {"", "'team':'x'", "puts the namespace into ClusterQuota team"},
      {"", "'allot.dev/mode':'warn'", "changes the label allot.dev/mode"},
      {"'allot.dev/workloads':'strict'", "", "changes the label allot.dev/workloads"},
  }));
  const Review review =
      write("namespaces", namespace_text("a", after), namespace_text("a", before), GENERATE("", "status", "finalize"));
  CHECK(judge.judge(review, {}).action == (change.empty() ? Action::allow : Action::authorize));
  CHECK(judge.judge(review, {.rights = {true}}).allowed());
  CHECK(judge.judge(review, {.rights = {false}}).denial().value_or("") ==
        (change.empty()
             ? ""
             : "this " + change +
                   ", which needs the right to update clusterquotas.allot.dev, and user \"tenant\" does not have it"));
}

TEST_CASE("a handover of format 1 opens whole, and is written the same") {
  const std::string stored = json(
      "{'version':1,'seen':{'pods':'41'},'reservations':["
      "{'resource':'pods','namespace':'a','name':'p','uid':'6ea99670-d780-433e-8848-f2d27350ccef',"
      "'owner':'5f91ead9-3cdc-436f-aa7c-45b7be70ecff','oldVersion':'7','ageMs':1500,'pod':{'requests':{'cpu':'250m'},"
      "'limits':{'memory':'1Gi'},'priorityClass':'high','active':true,'bestEffort':false,'deadline':true,'"
      "crossNamespace':false}},"
      "{'resource':'persistentvolumeclaims','namespace':'a','name':'c','uid':'00000000-0000-0000-0000-000000000001',"
      "'owner':'00000000-0000-0000-0000-000000000000','oldVersion':'0','ageMs':0,'claim':{'storage':'5Gi','class':'"
      "gold',"
      "'attributesClasses':['fast']}},"
      "{'resource':'services','namespace':'a','name':'s','uid':'00000000-0000-0000-0000-000000000002',"
      "'owner':'00000000-0000-0000-0000-000000000000','oldVersion':'0','ageMs':0,'service':{'loadBalancer':true,'"
      "nodePorts':2}}]}");
  const Handover handover = read_handover(stored, Instant(10s));
  CHECK(handover.reservations.at(0).made == Instant(8500ms));
  CHECK(handover.reservations[0].charge.measure({QuotaKey("limits.memory")}).to_string() == "1Gi");
  CHECK(write_handover(handover, Instant(10s)) == stored);
  CHECK_THROWS_WITH(read_handover(R"({"version":3})", {}), "version: is not a format that this release reads");
}

TEST_CASE_METHOD(Leader, "devices are charged by class, also after a handover") {
  state.put(quota("'gpu.deviceclass.resource.k8s.io/devices':'40'"));
  const auto claim = [](const std::string& name, const std::string& requests) {
    return write(
        "resourceclaims.resource.k8s.io",
        "{'metadata':{'name':'" + name + "','namespace':'a'},'spec':{'devices':{'requests':[" + requests + "]}}}");
  };
  const auto [rule, requests, charged] = GENERATE(table<std::string, std::string, int>({
      {"one by default", "{'exactly':{'deviceClassName':'gpu'}}", 1},
      {"requests add up", "{'exactly':{'deviceClassName':'gpu','count':2}},{'deviceClassName':'gpu','count':3}", 5},
      {"all is the most that a claim can get", "{'exactly':{'deviceClassName':'gpu','allocationMode':'All'}}", 32},
      {"the largest alternative", "{'firstAvailable':[{'deviceClassName':'gpu','count':4},{'deviceClassName':'gpu'}]}",
       4},
      {"another class", "{'exactly':{'deviceClassName':'nic','count':99}}", 0},
  }));
  INFO(rule);
  REQUIRE(code(claim("c", requests)) == 200);
  const Handover handover = read_handover(write_handover({{first_open()}}, {}), {});
  CHECK(account("a", "q").measure(handover.reservations.at(0).charge).at(0) == Quantity(charged));
  CHECK(code(claim("d", "{'exactly':{'deviceClassName':'gpu','count':41}}")) == 403);
}

TEST_CASE_METHOD(Leader, "a status is written only when it is untrue") {
  const auto patch = [&](const std::string& ns, const std::string& name, WallTime now = {}) {
    const Account& one = account(ns, name);
    LevelView view = judge.viewer.level(one, one.root());
    MemberScan(&one.root()).add_to(view, 100);
    const Quota& stored = *as<Quota>(state.find(one.quota().resource, ns, name));
    return ns.empty() ? shared_status_patch(stored, view, {.namespaces = {nullptr}, .now = now})
                      : resource_quota_status_patch(stored, view);
  };
  state.put(pod({.name = "p", .cpu = "1500m"}));
  SECTION("a ResourceQuota's, by amount") {
    const auto stored_with = [&](const std::string& used) {
      state.put(object(
          "resourcequotas",
          "{'metadata':{'name':'q'},'spec':{'hard':{'cpu':'2'}},'status':{'hard':{'cpu':'2'},'used':{" + used + "}}}",
          true));
      return patch("a", "q").value_or("");
    };
    CHECK(stored_with("'cpu':'1.5'").empty());
    CHECK_THAT(stored_with("'cpu':'1','pods':'1'"),
               Catch::EndsWith(json("'status':{'hard':{},'used':{'cpu':'1500m','pods':null}}}")));
  }
  SECTION("a ClusterQuota's, naming each key that is not enforced") {
    const std::string text =
        "{'metadata':{'name':'team','generation':3},'spec':{'namespaceSelector':{},'hard':{'cpu':2,'pods':true,'count/"
        "events':1}}";
    state.put(object("clusterquotas.allot.dev", text + "}", true));
    JsonParser parser;
    auto operation = parser.parse(patch("", "team").value()).items().begin();
    ++operation;
    const Field status = (*operation)["value"];
    CHECK(to_json(status["namespaces"]) == json("[{'name':'a','used':{'cpu':'1500m'}}]"));
    CHECK(status["summary"].text() == "cpu: 1500m/2");
    CHECK(status["observedGeneration"].integer() == 3);
    CHECK((*status["conditions"].items().begin())["message"].text() ==
          "Not enforced: spec.hard.pods: expected a quantity such as 500m, 2G or 2Gi, found true; "
          "count/events: Kubernetes counts nothing under this key. "
          "allot has not been able to read its ValidatingWebhookConfiguration.");
    state.put(object("clusterquotas.allot.dev", text + ",'status':" + to_json(status) + "}", true));
    CHECK(!patch("", "team", WallTime(99s)));
  }
}

}  // namespace allot
