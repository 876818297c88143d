#include "admission/objects/placement.h"

#include <algorithm>
#include <array>

#include "admission/base/text.h"

namespace allot {
namespace {

Placement::Term read_term(const Field& field) {
  Placement::Term term;
  for (const Field expression : field["matchExpressions"].items()) {
    const std::string_view op = expression["operator"].text();
    if (op != "Gt" && op != "Lt") {
      term.labels.requirements.push_back(read_requirement(expression));
      continue;
    }
    const auto values = expression["values"].strings();
    const auto bound = values.size() == 1 ? parse_whole<std::int64_t>(values[0]) : std::nullopt;
    if (!bound) return {};  // The scheduler, too, takes a term that it cannot read as matching nothing.
    term.bounds.push_back({expression["key"].string(), *bound, op == "Gt"});
  }
  for (const Field expression : field["matchFields"].items()) term.names.push_back(read_requirement(expression));
  return term;
}

bool matches(const Placement::Term& term, const Node& node) {
  if (term.labels.requirements.empty() && term.bounds.empty() && term.names.empty()) return false;
  const auto within = [&](const Placement::Bound& bound) {
    const auto number = parse_whole<std::int64_t>(find_label(node.labels, bound.key).value_or(""));
    return number && (bound.greater ? *number > bound.value : *number < bound.value);
  };
  const auto named = [&](const Requirement& requirement) { return requirement.matches(node.name); };
  return term.labels.matches(node.labels) && std::all_of(term.bounds.begin(), term.bounds.end(), within) &&
         std::all_of(term.names.begin(), term.names.end(), named);
}

bool tolerates(const Placement::Toleration& toleration, const Node::Taint& taint) {
  const Node::Taint& own = toleration.taint;
  return (own.effect.empty() || own.effect == taint.effect) && (own.key.empty() || own.key == taint.key) &&
         (toleration.any_value || own.value == taint.value);
}

bool daemons_tolerate(const Node::Taint& taint, bool host_network) {
  constexpr std::string_view prefix = "node.kubernetes.io/";
  if (!taint.key.starts_with(prefix)) return false;
  const std::string_view condition = std::string_view(taint.key).substr(prefix.size());
  if (taint.effect == "NoExecute") return condition == "not-ready" || condition == "unreachable";
  constexpr std::array<std::string_view, 4> tolerated{"disk-pressure", "memory-pressure", "pid-pressure",
                                                      "unschedulable"};
  return std::find(tolerated.begin(), tolerated.end(), condition) != tolerated.end() ||
         (host_network && condition == "network-unavailable");
}

}  // namespace

bool Placement::allows(const Node& node, bool daemon) const {
  const auto has_label = [&](const auto& label) { return find_label(node.labels, label.first) == label.second; };
  const auto harmless = [&](const Node::Taint& taint) {
    return taint.effect == "PreferNoSchedule" || (daemon && daemons_tolerate(taint, host_network)) ||
           std::any_of(tolerations.begin(), tolerations.end(), [&](const auto& own) { return tolerates(own, taint); });
  };
  return (node_name.empty() || node_name == node.name) && std::all_of(selector.begin(), selector.end(), has_label) &&
         (terms.empty() || std::any_of(terms.begin(), terms.end(), [&](auto& term) { return matches(term, node); })) &&
         std::all_of(node.taints.begin(), node.taints.end(), harmless);
}

std::size_t Placement::clauses() const {
  std::size_t count = 1 + selector.size() + tolerations.size();
  for (const Term& term : terms) {
    count += 1 + term.bounds.size();
    for (const auto* list : {&term.labels.requirements, &term.names})
      for (const Requirement& requirement : *list) count += 1 + requirement.values.size();
  }
  return count;
}

Placement read_placement(const Field& pod_spec) {
  Placement placement{.node_name = pod_spec["nodeName"].string(),
                      .selector = read_labels(pod_spec["nodeSelector"]),
                      .host_network = pod_spec["hostNetwork"].boolean().value_or(false)};
  const Field required = pod_spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  for (const Field term : required["nodeSelectorTerms"].items()) placement.terms.push_back(read_term(term));
  for (const Field own : pod_spec["tolerations"].items())
    placement.tolerations.push_back(
        {{own["key"].string(), own["value"].string(), own["effect"].string()}, own["operator"].text() == "Exists"});
  return placement;
}

}  // namespace allot
