#include "team.h"

namespace allot::labels_and_units_test {

using namespace sample;

TeamPod of_user(const std::string& user, const std::string& name, const std::string& cpu, const std::string& ns = "a") {
  return {name, "'cpu':'" + cpu + "'", ns, user.empty() ? "" : "'user':'" + user + "'"};
}

TEST_CASE_METHOD(Team, "each value of a pod's label has its own cap") {
  store(of_user("ann", "one", "3", "b"));
  set_quota("'hard':{'cpu':40},'perLabel':[{'pod':'user','hard':{'cpu':'10%'},'overrides':{'bo':{'cpu':8}}}]");
  CHECK(create(of_user("ann", "two", "2")).denial() ==
        "exceeded quota: team, requested: cpu=2, used: cpu=3, limited: cpu=4 (a ClusterQuota, and its limit for "
        "user=ann)");
  CHECK(probe(of_user("ann", "two", "1")) == 200);
  CHECK(probe(of_user("bo", "two", "8")) == 200);
  CHECK(probe(of_user("cy", "two", "5")) == 403);
  CHECK(create(of_user("", "two", "1")).denial() ==
        "failed quota: team: the pod must have the label user, since cpu is capped for each of its values");
  CHECK(probe(of_user("", "free", "0")) == 200);

  SECTION("a relabelled pod grows where it arrives, and holds both values until it is stored") {
    store(of_user("cy", "other", "2"));
    const auto relabel = [&](const std::string& user) {
      return ask(write("pods", of_user(user, "other", "2").text(), of_user("cy", "other", "2").text())).code;
    };
    CHECK(relabel("ann") == 403);
    CHECK(relabel("") == 403);
    CHECK(relabel("di") == 200);
    hand_reservations_over();
    CHECK(probe(of_user("di", "next", "3")) == 429);
    CHECK(probe(of_user("cy", "next", "3")) == 403);
  }
  SECTION("labels past the bound are refused, and never taken as absent") {
    TeamPod heavy = of_user("ann", "heavy", "1");
    for (int number = 0; number < 100; ++number) heavy.labels += fmt::format(",'label-{}':'{:x<60}'", number, "");
    CHECK(create(heavy).denial() ==
          "failed quota: team: metadata.labels: are past the 4 KiB that allot reads, and this quota needs them");
  }
  SECTION("with Together, all that lacks the label is one more value") {
    set_quota("'perLabel':[{'pod':'user','hard':{'cpu':4},'unlabelled':'Together'}]");
    store(of_user("", "bare", "3"));
    CHECK(probe(of_user("", "two", "1")) == 200);
    CHECK(probe(of_user("", "two", "2")) == 403);
  }
  SECTION("a value that uses nothing is forgotten") {
    state.erase("pods", "b", "one");
    int values = 0;
    judge.ledger.totals().find({"", "team"})->root().caps.at(0).taken.for_each([&](auto&, auto&) { ++values; });
    CHECK(values == 0);
  }
}

TEST_CASE_METHOD(Team, "a podSelector charges only the pods that it picks, from when they get the label") {
  set_quota("'hard':{'cpu':2},'podSelector':{'matchLabels':{'user':'ann'}}");
  store(of_user("ann", "one", "2"));
  store(of_user("bo", "two", "9"));
  CHECK(probe(of_user("bo", "three", "9")) == 200);
  CHECK(probe(of_user("ann", "three", "1")) == 403);
  CHECK(ask(write("pods", of_user("ann", "two", "9").text(), of_user("bo", "two", "9").text())).code == 403);
}

TEST_CASE_METHOD(Team, "the label of a namespace that a cap reads is guarded") {
  set_quota("'perLabel':[{'namespace':'project','hard':{'pods':1}}]");
  const Review review = write("namespaces", namespace_text("a", "'team':'x','project':'q'"),
                              namespace_text("a", "'team':'x','project':'p'"));
  CHECK(ask(review, "tenant", {.rights = {false}}).denial() ==
        "this changes the label project, by which ClusterQuota team caps usage, which needs the right to update "
        "clusterquotas.allot.dev, and user \"tenant\" does not have it");
}

TEST_CASE_METHOD(Team, "count/namespaces holds for creates and relabellings, also while they are in flight") {
  set_quota("'hard':{'count/namespaces':4}");
  const auto make = [&](const std::string& name) {
    return ask(write("namespaces", namespace_text(name, "'team':'x'")));
  };
  CHECK(make("c").allowed());
  CHECK(ask(write("namespaces", namespace_text("d", "'team':'x'"), namespace_text("d", ""))).allowed());
  hand_reservations_over();
  CHECK(make("e").code == 429);
  judge.ledger.drop_reservations();
  for (const std::string ns : {"c", "d"}) state.put(team_namespace(ns));
  CHECK_THAT(*make("e").denial(), Catch::StartsWith("exceeded quota: team, requested: count/namespaces=1, used: "
                                                    "count/namespaces=4, limited: count/namespaces=4"));
  CHECK(ask(write("namespaces", namespace_text("d", "'team':'x','more':'1'"), namespace_text("d", "'team':'x'")))
            .allowed());
  state.erase_namespace("d");
  CHECK(make("e").allowed());
}

TEST_CASE_METHOD(Team, "a unit is a weighted sum, rounded up once, and an unpinned pod pays for the dearest pool") {
  const std::string disjoint = "'t4':{'nodeSelector':{'matchLabels':{'gpu':'t4'}}}";
  const std::string overlapping = "'t4':{'nodeSelector':{'matchLabels':{'zone':'a'}}}";
  const auto [rule, pool, requests, placement, credits] =
      GENERATE_COPY(table<std::string, std::string, std::string, std::string, std::string>({
          {"weights add up", disjoint, "'cpu':'1','memory':'6Gi'", "", "3"},
          {"two thirds of a thousandth are one", disjoint, "'memory':'1Mi','ephemeral-storage':'1Mi'", "", "1m"},
          {"a pinned pod pays for its pool", disjoint, "'x.io/gpu':'2'", "'nodeSelector':{'gpu':'t4'},", "4"},
          {"any other for the dearest", disjoint, "'cpu':'1','x.io/gpu':'2'", "", "15"},
          {"or for all, if a node may be in two", overlapping, "'x.io/gpu':'2'", "", "18"},
      }));
  INFO(rule);
  set_quota(
      "'hard':{'unit.allot.dev/credits':100},'pools':{'h100':{'nodeSelector':{'matchLabels':{'gpu':'h100'}}}," + pool +
      "},'units':{'credits':[{'key':'cpu','weight':1},{'key':'memory','per':'3Gi','weight':1},"
      "{'key':'ephemeral-storage','per':'3Gi','weight':1},{'key':'h100.pool.allot.dev/requests.x.io/gpu','weight':7},"
      "{'key':'t4.pool.allot.dev/requests.x.io/gpu','weight':2}]}");
  store({.name = "p", .requests = requests, .more_spec = placement});
  CHECK(judge.ledger.totals().find({"", "team"})->used(0).stored.to_string() == credits);
}

TEST_CASE_METHOD(Team, "a bad field of a quota is refused with its path") {
  const auto [spec, fault] = GENERATE(table<std::string, std::string>({
      {"'hard':{'cpu':1},'reserve':{'amounts':{'memory':1}}",
       "spec.reserve.amounts.memory: is a part of hard, which lacks"},
      {"'hard':{'cpu':1},'reserve':{'amounts':{'cpu':2}}", "spec.reserve.amounts.cpu: is more than hard"},
      {"'perLabel':[{'hard':{'cpu':1}}]", "spec.perLabel[0]: needs one of pod and namespace"},
      {"'perLabel':[{'pod':'a b','hard':{'cpu':1}}]", "spec.perLabel[0].pod: \"a b\" is not the name of a label"},
      {"'perLabel':[{'pod':'u','hard':{'cpu':1},'unlabelled':'Allow'}]",
       "spec.perLabel[0].unlabelled: \"Allow\" is not"},
      {"'perLabel':[{'pod':'u','hard':{'cpu':'5%'}}]", "spec.perLabel[0].hard.cpu: is a percentage of hard"},
      {"'perLabel':[{'pod':'u','hard':{'services':1}}]",
       "spec.perLabel[0].hard.services: has no effect: a cap by a label"},
      {"'perLabel':[{},{},{},{},{}]", "spec.perLabel: has more than 4 entries"},
      {"'podSelector':{},'hard':{'services':1}", "spec.hard.services: has no effect: a quota with a podSelector"},
      {"'scopes':['BestEffort'],'hard':{'services':1}",
       "spec.hard.services: has no effect: the quota's scopes hold only"},
      {"'hard':{'unit.allot.dev/x':1}", "spec.hard.unit.allot.dev/x: ClusterQuota team has no unit x (it has none)"},
      {"'units':{'x':[{'key':'unit.allot.dev/x','weight':1}]}", "spec.units.x[0].key: is a unit"},
      {"'units':{'x':[{'key':'cpu','weight':-1}]}",
       "spec.units.x[0].weight: \"-1\" must be greater than or equal to 0"},
      {"'units':{'x':[{'key':'cpu','weight':1,'per':0}]}", "spec.units.x[0].per: must be greater than 0"},
      {"'units':{'x':[{'key':'cpus','weight':1}]}", "spec.units.x[0].key: has no effect"},
      {"'hours':{'hard':{'services':1}}", "spec.hours.hard.services: has no effect: hours are kept only for pods"},
      {"'hard':{'x.io/gpu':1}",
       "spec.hard.x.io/gpu: has no effect: nothing is measured under that name. Did you mean requests.x.io/gpu?"},
      {"'hard':{'secrets':1}",
       "spec.hard.secrets: cannot be enforced, since allot may not read secrets. Add secrets to"},
  }));
  judge.settings.quota.counted = {{"configmaps"}};
  CHECK_THAT(write_quota(spec).denial().value_or("allowed"), Catch::Contains(fault));
}

}  // namespace allot::labels_and_units_test
