#include "server/commands/check/asked_injection.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/policy/injector.h"
#include "quota/forecast/model/injection.h"
#include "server/state_source/shipped.h"

namespace allot {
namespace {

// A label or an annotation that asks a webhook for containers. allot ships no Injector for these.
struct InjectionSwitch {
  std::string_view tool;
  std::string_view key_start;
};

constexpr auto injection_switches = std::to_array<InjectionSwitch>({
    {"Consul", "consul.hashicorp.com/connect-inject"},
    {"Dapr", "dapr.io/enabled"},
    {"Cloud Storage FUSE", "gke-gcsfuse/volumes"},
    {"Jaeger", "sidecar.jaegertracing.io/inject"},
    {"Kuma", "kuma.io/sidecar-injection"},
    {"OpenTelemetry", "instrumentation.opentelemetry.io/inject-"},
    {"OpenTelemetry", "sidecar.opentelemetry.io/inject"},
});

// Nothing if no entry has the switch.
std::optional<bool> is_switched_on(const InjectionSwitch& wanted, const Labels& labels, const Labels& annotations) {
  std::optional<bool> is_on;
  for (const Labels* entries : {&labels, &annotations})
    for (const auto& [key, value] : *entries)
      if (key.starts_with(wanted.key_start))
        is_on = is_on.value_or(false) || (lower_case(value) != "false" && value != "disabled");
  return is_on;
}

std::vector<std::string> containers_added(const State& state, const std::string& ns, const PodTemplate& pod) {
  PodSpec spec = pod.spec;
  return forecasting::inject_declared(state, ns, pod, spec).containers;
}

}  // namespace

std::optional<WhyNotJudged> find_unmodelled_injection(const State& state, const std::string& ns, const PodTemplate& pod,
                                                      std::vector<std::string> modelled) {
  for (std::string& name : containers_added(state, ns, pod)) modelled.push_back(std::move(name));
  const ObjectPtr stored_namespace = state.share(Namespace::resource_name, "", ns);
  for (const ObjectPtr& injector : shipped_injectors()) {
    State with_injector;
    with_injector.put(injector);
    if (stored_namespace) with_injector.put(stored_namespace);
    const std::vector<std::string> asked = containers_added(with_injector, ns, pod);
    const std::size_t found = std::erase_if(
        modelled, [&](const std::string& name) { return std::find(asked.begin(), asked.end(), name) != asked.end(); });
    // A stored Injector of that name says how this cluster differs.
    if (!asked.empty() && found == 0 && state.find(Injector::resource_name, "", injector->name) == nullptr)
      return WhyNotJudged{fmt::format("its pods ask for the containers of {}, which are not counted", injector->name),
                          fmt::format("Pass --injector {}.", injector->name)};
  }
  if (!modelled.empty()) return std::nullopt;
  const auto* own_namespace = as<Namespace>(stored_namespace);
  for (const InjectionSwitch& one : injection_switches) {
    std::optional<bool> is_on = is_switched_on(one, pod.labels, pod.annotations);
    if (!is_on && own_namespace != nullptr)
      is_on = is_switched_on(one, own_namespace->labels, own_namespace->annotations);
    if (is_on.value_or(false))
      return WhyNotJudged{fmt::format("its pods ask for the containers of {}, which are not counted", one.tool),
                          "Describe them with an Injector."};
  }
  return std::nullopt;
}

}  // namespace allot
