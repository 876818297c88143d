// What a lead or a tenant cannot do to the room of others, or to the time that others wait.

#include <catch2/catch.hpp>

#include "reviews.h"

namespace allot::neighbours_test {

using namespace sample;
using Action = Verdict::Action;

constexpr std::string_view h100_cpu = "h100.pool.allot.dev/requests.cpu";
constexpr std::string_view h100_pool = "'pools':{'h100':{'nodeSelector':{'matchLabels':{'gpu':'h100'}}}}";
constexpr std::string_view on_t4 = "'nodeSelector':{'gpu':'t4'},";
constexpr std::string_view under_root = "'parent':{'kind':'ClusterQuota','name':'ml'}";

std::string root_text(const std::string& spec) {
  return "{'metadata':{'name':'ml','uid':'ml'},'spec':{'namespaceSelector':{'matchLabels':{'dept':'ml'}},"
         "'sharesFrom':'admin'," +
         spec + "}}";
}

// A share of the ClusterQuota, over the namespaces of the team with its name.
std::string share_text(const std::string& name, const std::string& spec) {
  return fmt::format(
      "{{'metadata':{{'name':'{0}','namespace':'admin','uid':'{0}'}},'spec':{{{1},"
      "'namespaceSelector':{{'matchLabels':{{'team':'{0}'}}}},{2}}}}}",
      name, under_root, spec);
}

struct Department {
  explicit Department(Judge::Use use = Judge::Use::whole) : judge({}, use) {}

  void put_root(const std::string& spec) { judge.state.put(object(Quota::cluster_resource_name, root_text(spec))); }
  void put_share(const std::string& text) { judge.state.put(object(Quota::share_resource_name, text)); }
  void add_member(const std::string& ns, const std::string& team) {
    judge.state.put(team_namespace(ns, fmt::format("'dept':'ml','team':'{}','name':'{}'", team, ns)));
  }

  Verdict ask(const Review& review, Context context = {}) {
    context.role = Role::leader;
    return judge.judge(review, std::move(context));
  }
  // Stores the pod if it is admitted.
  int create_pod(const PodShape& shape) {
    const Review review = create(shape);
    const int code = judge.judge(review, {}).code;
    if (code == 200) judge.store(review);
    return code;
  }
  int slices_until_counted() {
    int slices = 0;
    for (; judge.ledger.totals().is_counting(); ++slices) judge.ledger.count_on();
    return slices;
  }

