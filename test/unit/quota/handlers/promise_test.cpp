// Ways round a limit, and limits that would not bind.

#include "team.h"

namespace allot::promise_test {

using namespace sample;

const std::string gpu_pool =
    "'pools':{'h100':{'nodeSelector':{'matchLabels':{'gpu':'h100'}}}},'hard':{'h100.pool.allot.dev/cpu':2}";

std::string first_warning(const Verdict& verdict) { return verdict.told().empty() ? "" : verdict.told().front(); }

TEST_CASE_METHOD(Team, "under a ClusterQuota a limit of 0, or none, does not escape a key on limits") {
  const auto [hard, limits, more_spec, denial] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"limits.cpu", "'cpu':'1'", "", ""},
      {"limits.cpu", "'cpu':'0'", "", "must specify limits.cpu for: c (above 0, which means no limit)"},
      {"limits.cpu", "", "'resources':{'requests':{'cpu':'0'}},", "must specify limits.cpu for: c"},
      {"limits.cpu", "", "'resources':{'limits':{'cpu':'1'}},", ""},
      {"limits.ephemeral-storage", "", "", "must specify limits.ephemeral-storage for: c"},
  }));
  const TeamPod pod{.name = "p", .requests = "'cpu':'0'", .more_spec = more_spec, .limits = limits};
  state.put(quota("'" + hard + "':'1Gi'"));
  CHECK(probe(pod) == 200);
  set_quota("'hard':{'" + hard + "':'1Gi'}");
  CHECK(create(pod).denial().value_or("") == (denial.empty() ? "" : "failed quota: team: " + denial));
}

TEST_CASE_METHOD(Team, "what Kubernetes puts into every namespace is refused only to others") {
  set_quota("'hard':{'configmaps':0,'count/serviceaccounts':0}");
  const std::string controllers = "system:serviceaccount:kube-system:";
  const Review bundle = write("configmaps", "{'metadata':{'name':'kube-root-ca.crt','namespace':'a'}}");
  const Review account = write("serviceaccounts", "{'metadata':{'name':'default','namespace':'a'}}");
  CHECK(ask(bundle, controllers + "root-ca-cert-publisher").allowed());
  CHECK(ask(account, controllers + "service-account-controller").allowed());
  CHECK(ask(bundle).code == 403);
  CHECK(ask(account).code == 403);
}

TEST_CASE_METHOD(Team, "a stored key that cannot bind can be edited round") {
  CHECK(write_quota("'hard':{'x.io/gpu':2,'cpu':1}", "'hard':{'x.io/gpu':1}").allowed());
  CHECK(!write_quota("'hard':{'x.io/gpu':1,'y.io/gpu':1}", "'hard':{'x.io/gpu':1}").allowed());
}

TEST_CASE_METHOD(Team, "one key has one meaning in hard, in a percentage and in a raise") {
  set_quota(
      "'hard':{'requests.x.io/gpu':4,'secrets':1},'perNamespace':{'x.io/gpu':'25%'},"
      "'raises':[{'by':{'count/secrets':1,'x.io/gpu':4},'until':'2030-01-01T00:00:00Z'}]");
  CHECK(probe({"p", "'x.io/gpu':'2'"}) == 200);
  CHECK(probe({"p", "'x.io/gpu':'3'"}) == 403);
  CHECK(judge.ledger.totals().find({"", "team"})->root().lines.at(1).hard == Quantity(2));
}

TEST_CASE_METHOD(Team, "a quota in audit mode delays nothing while its kind is being listed") {
  state.set_coverage("secrets", {Coverage::Level::syncing});
  set_quota("'hard':{'secrets':1},'mode':'audit'");
  CHECK(ask(write("secrets", "{'metadata':{'name':'s','namespace':'a'}}")).allowed());
}

TEST_CASE_METHOD(Team, "a pool's selector that misses real Nodes only by letter case is refused") {
  state.put(object("nodes", namespace_text("n1", "'gpu':'H100'")));
  CHECK(write_quota(gpu_pool).denial() ==
        "team: spec.pools.h100.nodeSelector: no Node has gpu=h100, but Node n1 has gpu=H100. Labels are matched by "
        "letter "
        "case, so write it as the Node does.");
  state.put(object("nodes", namespace_text("n2", "'gpu':'h100'")));
  CHECK(write_quota(gpu_pool).allowed());
}

