#include "admission/objects/footprint.h"

#include <algorithm>
#include <array>

namespace allot {
namespace {

constexpr int recent_bits = 10;

std::size_t slot_of(const Resources& sums) {
  std::uint64_t hash = 0;
  for (const ResourceList* list : {&sums.requests, &sums.limits})
    for (const auto& entry : *list) hash = (hash + entry.amount.hash()) * 0x9e3779b97f4a7c15;
  return hash >> (64 - recent_bits);
}

// Messages print these amounts, so 1Ki may not stand in for 1024.
bool prints_alike(const ResourceList& left, const ResourceList& right) {
  return std::equal(left.begin(), left.end(), right.begin(), right.end(), [](const auto& one, const auto& other) {
    return one.amount.surely_prints_like(other.amount) && one.name == other.name;
  });
}

}  // namespace

const Resources Footprint::nothing;

Footprint::Footprint(Resources sums) {
  thread_local std::array<std::shared_ptr<const Resources>, 1 << recent_bits> recent;
  constexpr std::size_t most_names_to_keep = 16;
  auto& slot = recent.at(slot_of(sums));
  if (slot && prints_alike(slot->requests, sums.requests) && prints_alike(slot->limits, sums.limits)) {
    sums_ = slot;
    return;
  }
  sums_ = std::make_shared<const Resources>(std::move(sums));
  if (sums_->requests.size() + sums_->limits.size() <= most_names_to_keep) slot = sums_;
}

}  // namespace allot
