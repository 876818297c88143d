#include "quota/forecast/model/family.h"

#include <algorithm>

#include "admission/base/text.h"
#include "admission/known_kinds.h"
#include "quota/forecast/operators/scripted.h"
#include "quota/forecast/operators/stored_parts.h"

namespace allot::forecasting {
namespace {

using Type = Workload::Type;

bool is_numbered(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && parse_whole<std::uint32_t>(name.substr(prefix.size())).has_value();
}

// A Deployment adopts ReplicaSets, and the others pods. A StatefulSet takes only those with its names.
std::vector<const Object*> adopted_by(const ClusterFacts& facts, const Workload& workload) {
  std::vector<const Object*> found;
  if (!workload.pod_template || !workload.pod_template->selector) return found;
  found = facts.owners.orphans(workload.ns, *workload.pod_template->selector);
  const bool takes_sets = workload.type == Type::deployment || workload.type == Type::rollout;
  std::erase_if(found, [&](const Object* orphan) {
    // A pod that a forecast assumed has labels and no owner, but it is no orphan. Only its name has a slash.
    return (as<Pod>(orphan) == nullptr) != takes_sets || orphan->name.find('/') != std::string::npos ||
           (workload.type == Type::stateful_set && !is_numbered(orphan->name, workload.name + "-"));
  });
  return found;
}

// Whether a container of the pod requests another amount than the template states.
bool has_other_size(const Pod& pod, const PodSpec& spec) {
  const auto differs = [](const Container& wanted, const Resources& has) {
    return std::any_of(wanted.resources.requests.begin(), wanted.resources.requests.end(), [&](const auto& entry) {
      const Quantity* amount = has.requests.find(entry.name);
      return amount == nullptr || *amount != entry.amount;
    });
  };
  const std::optional<PodSpec> makeup = pod.makeup();
  if (!makeup) return pod.owner && !pod.hashed_names && differs(spec.containers.front(), *pod.footprint);
  return std::any_of(makeup->containers.begin(), makeup->containers.end(), [&](const Container& seen) {
    const Container* wanted = spec.find(seen.name);
    return wanted != nullptr && differs(*wanted, seen.resources);
  });
}

bool targets(const Autoscaler& autoscaler, const Workload& workload) {
  return autoscaler.target_name == workload.name && autoscaler.target_kind == workload.kind() && !autoscaler.deleting;
}

}  // namespace

Family::Family(const ClusterFacts& facts, const Workload& workload, bool template_changed) {
  if (workload.custom) {
    find_operator_family(facts, workload, template_changed, *this);
    return;
  }
  const Owners::Objects& own = facts.owners.children(workload);
  std::vector<const Object*> members(own.begin(), own.end());
  std::erase_if(members, [&](const Object* member) {
    return member->ns != workload.ns || (as<Pod>(member) == nullptr && as<Workload>(member) == nullptr);
  });
  if (members.empty()) members = adopted_by(facts, workload);

  const auto add = [&](const Object* object, const Workload* parent, bool is_current) {
    if (const auto* pod = as<Pod>(object); pod != nullptr && pod->ns == workload.ns && !pod->deleting)
      pods.push_back({pod, parent, is_current});
  };
  // The revision of a StatefulSet's or DaemonSet's pods is not kept, so their sizes must tell.
  const bool sizes_tell =
      workload.updating && workload.pod_template && autoscalers_of(facts, workload, nullptr).vertical == nullptr;
  const auto is_outdated = [&](const Pod* pod) {
    return sizes_tell && pod != nullptr && has_other_size(*pod, workload.pod_template->spec);
  };
  for (const Object* member : members) {
    add(member, nullptr, !template_changed && !is_outdated(as<Pod>(member)));
    if (const auto* child = as<Workload>(member)) children.push_back(child);
  }
  // Revisions cannot be compared if Argo has labelled its ReplicaSets' templates.
  const bool any_matches =
      std::any_of(children.begin(), children.end(), [&](auto* child) { return child->revision == workload.revision; });
  const bool revisions_tell = any_matches || workload.type != Type::rollout || !workload.template_from.empty();
  for (const Workload* child : children) {
    const bool is_current =
        revisions_tell && child->revision != Revision() ? child->revision == workload.revision : !template_changed;
    has_current_child = has_current_child || is_current;
    for (const Object* grandchild : facts.owners.children(*child)) add(grandchild, child, is_current);
  }
}

const Family::Member* Family::newest() const {
  const auto last = std::max_element(pods.begin(), pods.end(), [](const Member& a, const Member& b) {
    return std::tie(a.is_current, a.pod->resource_version, a.pod->name) <
           std::tie(b.is_current, b.pod->resource_version, b.pod->name);
  });
  return last == pods.end() ? nullptr : &*last;
}

bool Family::has_own_workloads() const {
  return std::any_of(children.begin(), children.end(),
                     [](const Workload* child) { return child->owner && !child->controlled; });
}

Workload with_template(const State& state, Workload workload) {
  if (workload.template_from.empty()) return with_script_result(state, std::move(workload));
  const auto take_from = [&](const auto* source) {
    if (source == nullptr) return;
    workload.pod_template = source->pod_template;
    workload.revision = source->revision;
  };
  if (workload.template_kind == "PodTemplate")
    take_from(state.get<StoredTemplate>(workload.ns, workload.template_from));
  for (const Type type : {Type::deployment, Type::replica_set})
    if (workload.template_kind == Workload::kind_of(type))
      take_from(as<Workload>(state.find(Workload::resource_of(type), workload.ns, workload.template_from)));
  return workload;
}

Autoscalers autoscalers_of(const ClusterFacts& facts, const Workload& workload, const Autoscaler* written) {
  Autoscalers found;
  const auto consider = [&](const Autoscaler* one) {
    if (one == nullptr || !targets(*one, workload)) return;
    const Autoscaler*& chosen = one->is_vertical() ? found.vertical : found.horizontal;
    if (chosen == nullptr || std::tie(one->least, one->name) > std::tie(chosen->least, chosen->name)) chosen = one;
  };
  for (const Object* object : facts.owners.pointing_at(workload))
    if (written == nullptr || object->resource != written->resource || object->name != written->name)
      consider(as<Autoscaler>(object));
  consider(written);
  return found;
}

std::vector<const Workload*> dependents_of(const ClusterFacts& facts, const Object& object) {
  std::vector<const Workload*> found;
  if (const auto* workload = as<Workload>(&object)) {
    for (const Object* other : facts.owners.pointing_at(*workload))
      if (const auto* rollout = as<Workload>(other); rollout != nullptr && rollout->template_kind == workload->kind())
        found.push_back(rollout);
  } else if (const auto* autoscaler = as<Autoscaler>(&object); autoscaler != nullptr && !autoscaler->is_vertical()) {
    const auto consider = [&](const Workload& one) {
      if (targets(*autoscaler, one)) found.push_back(&one);
    };
    for (const std::string_view resource : Workload::resource_names)
      if (const auto* one = as<Workload>(facts.state.find(resource, object.ns, autoscaler->target_name)))
        consider(*one);
    const auto is_ours = [&](std::string_view resource) {
      return find_kind(resource)->name == autoscaler->target_kind;
    };
    if (std::none_of(Workload::resource_names.begin(), Workload::resource_names.end(), is_ours))
      facts.state.for_each_workload(object.ns, consider);
  }
  std::sort(found.begin(), found.end(), [](auto* a, auto* b) { return a->name < b->name; });
  return found;
}

}  // namespace allot::forecasting
