#include <catch2/catch.hpp>
#include <map>

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/response.h"
#include "recordings.h"
#include "server/judge/judge.h"
#include "server/manifests/kind_names.h"
#include "server/manifests/objects.h"

namespace allot {
namespace {

// Later than every timestamp of the recordings, but for those that are meant to lie ahead.
const WallTime now = *parse_timestamp("2027-01-01T00:00:00Z");

// These reviews break two rules, and Kubernetes names them in no fixed order. So their recordings have no message.
// A denial must name one of the two.
const std::map<std::string_view, std::string> unordered_denials{
    {"quota-compute/several-quotas-both-exceeded", "exceeded quota: (a, requested: cpu=600m|b, requested: pods=1)"},
    {"limitrange/violations-of-two-resources",
     "maximum (cpu usage per Container is 2, but limit is 3|memory usage per Container is 1Gi, but limit is 2Gi)"},
    {"limitrange/violations-of-two-ranges", "maximum cpu usage per Container is (4|1), but limit is 5"},
    {"random/seed1-012-range", "exceeded quota: (q0, requested: memory=940Mi|q1, requested: limits.memory=1320Mi)"},
    {"random/seed1-013-pod", "exceeded quota: (q0, requested: cpu=1074m|q1, requested: pods=1)"},
    {"random/seed1-060-pod", "exceeded quota: (q0, requested: cpu=628m|q1, requested: memory=3048Mi)"},
    {"random/seed1-069-pod", "failed quota: q[01]: must specify .*limits.memory for: c1"},
};

ObjectPtr stored(const Field& object) {
  const Manifest manifest{.object = object, .api_version = object["apiVersion"].text(), .kind = object["kind"].text()};
  const auto read = read_manifest_object(manifest, "", now);
  if (read->resource.empty()) CustomKinds().place(manifest.group(), manifest.kind, *read);
  return read;
}

}  // namespace

TEST_CASE("reviews get the verdicts that Kubernetes gave") {
  const std::string name =
      GENERATE("quota-compute", "quota-limited", "quota-objects", "quota-scopes", "quota-storage", "limitrange",
               "quantities", "random", "volumes", "volumes-legacy", "priority-levels");
  for_each_case(name, [](const Field& recorded) {
    if (!recorded["review"]) return;
    INFO(recorded["name"].text());
    Judge judge({.deny_bindings = true});
    if (recorded["config"]) judge.settings.quota.limited = read_quota_configuration(recorded["config"]);
    for (const Field object : recorded["state"].items()) judge.state.put(stored(object));

    JsonParser parser;
    const Review review = read_review(parser, to_json(recorded["review"]), now);
    std::string text;
    write_response(review.uid, judge.judge(review, {}), text);
    INFO(text);
    const Field response = parser.parse(text)["response"];
    const Field expected = recorded["expect"];
    CHECK(response["uid"].text() == recorded["review"]["request"]["uid"].text());
    CHECK(response["allowed"].boolean() == expected["allowed"].boolean());
    CHECK(response["status"]["code"].integer().value_or(0) == expected["code"].integer().value_or(0));
    if (expected["allowed"].boolean().value()) return;
    const std::string message = response["status"]["message"].string();
    if (expected["message"].text().empty())
      CHECK_THAT(message, Catch::Matches(".*" + unordered_denials.at(recorded["name"].text()) + ".*"));
    else
      CHECK_THAT(message, Catch::Contains(expected["message"].string()));
  });
}

}  // namespace allot
