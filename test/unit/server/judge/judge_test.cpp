#include <catch2/catch.hpp>

#include "reviews.h"

namespace allot::judge_test {

using Catch::Contains;

std::string repeated(int count, std::string_view item) {
  std::string all;
  for (int number = 0; number < count; ++number)
    all += (number == 0 ? "" : ",") + fmt::format(fmt::runtime(item), number);
  return all;
}

std::string workload_text(const std::string& more_spec, const std::string& containers = "{'name':'c'}") {
  return "{'metadata':{'name':'w','namespace':'a'},'spec':{" + more_spec +
         "'selector':{'matchLabels':{'a':'b'}},'template':{'metadata':{'labels':{'a':'b'}},'spec':{'containers':[" +
         containers + "]}}}}";
}

ObjectPtr limit_range(int keys) {
  return sample::object("limitranges",
                        "{'metadata':{'name':'l','namespace':'a'},'spec':{'limits':[{'type':'Container','max':{" +
                            repeated(keys, "'x.io/r{}':'1'") + "}}]}}");
}

TEST_CASE("advice warns of what it cannot read, and denies nothing for it") {
  const auto [resource, spec] = GENERATE(table<std::string, std::string>({
      {"statefulsets.apps", "'updateStrategy':{'type':'Sideways'},"},
      {"daemonsets.apps", "'updateStrategy':{'type':'Sideways'},"},
      {"deployments.apps", "'strategy':{'type':'Sideways'},"},
      {"deployments.apps", "'replicas':{'least':1},"},
  }));
  INFO(resource << " with " << spec);
  Judge judge;
  judge.state.put(sample::quota("'pods':'10'"));

  const Verdict verdict = judge.judge(sample::write(resource, workload_text(spec)), {});

  CHECK(verdict.allowed());
  REQUIRE(verdict.told().size() == 1);
  CHECK_THAT(verdict.told()[0], Contains("cannot read") || Contains("not one that allot knows"));
}

TEST_CASE("a workload that advice cannot read still counts as one object") {
  Judge judge;
  judge.state.put(sample::quota("'count/statefulsets.apps':'0'"));

  const Review review = sample::write("statefulsets.apps", workload_text("'updateStrategy':{'type':'Sideways'},"));

  CHECK(judge.judge(review, {}).code == 403);
}

TEST_CASE("a resize that comes as a plain update is judged and reserved") {
  Judge judge;
  judge.state.put(sample::quota("'requests.cpu':'4'"));
  const sample::PodShape stored{.name = "p", .version = 1};
  judge.state.put(sample::pod(stored));
  const auto update = [&](const std::string& cpu) {
    sample::PodShape resized = stored;
    resized.cpu = cpu;
    return judge.judge(sample::write("pods", sample::pod_text(resized), sample::pod_text(stored)),
                       {.role = Role::leader});
  };

  CHECK(update("5").code == 403);
  CHECK(update("4").allowed());
  CHECK(judge.judge(sample::create({.name = "other"}), {.role = Role::leader}).code == 429);
}

TEST_CASE("only a review that is quick to advise on is judged whole under the lock") {
  Judge judge({}, Judge::Use::cache);
  const Review plain = sample::create({.name = "p"});
  const Review wide = sample::write("pods", "{'metadata':{'name':'p','namespace':'a'},'spec':{'containers':[" +
                                                repeated(200, "{{'name':'c{}'}}") + "]}}");

  CHECK_FALSE(judge.needs_excerpt(plain, 4 << 10));
  CHECK(judge.needs_excerpt(plain, 1 << 20));
  CHECK(judge.needs_excerpt(sample::write("deployments.apps", workload_text("")), 1 << 10));
  CHECK_FALSE(judge.needs_excerpt(wide, 4 << 10));

  judge.state.put(limit_range(20));
  CHECK_FALSE(judge.needs_excerpt(plain, 4 << 10));
  CHECK(judge.needs_excerpt(wide, 4 << 10));

  judge.state.put(limit_range(3000));
  CHECK(judge.needs_excerpt(plain, 4 << 10));
  CHECK_FALSE(judge.needs_excerpt(sample::create({.name = "p", .ns = "b"}), 4 << 10));
}

TEST_CASE("an excerpt keeps what it was made from, while room is checked against the present") {
  Judge judge({}, Judge::Use::cache);
  judge.state.put(sample::quota("'pods':'3'"));
  const Review deployment = sample::write("deployments.apps", workload_text("'replicas':2,"));
  const Review pod = sample::create({.name = "late"});
  const auto early = judge.excerpt_for(deployment);
  const auto for_pod = judge.excerpt_for(pod);

  for (const char* name : {"x", "y", "z"}) judge.state.put(sample::pod({.name = name}));

  CHECK(early->judge(deployment).told().empty());
  CHECK_FALSE(judge.excerpt_for(deployment)->judge(deployment).told().empty());
  CHECK(judge.finish(pod, {}, for_pod->judge(pod)).code == 403);
}

TEST_CASE("a 429 asks a person to retry, and never a controller") {
  Judge judge;
  judge.state.put(sample::quota("'pods':'1'"));
  REQUIRE(judge.judge(sample::create({.name = "first"}), {.role = Role::leader}).allowed());
  const auto retries = [&](const Review& review) {
    const Verdict verdict = judge.judge(review, {.role = Role::leader});
    REQUIRE(verdict.code == 429);
    return verdict.client_retries;
  };
  Review unowned = sample::create({.name = "p"});

  CHECK(retries(unowned));
  CHECK_FALSE(retries(sample::create({.name = "p", .owner = "job"})));
  unowned.user = "system:serviceaccount:kube-system:statefulset-controller";
  CHECK_FALSE(retries(unowned));
}

}  // namespace allot::judge_test
