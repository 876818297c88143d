#include "limits/limit_range.h"

#include <catch2/catch.hpp>

#include "admission/base/text.h"
#include "reviews.h"

namespace allot {
namespace {

ObjectPtr range_of(const std::string& name, const std::string& item) {
  return sample::object("limitranges", "{'metadata':{'name':'" + name + "'},'spec':{'limits':[" + item + "]}}");
}

// A pod with two equal containers.
PodSpec spec_with(const std::string& resources) {
  const std::string container = "{'name':'c','resources':{" + resources + "}}";
  return read_pod_spec(JsonParser().parse(sample::json("{'containers':[" + container + "," + container + "]}")));
}

}  // namespace

TEST_CASE("each bound of a LimitRange holds up to its edge") {
  const auto [item, violation] = GENERATE(table<std::string, std::string>({
      {"'type':'Container','min':{'cpu':'1'},'max':{'cpu':'2'}", ""},
      {"'type':'Container','min':{'cpu':'1001m'}", "minimum cpu usage per Container is 1001m, but request is 1"},
      {"'type':'Container','max':{'cpu':'1999m'}", "maximum cpu usage per Container is 1999m, but limit is 2"},
      {"'type':'Container','max':{'memory':'1Gi'}",
       "maximum memory usage per Container is 1Gi.  No limit is specified"},
      {"'type':'Pod','max':{'cpu':'4'}", ""},
      {"'type':'Pod','max':{'cpu':'3'}", "maximum cpu usage per Pod is 3, but limit is 4"},
      {"'type':'Container','maxLimitRequestRatio':{'cpu':'2'}", ""},
      {"'type':'Container','maxLimitRequestRatio':{'cpu':'1500m'}",
       "cpu max limit to request ratio per Container is 1500m, but provided ratio is 2.000000"},
  }));
  const ObjectPtr range = range_of("r", "{" + item + "}");
  CHECK(join(limit_violations(*as<LimitRange>(range), spec_with("'requests':{'cpu':'1'},'limits':{'cpu':'2'}")),
             "; ") == violation);
}

TEST_CASE("of two defaults a container gets the larger, and a default below its request is named") {
  Judge judge;
  judge.state.put(range_of("small", "{'type':'Container','default':{'cpu':'1'}}"));
  judge.state.put(range_of("large", "{'type':'Container','default':{'cpu':'3'}}"));
  PodSpec spec = spec_with("'requests':{'cpu':'2'}");
  const auto conflicts = apply_limit_defaults(judge.state, "a", spec);
  CHECK(spec.containers[0].resources.limits.find("cpu")->to_string() == "3");
  CHECK(spec.containers[0].resources.requests.find("cpu")->to_string() == "2");
  REQUIRE(conflicts.size() == 2);
  CHECK_THAT(conflicts[0], Catch::Contains("above the default limit of 1 that LimitRange small gives it"));
}

}  // namespace allot
