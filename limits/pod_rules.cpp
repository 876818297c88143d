#include "limits/pod_rules.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/kinds/metadata_faults.h"

namespace allot {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t max_faults = 20;

bool is_whole(Quantity amount) {
  const Quantity exact = amount;
  amount.round_up_to_unit();
  return amount == exact;
}

bool is_in_pages(std::string_view name, Quantity amount) {
  const auto page = Quantity::parse(name.substr(name.find('-') + 1));
  amount.round_up_to_unit();
  return page && page->is_positive() && is_whole(*page) && *page * amount.times_fitting(*page) == amount;
}

void check_amounts(const std::string& who, const Resources& resources, bool is_pod, Lines& faults) {
  bool has_pages = false;
  bool has_memory_or_cpu = false;
  ResourceList all = resources.limits;
  all.fill_from(resources.requests);
  for (const auto& [name, amount] : all) {
    has_pages = has_pages || is_huge_pages(name);
    has_memory_or_cpu = has_memory_or_cpu || is_cpu_or_memory(name);
    if (is_pod ? !is_pod_level_resource(name) : !is_container_resource(name))
      faults.push_back(
          fmt::format("{} asks for {}, which is not a resource {}", who, name,
                      is_pod ? "of a whole pod (use cpu, memory or hugepages)"
                             : "(use cpu, memory, ephemeral-storage, hugepages or a name like example.com/gpu)"));
    else if (is_extended_resource(name) && !is_whole(amount))
      faults.push_back(fmt::format("{} asks for {}={}, which must be an integer", who, name, amount.to_string()));
    else if (is_huge_pages(name) && !is_in_pages(name, amount))
      faults.push_back(
          fmt::format("{} asks for {}={}, which is not a whole number of pages", who, name, amount.to_string()));
  }
  if (has_pages && !has_memory_or_cpu) faults.push_back(who + " asks for hugepages, which need cpu or memory too");

  for (const auto& [name, request] : resources.requests) {
    const Quantity* limit = resources.limits.find(name);
    const auto say = [&](std::string_view rule) {
      faults.push_back(fmt::format("{} requests {}={}, {}", who, name, request.to_string(), rule));
    };
    if (limit == nullptr && !can_be_overcommitted(name) && is_container_resource(name))
      say("which needs an equal limit");
    else if (limit != nullptr && !can_be_overcommitted(name) && request != *limit)
      say(fmt::format("which must be equal to its {} limit of {}", name, limit->to_string()));
    else if (limit != nullptr && request > *limit)
      say(fmt::format("which must be less than or equal to its {} limit of {}", name, limit->to_string()));
  }
}

void check_pod_level(const PodSpec& spec, Lines& faults) {
  check_amounts("the pod", spec.pod_level, true, faults);
  const Resources sums = sum_containers(spec);
  for (const auto& [name, request] : spec.pod_level.requests)
    if (const Quantity* sum = sums.requests.find(name); sum != nullptr && *sum > request)
      faults.push_back(fmt::format("the pod requests {}={}, which must be at least the {} that its containers request",
                                   name, request.to_string(), sum->to_string()));
  for (const auto& [name, limit] : spec.pod_level.limits) {
    if (const Quantity* sum = sums.limits.find(name); is_huge_pages(name) && sum != nullptr && *sum > limit)
      faults.push_back(fmt::format("the pod's {} limit of {} must be at least its containers' {}", name,
                                   limit.to_string(), sum->to_string()));
    for (const Container& container : spec.containers)
      if (const Quantity* own = container.resources.limits.find(name);
          own != nullptr && *own > limit && faults.size() < max_faults)
        faults.push_back(fmt::format("container {} has a {} limit of {}, which must be at most the pod's {}",
                                     container.name, name, own->to_string(), limit.to_string()));
  }
}

}  // namespace

bool can_be_overcommitted(std::string_view name) { return is_native_resource(name) && !is_huge_pages(name); }

bool is_container_resource(std::string_view name) {
  if (name.find('/') != name.npos)
    return is_qualified_name(name) && (is_native_resource(name) || is_extended_resource(name));
  return is_pod_level_resource(name) || name == "ephemeral-storage";
}

std::vector<std::string> resource_faults(const PodSpec& spec) {
  Lines faults;
  for (const auto* containers : {&spec.containers, &spec.init_containers})
    for (const Container& container : *containers)
      if (faults.size() < max_faults) check_amounts("container " + container.name, container.resources, false, faults);
  if (!spec.pod_level.requests.empty() || !spec.pod_level.limits.empty()) check_pod_level(spec, faults);
  faults.resize(std::min(faults.size(), max_faults));
  return faults;
}

}  // namespace allot
