#include "admission/kinds/pods/pod_spec.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "admission/kinds/storage/claim.h"
#include "admission/kinds/storage/disk.h"

namespace allot {
namespace {

std::vector<Container> read_containers(const Field& list, bool init) {
  std::vector<Container> containers;
  containers.reserve(list.items().size());
  for (const Field container : list.items())
    containers.push_back({.name = std::string(container["name"].required_text()),
                          .resources = read_resources(container["resources"]),
                          .sidecar = init && container["restartPolicy"].text() == "Always"});
  return containers;
}

bool has_too_many_names(const PodSpec& spec) {
  const auto for_each_list = [&](auto visit) {
    for (const auto* containers : {&spec.containers, &spec.init_containers})
      for (const Container& container : *containers) {
        visit(container.resources.requests);
        visit(container.resources.limits);
      }
    for (const ResourceList* list : {&spec.pod_level.requests, &spec.pod_level.limits, &spec.overhead}) visit(*list);
  };
  std::size_t entries = 0;
  for_each_list([&](const ResourceList& list) { entries += list.size(); });
  if (entries <= max_resource_names) return false;
  std::set<std::string_view> names;
  for_each_list([&](const ResourceList& list) {
    for (const auto& entry : list) names.insert(entry.name);
  });
  return names.size() > max_resource_names;
}

std::vector<PodVolume> read_volumes(const Field& list) {
  std::vector<PodVolume> volumes;
  for (const Field volume : list.items()) {
    if (const Field claim = volume["persistentVolumeClaim"]) {
      volumes.push_back({.name = std::string(claim["claimName"].required_text())});
    } else if (const Field ephemeral = volume["ephemeral"]) {
      auto claim_template = std::make_shared<Claim>();
      claim_template->resource = Claim::resource_name;
      read_body(ephemeral["volumeClaimTemplate"], {}, *claim_template);
      volumes.push_back({.name = std::string(volume["name"].required_text()), .claim_template = claim_template});
    } else if (auto disk = read_in_tree_disk(volume)) {
      volumes.push_back({.disk = std::make_shared<Disk>(std::move(*disk))});
    }
  }
  return volumes;
}

bool crosses_namespaces(const Field& affinity) {
  const auto crosses = [](const Field& term) {
    return !term["namespaces"].items().empty() || term["namespaceSelector"];
  };
  for (const Field term : affinity["requiredDuringSchedulingIgnoredDuringExecution"].items())
    if (crosses(term)) return true;
  for (const Field weighted : affinity["preferredDuringSchedulingIgnoredDuringExecution"].items())
    if (crosses(weighted["podAffinityTerm"])) return true;
  return false;
}

ResourceList sum(const PodSpec& spec, ResourceList Resources::*side) {
  ResourceList running;
  for (const Container& container : spec.containers) running.add(container.resources.*side);
  ResourceList sidecars;
  ResourceList starting;
  for (const Container& container : spec.init_containers) {
    const ResourceList& own = container.resources.*side;
    if (container.sidecar) {
      running.add(own);
      sidecars.add(own);
    } else {
      ResourceList with_sidecars = own;
      // Under any other name it needs just what the sidecars do, which `running` has already.
      with_sidecars.add_where_present(sidecars);
      starting.raise_to(with_sidecars);
    }
  }
  running.raise_to(starting);
  return running;
}

void default_huge_page_limits(const Resources& containers, Resources& pod_level) {
  pod_level.limits.fill_from(containers.limits.only(
      [&](std::string_view name) { return is_huge_pages(name) && pod_level.requests.find(name) == nullptr; }));
}

void default_pod_level_requests(const Resources& containers, Resources& pod_level) {
  pod_level.requests.fill_from(containers.requests.only(is_cpu_or_memory));
  pod_level.requests.fill_from(pod_level.limits.only(is_pod_level_resource));
}

}  // namespace

std::vector<TemplatedClaim> read_templated_claims(const Field& resource_claims) {
  std::vector<TemplatedClaim> claims;
  for (const Field claim : resource_claims.items())
    if (const Field name = claim["resourceClaimTemplateName"])
      claims.push_back({claim["name"].string(), name.string()});
  return claims;
}

std::size_t weight_of(const std::vector<TemplatedClaim>& claims) {
  std::size_t bytes = 0;
  for (const TemplatedClaim& claim : claims) bytes += sizeof claim + claim.name.size() + claim.template_name.size();
  return bytes;
}

std::size_t weight_of(const PodVolume& volume) {
  return sizeof volume + volume.name.size() + (volume.disk ? sizeof(Disk) + volume.disk->handle.size() : 0) +
         (volume.claim_template ? sizeof(Claim) + volume.claim_template->weight() : 0);
}

std::size_t weight_of(const std::vector<Container>& containers) {
  std::size_t bytes = 0;
  for (const Container& container : containers)
    bytes += sizeof container + container.name.size() + weight_of(container.resources);
  return bytes;
}

std::size_t weight_of(const PodSpec& spec) {
  std::size_t bytes = weight_of(spec.containers) + weight_of(spec.init_containers) + weight_of(spec.pod_level) +
                      weight_of(spec.overhead) + weight_of(*spec.placement);
  for (const PodVolume& volume : spec.volumes) bytes += weight_of(volume);
  return bytes + weight_of(spec.device_templates);
}

const Container* PodSpec::find(std::string_view name) const {
  for (const auto* list : {&containers, &init_containers})
    for (const Container& container : *list)
      if (container.name == name) return &container;
  return nullptr;
}

PodSpec read_pod_spec(const Field& spec) {
  const Field affinity = spec["affinity"];
  PodSpec read{.containers = read_containers(spec["containers"], false),
               .init_containers = read_containers(spec["initContainers"], true),
               .pod_level = read_resources(spec["resources"]),
               .overhead = read_resource_list(spec["overhead"]),
               .volumes = read_volumes(spec["volumes"]),
               .placement = Shared(read_placement(spec)),
               .node_name = spec["nodeName"].string(),
               .priority_class = spec["priorityClassName"].string(),
               .runtime_class = std::string(spec["runtimeClassName"].text().substr(0, max_name_bytes + 1)),
               .host_network = spec["hostNetwork"].boolean().value_or(false),
               .cross_namespace_affinity =
                   crosses_namespaces(affinity["podAffinity"]) || crosses_namespaces(affinity["podAntiAffinity"])};
  if (const auto deadline = spec["activeDeadlineSeconds"].integer(); deadline >= 0) read.deadline_seconds = deadline;
  // Kubernetes takes a negative grace for one second.
  const std::int64_t grace = spec["terminationGracePeriodSeconds"].integer().value_or(30);
  read.grace_seconds = grace < 0 ? 1 : grace;
  read.device_templates = read_templated_claims(spec["resourceClaims"]);
  if (!read.device_templates.empty())
    read.scheduling_group = spec["schedulingGroup"]["podGroupName"].text().substr(0, max_name_bytes + 1);
  const std::string_view restart_policy = spec["restartPolicy"].text();
  read.ends = restart_policy == "Never" || restart_policy == "OnFailure";
  if (read.containers.empty()) spec["containers"].fail("is required");
  if (has_too_many_names(read))
    spec["containers"].fail(fmt::format("name more than {} different resources", max_resource_names));
  return read;
}

void apply_container_defaults(PodSpec& spec) {
  for (auto* containers : {&spec.containers, &spec.init_containers})
    for (Container& container : *containers) container.resources.requests.fill_from(container.resources.limits);
}

void apply_api_defaults(PodSpec& spec) {
  apply_container_defaults(spec);
  if (spec.pod_level == Resources()) return;
  const Resources containers = sum_containers(spec);
  default_huge_page_limits(containers, spec.pod_level);
  if (!spec.pod_level.limits.empty()) default_pod_level_requests(containers, spec.pod_level);
}

void apply_late_pod_level_defaults(PodSpec& spec) {
  if (spec.pod_level == Resources()) return;
  const Resources containers = sum_containers(spec);
  default_huge_page_limits(containers, spec.pod_level);
  default_pod_level_requests(containers, spec.pod_level);
  const auto all_have_a_limit = [&](std::string_view name) {
    const auto has_one = [&](const Container& one) { return one.resources.limits.find(name) != nullptr; };
    return is_pod_level_resource(name) && std::all_of(spec.containers.begin(), spec.containers.end(), has_one) &&
           std::all_of(spec.init_containers.begin(), spec.init_containers.end(), has_one);
  };
  ResourceList limits = spec.pod_level.requests.only(all_have_a_limit);
  limits.raise_to(containers.limits.only([&](std::string_view name) { return limits.find(name) != nullptr; }));
  spec.pod_level.limits.fill_from(limits);
}

Resources pod_sums(const PodSpec& spec, Resources containers) {
  Resources total = std::move(containers);
  total.requests.replace_with(spec.pod_level.requests.only(is_pod_level_resource));
  total.limits.replace_with(spec.pod_level.limits.only(is_pod_level_resource));
  if (spec.overhead.empty()) return total;
  total.requests.add(spec.overhead);
  // No limit means unlimited, and overhead does not change that.
  total.limits.add(spec.overhead.only([&](std::string_view name) {
    const Quantity* limit = total.limits.find(name);
    return limit != nullptr && !limit->is_zero();
  }));
  return total;
}

Resources sum_containers(const PodSpec& spec) {
  return {sum(spec, &Resources::requests), sum(spec, &Resources::limits)};
}

bool is_pod_level_resource(std::string_view name) { return is_cpu_or_memory(name) || is_huge_pages(name); }

bool has_pod_level_resources(const PodSpec& spec) {
  const auto has_any = [](const ResourceList& list) {
    return std::any_of(list.begin(), list.end(), [](const auto& entry) { return is_pod_level_resource(entry.name); });
  };
  return has_any(spec.pod_level.requests) || has_any(spec.pod_level.limits);
}

}  // namespace allot
