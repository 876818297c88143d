#include "quota/forecast/operators/stored_parts.h"

#include <algorithm>
#include <unordered_set>

namespace allot::forecasting {
namespace {

std::vector<ObjectPtr> named_by_description(const State& state, const Workload& workload) {
  const CustomWorkload& custom = *workload.custom;
  const ObjectStore& pods = state.in(Pod::resource_name, workload.ns);
  if (!custom.pod_name_prefix.empty()) return objects_named(pods, custom.pod_name_prefix + "#");
  const ObjectStore& deployments = state.in(Workload::resource_of(Workload::Type::deployment), workload.ns);
  std::vector<ObjectPtr> found;
  for (const std::string& pattern : custom.pod_names)
    for (const ObjectStore* store : {&pods, &deployments})
      for (ObjectPtr& object : objects_named(*store, pattern)) found.push_back(std::move(object));
  return found;
}

// What each pod must request to be up to date, where that is known exactly. An operator also replaces pods when another
// object gives them larger sizes, and no revision shows that.
ResourceList exact_requests(const Workload& workload) {
  const CustomWorkload& custom = *workload.custom;
  if (!custom.scripted || !custom.at_least.empty() || !custom.more_groups.empty() || !workload.pod_template) return {};
  return sum_containers(workload.pod_template->spec).requests;
}

bool requests_less(const Pod& pod, const ResourceList& wanted) {
  return std::any_of(wanted.begin(), wanted.end(), [&](const auto& entry) {
    const Quantity* amount = pod.footprint->requests.find(entry.name);
    return amount == nullptr || *amount < entry.amount;
  });
}

}  // namespace

bool name_matches(std::string_view name, std::string_view pattern) {
  constexpr std::string_view digits = "0123456789";
  constexpr std::string_view letters_and_digits = "0123456789abcdefghijklmnopqrstuvwxyz";
  for (const char symbol : pattern) {
    std::size_t taken = name.starts_with(symbol) ? 1 : 0;
    if (symbol == '#' || symbol == '*')
      taken = std::min(name.find_first_not_of(symbol == '#' ? digits : letters_and_digits), name.size());
    if (taken == 0) return false;
    name.remove_prefix(taken);
  }
  return name.empty();
}

std::vector<ObjectPtr> objects_named(const ObjectStore& store, std::string_view pattern) {
  const std::string_view start = pattern.substr(0, pattern.find_first_of("#*"));
  std::vector<ObjectPtr> found;
  for (auto at = store.lower_bound(start); at != store.end() && (*at)->name.starts_with(start); ++at)
    if (name_matches((*at)->name, pattern)) found.push_back(*at);
  return found;
}

void find_operator_family(const ClusterFacts& facts, const Workload& workload, bool template_changed, Family& family) {
  struct Descendant {
    const Object* object;
    const Workload* parent;  // Null if the workload controls it itself, or a pod does.
    bool is_direct;
  };
  std::vector<Descendant> found;
  std::unordered_set<const Object*> seen;  // ownerReferences may form a loop.
  const auto add = [&](const Descendant& one) {
    if (one.object->ns == workload.ns && seen.insert(one.object).second) found.push_back(one);
  };
  for (const Object* child : facts.owners.children(workload)) {
    if (as<Claim>(child) != nullptr) ++family.claims;
    if (as<Pod>(child) != nullptr || as<Workload>(child) != nullptr) add({child, nullptr, true});
  }
  if (found.empty() || workload.custom->scripted)
    for (const ObjectPtr& object : named_by_description(facts.state, workload)) add({object.get(), nullptr, true});

  const ResourceList wanted = exact_requests(workload);
  for (std::size_t next = 0; next < found.size(); ++next) {
    const Descendant one = found[next];
    const auto* maker = as<Workload>(one.object);
    const auto* pod = as<Pod>(one.object);
    if (maker != nullptr && one.is_direct) family.children.push_back(maker);
    if (pod != nullptr && !pod->deleting && pod->uses_quota())
      family.pods.push_back({pod, one.parent, !template_changed && !requests_less(*pod, wanted)});
    if (maker == nullptr && pod == nullptr) continue;
    for (const Object* child : facts.owners.children(*one.object)) add({child, maker, false});
  }
  family.has_current_child = !family.children.empty() && !template_changed;
}

}  // namespace allot::forecasting
