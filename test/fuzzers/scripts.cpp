// The input has an `object` of a shipped kind, and the `state` that it is applied to.

#include "admission/json/parser.h"
#include "admission/known_kinds.h"
#include "quota/forecast/forecaster.h"
#include "require.h"
#include "server/judge/judge.h"
#include "server/state_source/described.h"

namespace allot {
namespace {

// Null if allot keeps nothing of its kind.
ObjectPtr read_any(const Judge& judge, const Field& object) {
  const std::string_view group = group_of_version(object["apiVersion"].text());
  const std::string_view kind = object["kind"].text();
  ReadOptions options{.now = fuzz_time, .ns = "default", .stored = true};
  if (const Kind* known = find_kind(group, kind)) return read_object(known->resource, object, options);
  Object metadata = read_bare_object("", object, options);
  options.described_by = place_described({}, judge, group, kind, metadata);
  return options.described_by != nullptr ? read_rest(std::move(metadata), object, options) : nullptr;
}

}  // namespace

void fuzz(std::string_view input) {
  static const JudgeSettings settings = with_shipped_kinds();
  static JsonParser parser = parser_for_stored();
  const Field document = parser.parse(input);
  Judge judge(settings);
  for (const Field item : document["state"].items())
    if (const ObjectPtr stored = read_any(judge, item)) judge.state.put(stored);
  const ObjectPtr object = read_any(judge, document["object"]);
  const auto* workload = as<Workload>(object);
  if (workload == nullptr || !workload->custom) return;

  try {
    Forecaster forecaster(judge.facts);
    Forecast forecast = forecaster.forecast(*workload);
    require(forecast.plan || forecast.has(Rule::not_judged), "an object is forecast, or named as not judged");
    require(forecast.plan || !forecast.has_error(), "a script's failure is no error of the object");
    require(forecast.fit >= 0 && forecast.fit <= forecast.replicas, "no more pods fit than are wanted");
    require(forecast.fit == forecast.replicas || !forecast.findings.empty(), "pods that do not fit are told of");
    const Forecast again = forecaster.forecast(*as<Workload>(read_any(judge, document["object"])));
    require(again.replicas == forecast.replicas && again.steady == forecast.steady, "each run gives the same answer");
    forecaster.assume(judge.state, *workload, forecast);
    forecaster.reassess(forecast);
  } catch (const BadInput&) {
    require(false, "an object that was read can be forecast");
  }
}

}  // namespace allot