TEST_CASE_METHOD(Team, "a pod is charged to the same pools when it is admitted and when it is shed") {
  set_quota(gpu_pool);
  std::string values = "'t4'";
  for (int number = 0; number < 200; ++number) values += fmt::format(",'{:x<60}'", number);
  const std::string heavy_affinity =
      "'affinity':{'nodeAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':{'nodeSelectorTerms':[{"
      "'matchExpressions':[{'key':'gpu','operator':'In','values':[" +
      values + "]}]}]}}},";
  CHECK_THAT(*create({.name = "p", .requests = "'cpu':'3'", .more_spec = heavy_affinity}).denial(),
             Catch::Contains("are past the 6 KiB that allot reads of them"));

  const TeamPod pinned{
      .name = "p", .requests = "'cpu':'3'", .more_spec = heavy_affinity + "'nodeSelector':{'gpu':'t4'},"};
  CHECK(probe(pinned) == 200);
  state.put(object("pods", pinned.text())->shed());
  CHECK(judge.ledger.totals().find({"", "team"})->used(0).stored.is_zero());
}

TEST_CASE_METHOD(Team, "a binding with no uid cannot reach a later pod of that name") {
  set_quota(gpu_pool);
  for (const std::string model : {"h100", "t4"})
    state.put(object("nodes", namespace_text(model, "'gpu':'" + model + "'")));
  const Review binding =
      write("pods", "{'metadata':{'name':'p','namespace':'a'},'target':{'name':'h100'}}", "null", "binding");
  const TeamPod later{.name = "p", .requests = "'cpu':'8'", .more_spec = "'nodeSelector':{'gpu':'t4'},"};

  SECTION("it is refused for a pod that is bound") {
    store({.name = "p", .more_spec = "'nodeName':'t4',"});
    CHECK(ask(binding).code == 409);
  }
  SECTION("once it is allowed, a larger pod of that name waits") {
    store({"p"});
    REQUIRE(ask(binding).allowed());
    state.erase("pods", "a", "p");
    hand_reservations_over();
    CHECK(create(later).code == 429);
    CHECK(create({"p"}).allowed());
  }
}

TEST_CASE_METHOD(Team, "a larger create under a name that exists holds no room") {
  set_quota("'hard':{'cpu':8}");
  store({"run"});
  TeamPod again{"run", "'cpu':'7'"};
  std::string text = again.text();
  text.replace(text.find("'uid':'run'"), 11, "'uid':'new'");
  const auto answer = [&](std::optional<bool> is_taken) {
    return ask(write("pods", text), "tenant", {.role = Role::leader, .name_is_taken = is_taken});
  };
  CHECK(answer(std::nullopt).action == Verdict::Action::look_up);
  CHECK(answer(true).code == 409);
  CHECK(judge.ledger.reservations().size() == 0);
  CHECK(answer(false).allowed());
  CHECK(judge.ledger.reservations().size() == 1);
}

TEST_CASE_METHOD(Team, "a write that would leave a cap unbound is refused") {
  set_quota("'hard':{'pods':9},'sharesFrom':'leads'");
  const auto write_share = [&](const std::string& text) { return ask(write(Quota::share_resource_name, text)); };

  SECTION("a sibling takes all the keys that the namespace may bring") {
    put_share(share_text("leads", "z", "team", "", "'hard':{'requests.x.io/gpu':2}"));
    std::string keys = "'pods':1";
    for (int number = 0; number < 16; ++number) keys += fmt::format(",'requests.x.io/r{}':1", number);
    CHECK_THAT(*write_share(share_text("leads", "a", "team", "'no':'one'", "'hard':{" + keys + "}")).denial(),
               Catch::Contains("this would leave a limit of QuotaShare leads/z unenforced"));
  }
  SECTION("a share is too deep") {
    std::string parent = "team";
    for (std::size_t depth = 1; depth <= Tree::max_depth; ++depth) {
      put_share(share_text("leads", fmt::format("d{}", depth), parent, "", "'sharesFrom':'leads'"));
      parent = fmt::format("leads/d{}", depth);
    }
    CHECK_THAT(*write_share(share_text("leads", "deep", parent, "", "'hard':{'pods':1}")).denial(),
               Catch::Contains("this share would bind no one: it is over 8 shares deep"));
  }
  SECTION("an administrator is told of the shares that an edit cuts off, and of the floors that it leaves short") {
    put_share(share_text("leads", "vision", "team", "", "'floor':{'pods':9}"));
    const std::string before = "'hard':{'pods':9},'sharesFrom':'leads'";
    CHECK(first_warning(write_quota("'hard':{'pods':9}", before)) ==
          "team: this cuts off QuotaShare leads/vision, whose floors and limits then bind no one");
    const Verdict lowered = write_quota("'hard':{'pods':8},'sharesFrom':'leads'", before);
    CHECK(lowered.allowed());
    CHECK_THAT(first_warning(lowered), Catch::Contains("this leaves the floor of QuotaShare leads/vision short"));
  }
}

