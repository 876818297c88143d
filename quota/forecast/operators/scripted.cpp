#include "quota/forecast/operators/scripted.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "admission/json/parser.h"
#include "admission/policy/kind_script.h"
#include "admission/script/limits.h"
#include "admission/script/script.h"
#include "quota/forecast/operators/operator_plan.h"
#include "quota/forecast/operators/script_result.h"

namespace allot {

// One run of a script, and all that it depended on.
struct ScriptOutcome {
  using Inputs = std::vector<std::shared_ptr<const ScriptInput>>;

  struct Lookup {
    const KindScript::Read* kind;
    std::optional<std::string> name;  // Nothing for all objects of the kind.
    // Weak, since two objects may read each other.
    std::vector<std::weak_ptr<const ScriptInput>> found;
  };

  std::vector<Lookup> lookups;
  std::shared_ptr<const CustomWorkload> custom;
  Revision revision;
  std::optional<Strategy> strategy;
};

namespace forecasting {
namespace {

constexpr std::size_t max_listed_by_script = 256;
constexpr std::size_t max_steps_for_neighbours = 4 * script_limits::steps;

// Null unless the object was kept with all the fields that the reader wants.
std::shared_ptr<const ScriptInput> readable_part(const Object* object, const KindScript::Read& kind) {
  std::shared_ptr<const ScriptInput> input;
  if (const auto* read = as<ReadByScript>(object)) input = read->input;
  if (const auto* workload = as<Workload>(object); workload != nullptr && workload->custom)
    input = workload->custom->input;
  return input && !input->json.empty() && input->has_fields(kind.fields) ? input : nullptr;
}

// A script sees only its own object's namespace, and cluster-scoped objects.
ScriptOutcome::Inputs look_up(const State& state, std::string_view own_ns, const ScriptOutcome::Lookup& lookup) {
  const KindScript::Read& kind = *lookup.kind;
  const std::string_view ns = kind.namespaced ? own_ns : "";
  ScriptOutcome::Inputs found;
  const auto add = [&](const Object* object) {
    if (auto input = readable_part(object, kind)) found.push_back(std::move(input));
  };
  if (lookup.name) {
    add(state.find(kind.resource, ns, *lookup.name));
  } else if (const ObjectStore& all = state.in(kind.resource, ns); all.size() <= max_listed_by_script) {
    for (const ObjectPtr& object : all) add(object.get());
  }
  return found;
}

// Throws BadInput.
ScriptResult run_and_read(const State& state, const Workload& workload, ScriptOutcome& outcome, std::size_t& steps) {
  const ScriptInput& input = *workload.custom->input;
  const KindScript& script = *input.script;
  if (input.json.empty())
    throw BadInput(fmt::format("the fields that it reads are larger than {} KiB", script_limits::object_bytes >> 10));
  const ReadObjects read_objects =
      [&](std::string_view kind, std::optional<std::string_view> name) -> std::optional<std::vector<std::string_view>> {
    const auto read = std::find_if(script.reads.begin(), script.reads.end(),
                                   [&](const KindScript::Read& one) { return one.kind == kind; });
    if (read == script.reads.end()) return std::nullopt;
    ScriptOutcome::Lookup& lookup = outcome.lookups.emplace_back();
    lookup.kind = &*read;
    lookup.name = name;
    std::vector<std::string_view> texts;  // The state keeps them alive.
    for (const auto& found : look_up(state, workload.ns, lookup)) {
      lookup.found.push_back(found);
      texts.emplace_back(found->json);
    }
    return texts;
  };
  const ScriptRun run = run_script(script.text, input.json, read_objects);
  steps = run.steps;
  if (run.failure) throw BadInput(*run.failure);
  JsonParser parser;
  // The key gives the paths in errors a start: sets[0].count.
  return read_script_result(parser.parse(R"({"sets":)" + run.result + "}")["sets"]);
}

std::shared_ptr<const ScriptOutcome> run_anew(const State& state, const Workload& workload) {
  auto outcome = std::make_shared<ScriptOutcome>();
  ScriptResult result;
  std::size_t steps = 0;
  try {
    // The operator makes nothing more for an object that is being deleted.
    const rapidjson::Value no_sets;
    result = workload.deleting ? read_script_result(Field(no_sets)) : run_and_read(state, workload, *outcome, steps);
  } catch (const BadInput& fault) {
    result.custom.failure =
        fmt::format("the script of WorkloadKind {} failed: {}", workload.custom->input->script->owner, fault.what());
  }
  result.custom.kind = workload.custom->kind;
  result.custom.steps = steps;
  outcome->custom = std::make_shared<const CustomWorkload>(std::move(result.custom));
  outcome->revision = result.revision;
  outcome->strategy = std::move(result.strategy);
  return outcome;
}

// A namespace's allowance is charged for a result as large as its input. A much larger one is made anew each time.
bool is_worth_keeping(const ScriptOutcome& outcome, const ScriptInput& input) {
  constexpr std::size_t free_bytes = 4 << 10;
  std::size_t bytes = 0;
  for (const ScriptOutcome::Lookup& lookup : outcome.lookups)
    bytes += sizeof lookup + lookup.found.size() * sizeof lookup.found.front();
  for (const PodGroup* group : all_groups(*outcome.custom)) {
    if (!group->pods) continue;
    const PodTemplate& pods = *group->pods;
    bytes += sizeof *group + sizeof pods + weight_of(pods.spec) + weight_of(pods.labels) + weight_of(pods.annotations) +
             pods.claims.size() * sizeof(Claim);
  }
  return bytes <= free_bytes + input.json.size();
}

std::shared_ptr<const ScriptOutcome> outcome_of(const State& state, const Workload& workload) {
  const ScriptInput& input = *workload.custom->input;
  const std::lock_guard lock(input.mutex);
  const auto finds_the_same = [&](const ScriptOutcome::Lookup& lookup) {
    const ScriptOutcome::Inputs found = look_up(state, workload.ns, lookup);
    return std::equal(found.begin(), found.end(), lookup.found.begin(), lookup.found.end(),
                      [](const auto& is, const auto& was) { return is == was.lock(); });
  };
  const auto& last = input.last_outcome;
  if (last && std::all_of(last->lookups.begin(), last->lookups.end(), finds_the_same)) return last;
  auto outcome = run_anew(state, workload);
  input.last_outcome = is_worth_keeping(*outcome, input) ? outcome : nullptr;
  return outcome;
}

bool has_script(const Workload& workload) { return workload.custom && workload.custom->input; }

bool asks_for_more_than(const PodGroup& after, const PodGroup& before) {
  const auto is_no_larger = [](const Claim& claim, const Claim& was) {
    return claim.name == was.name && claim.storage_class == was.storage_class && claim.storage <= was.storage;
  };
  const std::vector<Claim>& claims = after.pods->claims;
  return after.count > before.count || after.most > before.most || after.size_unknown != before.size_unknown ||
         !std::equal(claims.begin(), claims.end(), before.pods->claims.begin(), before.pods->claims.end(),
                     is_no_larger);
}

}  // namespace

Workload with_script_result(const State& state, Workload workload) {
  if (!has_script(workload)) return workload;
  const std::shared_ptr<const ScriptOutcome> outcome = outcome_of(state, workload);
  workload.custom = outcome->custom;
  workload.revision = outcome->revision;
  workload.replicas = outcome->custom->first_group.count;
  workload.pod_template = outcome->custom->first_group.pods;
  if (outcome->strategy) workload.strategy = *outcome->strategy;
  return workload;
}

// A remembered run is charged too, so that a forecast does not depend on what was forecast before.
bool ScriptAllowance::admits(const State& state, const Workload& workload) {
  if (!has_script(workload)) return true;
  if (spent_ >= max_steps_for_neighbours) return false;
  spent_ += outcome_of(state, workload)->custom->steps;
  return true;
}

bool operator_asks_for_more(const Workload& after, const Workload& before) {
  if (!after.pod_template || !before.pod_template || !before.custom) return true;
  if (after.revision != before.revision || after.strategy != before.strategy) return true;
  const CustomWorkload& is = *after.custom;
  const CustomWorkload& was = *before.custom;
  const auto is_no_more = [](const PodGroup& group, const PodGroup& earlier) {
    return !asks_for_more_than(group, earlier);
  };
  return !is.suspended.empty() || asks_for_more_than(is.first_group, was.first_group) ||
         !std::equal(is.more_groups.begin(), is.more_groups.end(), was.more_groups.begin(), was.more_groups.end(),
                     is_no_more);
}

}  // namespace forecasting
}  // namespace allot