  Judge judge;
};

struct TwoFloors : Department {
  TwoFloors() {
    put_root("'hard':{'requests.cpu':'100'}");
    put_share(share_text("speech", "'floor':{'requests.cpu':'70'}"));
    put_share(share_text("vision", "'floor':{'requests.cpu':'30'},'sharesFrom':'vision-admin'"));
    add_member("speech", "speech");
    for (const std::string ns : {"v0", "v1", "v2"}) add_member(ns, "vision");
    put_share(floor_for("v0"));
    REQUIRE(create_pod({"train", "30", "v0"}) == 200);
  }
  static std::string floor_for(const std::string& ns) {
    return "{'metadata':{'name':'now','namespace':'vision-admin','uid':'now'},'spec':{'parent':{'kind':'QuotaShare',"
           "'namespace':'admin','name':'vision'},'floor':{'requests.cpu':'30'},"
           "'namespaceSelector':{'matchLabels':{'name':'" +
           ns + "'}}}}";
  }
};

TEST_CASE_METHOD(TwoFloors, "a floor that is moved from one namespace to the next takes no sibling's floor") {
  for (const std::string ns : {"v1", "v2"}) {
    put_share(floor_for(ns));
    CHECK(create_pod({"train", "1", ns}) == 403);
  }
  CHECK(create_pod({"all", "70", "speech"}) == 200);
}

TEST_CASE_METHOD(TwoFloors, "only an administrator may move a floor so that it takes room from a sibling's") {
  const Review move = write(Quota::share_resource_name, floor_for("v1"), floor_for("v0"));
  CHECK(ask(move).code != 200);
  CHECK(ask(move, {.rights = {.may_edit_cluster_quotas = true}}).code == 200);

  judge.state.erase("pods", "v0", "train");
  CHECK(ask(move).code == 200);
}

TEST_CASE("pods past their namespace's allowance are charged to no pool that they were admitted as avoiding") {
  Department ml(Judge::Use::cache);
  ml.put_root(fmt::format("'hard':{{'{}':'8'}},{}", h100_cpu, h100_pool));
  ml.put_share(share_text("interns", fmt::format("'hard':{{'{}':'0'}}", h100_cpu)));
  for (const std::string team : {"interns", "research"}) ml.add_member(team, team);
  std::string zones = "'z'";
  std::string volumes = "{'name':'v','emptyDir':{}}";
  for (int number = 0; number < 900; ++number) {
    zones += fmt::format(",'{:060}'", number);
    volumes += fmt::format(",{{'name':'v{0}','persistentVolumeClaim':{{'claimName':'{0:0200}'}}}}", number);
  }
  const std::string heavy = fmt::format(
      "{}'volumes':[{}],'affinity':{{'nodeAffinity':{{'requiredDuringSchedulingIgnoredDuringExecution':{{"
      "'nodeSelectorTerms':[{{'matchExpressions':[{{'key':'zone','operator':'NotIn','values':[{}]}}]}}]}}}}}},",
      on_t4, volumes, zones);

  for (int number = 0; ml.judge.state.allowance().shed_count() < 3; ++number) {
    REQUIRE(number < 100);
    REQUIRE(ml.create_pod({.name = std::to_string(number), .ns = "interns", .more_spec = heavy}) == 200);
  }

  CHECK(ml.create_pod({"train", "8", "research"}) == 200);
}

TEST_CASE_METHOD(Department, "a binding that names no uid is not judged by an earlier pod of its name") {
  put_root(fmt::format("'hard':{{'{}':'2'}},{}", h100_cpu, h100_pool));
  add_member("a", "web");
  for (const std::string kind : {"h100", "t4"})
    judge.state.put(object("nodes", fmt::format("{{'metadata':{{'name':'{0}','labels':{{'gpu':'{0}'}}}}}}", kind)));
  const Review binding = write(
      "pods", "{'kind':'Binding','metadata':{'name':'p','namespace':'a'},'target':{'name':'h100'}}", "null", "binding");
  const Review large_successor = create({.name = "p", .cpu = "8", .uid = "second", .more_spec = std::string(on_t4)});

  SECTION("the earlier pod is bound") {
    judge.state.put(pod({.name = "p", .more_spec = "'nodeName':'t4',"}));
    CHECK(ask(binding).code == 409);
    REQUIRE(ask(large_successor).code == 200);
    CHECK(ask(binding).action == Action::wait);
  }
  SECTION("the binding is allowed first, and is slow") {
    judge.state.put(pod({.name = "p", .more_spec = std::string(on_t4)}));
    REQUIRE(ask(binding).code == 200);
    judge.state.erase("pods", "a", "p");
    CHECK(ask(large_successor).action == Action::wait);
  }
}

TEST_CASE_METHOD(Department, "a larger pod under a name that exists holds no room") {
  put_root("'hard':{'requests.cpu':'8'}");
  add_member("a", "web");
  judge.state.put(pod({"run", "1"}));
  const Review larger = create({.name = "run", .cpu = "7", .uid = "second"});

  CHECK(ask(larger).action == Action::look_up);
  CHECK(ask(larger, {.name_is_taken = true}).code == 409);
  CHECK(judge.ledger.reservations().size() == 0);

  // The cache was behind a delete.
  CHECK(ask(larger, {.name_is_taken = false}).code == 200);
  CHECK(judge.ledger.reservations().size() == 1);
}

TEST_CASE_METHOD(Department, "a percentage caps a key under any of its spellings") {
  put_root("'hard':{'requests.cpu':'8'},'perNamespace':{'cpu':'25%'}");
  add_member("a", "web");
  CHECK(create_pod({"large", "3"}) == 403);
  CHECK(create_pod({"small", "2"}) == 200);
}

TEST_CASE_METHOD(Department, "a share whose new keys would lift a sibling's cap is refused") {
  put_root("'hard':{'pods':'9'}");
  put_share(share_text("z", "'hard':{'requests.cpu':'2'}"));
  const auto share_with = [](std::size_t keys) {
    std::string hard = "'pods':'1'";
    for (std::size_t key = 0; key < keys; ++key) hard += fmt::format(",'requests.x.io/r{}':'1'", key);
    return write(Quota::share_resource_name, share_text("a", "'hard':{" + hard + "}"));
  };

  CHECK(ask(share_with(Tree::max_new_keys_per_namespace - 1)).code == 200);
  CHECK_THAT(ask(share_with(Tree::max_new_keys_per_namespace)).denial().value_or(""),
             Catch::Contains("would leave a limit of QuotaShare admin/z unenforced"));
}

TEST_CASE("an edit that would make a namespace's quotas too large to keep is refused") {
  Department ml(Judge::Use::cache);
  const auto quota_text = [](const std::string& name, std::size_t keys) {
    std::string hard = "'pods':'1'";
    for (std::size_t key = 0; key < keys; ++key) hard += fmt::format(",'requests.{:0240}.io/r':'1'", key);
    return fmt::format("{{'metadata':{{'name':'{}','namespace':'a'}},'spec':{{'hard':{{{}}}}}}}", name, hard);
  };
  ml.judge.state.put(object(Quota::resource_name, quota_text("small", 0)));
  auto filler = std::make_shared<Quota>(*as<Quota>(object(Quota::resource_name, quota_text("filler", 200))));
  ml.judge.ledger.count_in_slices(0);
  for (int number = 0; ml.judge.state.allowance().has_room_for(*filler, nullptr); ++number) {
    filler = std::make_shared<Quota>(*filler);
    filler->name = fmt::format("filler-{}", number);
    ml.judge.state.put(filler);
  }

  const Review grow = write(Quota::resource_name, quota_text("small", 400), quota_text("small", 0));
  CHECK_THAT(ml.judge.finish(grow, {}, {}).denial().value_or(""), Catch::Contains("too large for allot to keep"));
}

// A tree whose shares each have a `sharesFrom`, none of which is counted yet.
struct LargeTree : Department {
  explicit LargeTree(int shares) {
    judge.ledger.count_in_slices(0);
    put_root("'hard':{'pods':'1000'}");
    add_member("a", "web");
    for (int number = 0; number < shares; ++number) put_numbered_share(number, 5);
    judge.ledger.count_in_slices(100);
  }
  void put_numbered_share(int number, int pods) {
    put_share(share_text(fmt::format("s{}", number), fmt::format("'sharesFrom':'admin','hard':{{'pods':'{}'}}", pods)));
  }
};

TEST_CASE("the work to build a tree grows in step with its shares") {
  const int small = LargeTree(100).slices_until_counted();
  CHECK(small > 10);
  CHECK(LargeTree(400).slices_until_counted() <= 5 * small);
}

TEST_CASE("the first count ends though a lead never stops editing") {
  const int undisturbed = LargeTree(100).slices_until_counted();
  LargeTree ml(100);
  REQUIRE(ml.judge.ledger.totals().is_counting_first());

  for (int edits = 0; ml.judge.ledger.totals().is_counting_first(); ++edits) {
    REQUIRE(edits <= undisturbed);
    ml.put_numbered_share(0, 10 + edits);
    ml.judge.ledger.count_on();
  }

  CHECK(ml.judge.ledger.totals().is_counting());
}

TEST_CASE("a lowered hard binds at once, and stays though an older draft of the tree comes to bind") {
  LargeTree ml(100);
  ml.slices_until_counted();
  ml.put_numbered_share(0, 6);
  REQUIRE(ml.judge.ledger.totals().is_counting());
  REQUIRE(ml.create_pod({"before"}) == 200);

  ml.put_root("'hard':{'pods':'0'}");

  for (; ml.judge.ledger.totals().is_counting(); ml.judge.ledger.count_on()) REQUIRE(ml.create_pod({"after"}) == 403);
}

TEST_CASE("placing a namespace is booked at what the selectors of the shares cost") {
  constexpr int slice = 100;
  constexpr int shares = 2 * slice;
  const auto slices_with = [](int members) {
    Department ml;
    ml.judge.ledger.count_in_slices(0);
    ml.put_root("'hard':{'pods':'1000'}");
    for (int number = 0; number < members; ++number) ml.add_member(fmt::format("ns{}", number), "web");
    for (int number = 0; number < shares; ++number)
      ml.put_share(fmt::format(
          "{{'metadata':{{'name':'s{}','namespace':'admin'}},'spec':{{{},'hard':{{'pods':'5'}},'namespaceSelector':{{"
          "'matchExpressions':[{{'key':'team','operator':'NotIn','values':['web']}}]}}}}}}",
          number, under_root));
    ml.judge.ledger.count_in_slices(slice);
    return ml.slices_until_counted();
  };

  // Each namespace meets more selectors than a slice has steps, so no slice places two.
  CHECK(slices_with(60) - slices_with(10) >= 50);
}

}  // namespace allot::neighbours_test