TEST_CASE("a policy that the cache could not keep whole is refused") {
  Judge judge({}, Judge::Use::cache);
  const auto large = [](int number) {
    return fmt::format(
        "{{'metadata':{{'name':'r{}','namespace':'a'}},'spec':{{'limits':[{{'type':'Pod','max':{{'x.io/"
        "{:x<900000}':1}}}}]}}}}",
        number, "");
  };
  int stored = 0;
  for (; stored < 10 && judge.judge(write("limitranges", large(stored)), {}).allowed(); ++stored)
    judge.state.put(object("limitranges", large(stored)));
  CHECK(stored == 4);
  CHECK(judge.state.allowance().shed_count() == 0);
}

TEST_CASE_METHOD(Team, "a lowered hard binds at once, and a first count waits for no later edit") {
  set_quota("'hard':{'pods':9},'sharesFrom':'leads'");
  judge.ledger.count_in_slices(1);
  const auto edit_share = [&](int pods) {
    put_share(share_text("leads", "s", "team", "", fmt::format("'hard':{{'pods':{}}}", pods)));
  };
  edit_share(9);
  set_quota("'hard':{'pods':0},'sharesFrom':'leads'");
  for (int slice = 0; judge.ledger.totals().is_counting(); ++slice) {
    REQUIRE(probe({"p"}) == 403);
    judge.ledger.count_on();
  }

  judge.ledger.count_in_slices(0);
  state.put(
      object(Quota::cluster_resource_name, cluster_quota_text("'hard':{'pods':9},'sharesFrom':'others'", "next")));
  judge.ledger.count_in_slices(1);
  for (int edits = 0; judge.ledger.totals().is_counting_first(); ++edits) {
    REQUIRE(edits < 100);
    put_share(share_text("others", "s", "next", "", fmt::format("'hard':{{'pods':{}}}", edits)));
    judge.ledger.count_on();
  }
  CHECK(judge.ledger.totals().is_counting());
}

TEST_CASE("building a tree takes steps in proportion to its shares") {
  const auto steps_for = [](int shares) {
    Team team;
    team.judge.ledger.count_in_slices(0);
    team.set_quota("'hard':{'pods':9},'sharesFrom':'leads'");
    for (int number = 0; number < shares; ++number)
      team.put_share(share_text("leads", fmt::format("s{}", number), "team", "'no':'one'", "'sharesFrom':'leads'"));
    team.judge.ledger.count_in_slices(100);
    int slices = 0;
    for (; team.judge.ledger.totals().is_counting(); ++slices) team.judge.ledger.count_on();
    return slices;
  };
  CHECK(steps_for(400) <= 5 * steps_for(100));
}

TEST_CASE_METHOD(Team, "moving a namespace warns of what it does") {
  set_quota("'hard':{'cpu':1}");
  state.put(team_namespace("c", ""));
  store({.name = "api-0", .requests = "'cpu':'2'", .ns = "c"});
  state.put(object("deployments.apps",
                   "{'metadata':{'name':'api','namespace':'c'},'spec':{'template':{'spec':{'containers':[{'name':'c',"
                   "'resources':{'requests':{'cpu':'2'}}}]}}}}"));
  const auto move = [&](const std::string& ns, const std::string& before, const std::string& after) {
    return ask(write("namespaces", namespace_text(ns, after), namespace_text(ns, before))).told();
  };
  const std::vector<std::string> joined = move("c", "", "'team':'x'");
  REQUIRE(joined.size() == 2);
  CHECK(joined[0] ==
        "c: this takes ClusterQuota team past its limit (cpu: 2 of 1). Nothing is evicted, and growth is refused");
  CHECK_THAT(joined[1], Catch::StartsWith("c/api: the pods of this Deployment could no longer be recreated"));
  CHECK(move("a", "'team':'x'", "'team':'typo'") ==
        std::vector<std::string>{
            "a: this takes the namespace out of ClusterQuota team, and leaves it under no quota at all"});
  CHECK(move("a", "'team':'x'", "'team':'x','more':'1'").empty());
}

}  // namespace allot::promise_test
