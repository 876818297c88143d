#include "server/webhook/rules/cache/counted_kinds.h"

#include "quota/keys/counted_keys.h"

namespace allot {

void CountedKinds::follow(const ObjectPtr& old, const ObjectPtr& now) {
  const auto* before = as<Quota>(old);
  const auto* after = as<Quota>(now);
  if (before != nullptr && after != nullptr && before->has_same_terms(*after)) return;
  for (const auto& [quota, sign] : {std::pair(after, 1), std::pair(before, -1)}) {
    if (quota == nullptr) continue;
    for (const std::string& resource : further_resources(*quota)) {
      const auto names = named_.try_emplace({quota->ns, quota->is_shared()}).first;
      const int count = names->second[resource] += sign;
      changed_ = changed_ || count == (sign > 0 ? 1 : 0);
      if (count == 0) names->second.erase(resource);
      if (names->second.empty()) named_.erase(names);
    }
  }
}

CountedKinds::Choice CountedKinds::choose(const QuotaSettings& settings) const {
  Choice choice;
  const auto take = [&](const std::string& resource) {
    if (!settings.is_sent(resource) || choice.resources.contains(resource)) return;
    if (choice.resources.size() < max_kinds)
      choice.resources.insert(resource);
    else
      choice.some_left_out = true;
  };
  using Names = std::map<std::string, int>;
  std::vector<std::pair<Names::const_iterator, Names::const_iterator>> queues;
  for (const auto& [key, names] : named_) {
    if (key.first.empty())
      for (const auto& name : names) take(name.first);
    else if (key.second || settings.enforce_resource_quota)
      queues.emplace_back(names.begin(), names.end());
  }
  for (std::size_t round = 0; !queues.empty() && !choice.some_left_out && round <= 4 * max_kinds; ++round) {
    for (auto& [next, end] : queues) take((next++)->first);
    std::erase_if(queues, [](const auto& queue) { return queue.first == queue.second; });
  }
  return choice;
}

}  // namespace allot
