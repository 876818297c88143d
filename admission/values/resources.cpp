#include "admission/values/resources.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace allot {
namespace {

bool prints_alike(const ResourceList& left, const ResourceList& right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end(), [](const auto& one, const auto& other) {
    return one.amount.surely_prints_like(other.amount) && one.name == other.name;
  });
}

bool has_domain(std::string_view name) { return name.find('/') != std::string_view::npos; }

}  // namespace

Resources read_resources(const Field& field) {
  return {read_resource_list(field["requests"]), read_resource_list(field["limits"])};
}

std::uint64_t hash_of(const Resources& resources) {
  std::uint64_t hash = 0;
  for (const ResourceList* list : {&resources.requests, &resources.limits})
    for (const auto& entry : *list) hash = mix_hash(hash, entry.amount.hash());
  return hash;
}

std::size_t weight_of(const Resources& resources) {
  return weight_of(resources.requests) + weight_of(resources.limits);
}

bool interchangeable(const Resources& left, const Resources& right) {
  return prints_alike(left.requests, right.requests) && prints_alike(left.limits, right.limits);
}

std::string hashed_name(std::string_view name) { return fmt::format("#{:014x}", mix_hash(0, name) >> 8); }

Resources with_hashed_names(const Resources& sums) {
  std::vector<ResourceList::Entry> requests;
  for (const auto& [name, amount] : sums.requests)
    requests.push_back({has_domain(name) ? hashed_name(name) : name, amount});
  return {ResourceList(std::move(requests)), sums.limits.only(std::not_fn(has_domain))};
}

}  // namespace allot
