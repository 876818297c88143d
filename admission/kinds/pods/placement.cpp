#include "admission/kinds/pods/placement.h"

#include <algorithm>
#include <array>

#include "admission/base/bad_input.h"
#include "admission/base/shared.h"
#include "admission/base/text.h"
#include "admission/json/writer.h"
#include "admission/kinds/cluster/node.h"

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
  if (term.is_empty()) return false;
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

Placement::Toleration device_toleration(const std::string& resource) { return {{resource, "", "NoSchedule"}, true}; }

std::size_t count_clauses(const Field& selector, const Field& terms, const Field& tolerations) {
  std::size_t count = selector.members().size() + terms.items().size() + tolerations.items().size();
  for (const Field term : terms.items())
    for (const std::string_view list : {"matchExpressions", "matchFields"})
      for (const Field expression : term[list].items()) count += 1 + expression["values"].items().size();
  return count;
}

void write_term(JsonWriter& out, const Placement::Term& term) {
  out.array("matchExpressions", [&] {
    for (const Requirement& requirement : term.labels.requirements) out.value(requirement);
    for (const Placement::Bound& bound : term.bounds)
      out.object([&] {
        out.member("key", bound.key);
        out.member("operator", bound.greater ? "Gt" : "Lt");
        out.values("values", std::array{std::to_string(bound.value)});
      });
  });
  out.values("matchFields", term.names);
}

}  // namespace

bool Placement::is_kept_off_by(const Node::Taint& taint, bool daemon) const {
  return !unknown && taint.effect != "PreferNoSchedule" && !(daemon && daemons_tolerate(taint, host_network)) &&
         std::none_of(tolerations.begin(), tolerations.end(), [&](const auto& own) { return tolerates(own, taint); });
}

bool Placement::allows(const Node& node, bool daemon) const {
  const auto has_label = [&](const auto& label) { return find_label(node.labels, label.first) == label.second; };
  return std::all_of(selector.begin(), selector.end(), has_label) &&
         (terms.empty() || std::any_of(terms.begin(), terms.end(), [&](auto& term) { return matches(term, node); })) &&
         std::none_of(node.taints.begin(), node.taints.end(),
                      [&](auto& taint) { return is_kept_off_by(taint, daemon); });
}

bool Placement::tolerates_devices(const ResourceList& requests) const {
  bool has_devices = false;
  for (const auto& [name, amount] : requests) {
    if (!is_extended_resource(name)) continue;
    has_devices = true;
    if (std::find(tolerations.begin(), tolerations.end(), device_toleration(name)) == tolerations.end()) return false;
  }
  return has_devices;
}

void Placement::add_device_tolerations(const ResourceList& requests) {
  for (const auto& [name, amount] : requests)
    if (!unknown && is_extended_resource(name)) tolerations.push_back(device_toleration(name));
}

std::size_t Placement::clauses() const {
  std::size_t count = 1 + selector.size() + tolerations.size();
  for (const Term& term : terms)
    count += 1 + term.bounds.size() + clauses_of(term.labels.requirements) + clauses_of(term.names);
  return count;
}

Placement read_placement(const Field& pod_spec) try {
  const Field selector = pod_spec["nodeSelector"];
  const Field tolerations = pod_spec["tolerations"];
  const Field terms =
      pod_spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"];
  if (count_clauses(selector, terms, tolerations) > Placement::max_clauses) return {.unknown = true};

  Placement placement{.selector = read_labels(selector),
                      .host_network = pod_spec["hostNetwork"].boolean().value_or(false)};
  for (const Field term : terms.items()) placement.terms.push_back(read_term(term));
  placement.tolerations.reserve(tolerations.items().size());
  for (const Field own : tolerations.items()) {
    // An operator that compares numbers may tolerate any value.
    const std::string_view op = own["operator"].text();
    placement.tolerations.push_back({read_taint(own), !op.empty() && op != "Equal"});
  }
  constexpr std::size_t heaviest = 128 << 10;
  if (weight_of(placement) > heaviest) return {.unknown = true};
  return placement;
} catch (const BadInput&) {
  return {.unknown = true};
}

void write_json(JsonWriter& out, const Placement& placement) {
  out.object([&] {
    if (!placement.selector.empty()) out.member("nodeSelector", LabelsAsJson{placement.selector});
    if (!placement.terms.empty())
      out.object("affinity", [&] {
        out.object("nodeAffinity", [&] {
          out.object("requiredDuringSchedulingIgnoredDuringExecution", [&] {
            out.objects("nodeSelectorTerms", placement.terms, [&](const auto& term) { write_term(out, term); });
          });
        });
      });
    out.objects("tolerations", placement.tolerations, [&](const Placement::Toleration& own) {
      write_members(out, own.taint);
      if (own.any_value) out.member("operator", "Exists");
    });
  });
}

Shared<Placement> abridged(const Shared<Placement>& placement) {
  if (weight_of(*placement) <= heaviest_kept_placement) return placement;
  Placement rest{placement->selector, {}, placement->tolerations, placement->host_network};
  return Shared(weight_of(rest) <= heaviest_kept_placement ? std::move(rest) : Placement{.unknown = true});
}

std::uint64_t hash_of(const Placement& placement) {
  std::uint64_t hash = mix_hash(0, placement.tolerations.size());
  for (const auto& label : placement.selector) hash = mix_hash(hash, label.second);
  for (const Placement::Toleration& own : placement.tolerations) hash = mix_hash(hash, own.taint.key.size());
  for (const Placement::Term& term : placement.terms)
    for (const auto* list : {&term.labels.requirements, &term.names})
      for (const Requirement& one : *list) hash = mix_hash(hash, one.values.empty() ? one.key : one.values.front());
  return hash;
}

std::size_t weight_of(const Placement& placement) {
  std::size_t bytes = weight_of(placement.selector);
  for (const Placement::Toleration& own : placement.tolerations)
    bytes += sizeof own + own.taint.key.size() + own.taint.value.size() + own.taint.effect.size();
  for (const Placement::Term& term : placement.terms) {
    bytes += sizeof term + weight_of(term.labels.requirements) + weight_of(term.names);
    for (const Placement::Bound& bound : term.bounds) bytes += sizeof bound + bound.key.size();
  }
  return bytes;
}

}  // namespace allot
