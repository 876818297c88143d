#include "quota/charge/pools.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <limits>

#include "admission/base/text.h"

namespace allot {
namespace {

using Operator = Requirement::Operator;

constexpr int max_steps = 4096;
constexpr std::size_t max_named_nodes = 16;

// Labels are independent, so some set of them meets all the demands if each key can be given a value, or left out.
class Search {
 public:
  Search(const Placement& placement, const Quota::Pool& pool) : placement_(placement), pool_(pool) {}

  bool may_meet(const Placement::Term& term) {
    term_ = &term;
    const auto key_is_possible = [&](const auto& demand) { return is_possible(demand.key); };
    const auto all = [&](const auto& demands) { return std::all_of(demands.begin(), demands.end(), key_is_possible); };
    return all(pool_.selector.requirements) && all(term.labels.requirements) && all(term.bounds);
  }

 private:
  bool spend(std::size_t steps) { return (steps_ += static_cast<int>(steps)) <= max_steps; }

  bool is_possible(const std::string& key) {
    if (!spend(1 + pool_.selector.requirements.size() + term_->labels.requirements.size() + term_->bounds.size()))
      return true;
    demands_.clear();
    for (const auto* list : {&pool_.selector.requirements, &term_->labels.requirements})
      for (const Requirement& requirement : *list)
        if (requirement.key == key) demands_.push_back(&requirement);
    // A label cannot start with a sign.
    least_ = 0;
    most_ = std::numeric_limits<std::int64_t>::max();
    numeric_ = false;
    for (const Placement::Bound& bound : term_->bounds) {
      if (bound.key != key) continue;
      numeric_ = true;
      if (bound.greater)
        least_ = std::max(least_, __int128{bound.value} + 1);
      else
        most_ = std::min(most_, __int128{bound.value} - 1);
    }

    if (const auto selected = find_label(placement_.selector, key)) return admits(*selected);
    const auto has = [&](Operator op) {
      return std::find_if(demands_.begin(), demands_.end(), [op](const Requirement* one) { return one->op == op; });
    };
    if (const auto listed = has(Operator::in); listed != demands_.end())
      return std::any_of((*listed)->values.begin(), (*listed)->values.end(),
                         [&](auto& value) { return admits(value); });
    if (has(Operator::does_not_exist) != demands_.end()) return !numeric_ && has(Operator::exists) == demands_.end();
    // NotIn cannot exclude every value: even one number has many spellings, such as 7 and 07.
    return least_ <= most_;
  }

  bool admits(std::string_view value) {
    for (const Requirement* demand : demands_) {
      if (!spend(1 + demand->values.size())) return true;
      if (!demand->matches(value)) return false;
    }
    const auto number = numeric_ ? parse_whole<std::int64_t>(value) : std::nullopt;
    return !numeric_ || (number && *number >= least_ && *number <= most_);
  }

  const Placement& placement_;
  const Quota::Pool& pool_;
  const Placement::Term* term_ = nullptr;
  boost::container::small_vector<const Requirement*, 8> demands_;
  __int128 least_ = 0;
  __int128 most_ = 0;
  bool numeric_ = false;
  int steps_ = 0;
};

std::string_view opposite(Operator op) {
  if (op == Operator::in || op == Operator::not_in) return op == Operator::in ? "NotIn" : "In";
  return op == Operator::exists ? "DoesNotExist" : "Exists";
}

}  // namespace

bool avoids(const Placement& placement, const Quota::Pool& pool) {
  if (placement.unknown) return false;
  const auto keeps_off = [&](const Node::Taint& taint) { return placement.is_kept_off_by(taint, false); };
  if (std::any_of(pool.taints.begin(), pool.taints.end(), keeps_off)) return true;
  Search search(placement, pool);
  if (placement.terms.empty()) return !search.may_meet({});
  return std::none_of(placement.terms.begin(), placement.terms.end(),
                      [&](const Placement::Term& term) { return !term.is_empty() && search.may_meet(term); });
}

PoolSet pools_not_avoided(const Placement& placement, const std::vector<Quota::Pool>& pools) {
  PoolSet found = 0;
  for (std::size_t index = 0; index < pools.size(); ++index)
    if (!avoids(placement, pools[index])) found |= PoolSet{1} << index;
  return found;
}

PoolSet pools_overlapping(const Quota::Pool& pool, const std::vector<Quota::Pool>& pools) {
  const Placement anywhere;
  const Placement::Term in_pool{pool.selector};
  PoolSet found = 0;
  for (std::size_t index = 0; index < pools.size(); ++index)
    if (pools[index].name != pool.name && Search(anywhere, pools[index]).may_meet(in_pool))
      found |= PoolSet{1} << index;
  return found;
}

PoolSet pools_of_node(const Node* node, const std::vector<Quota::Pool>& pools) {
  PoolSet found = 0;
  for (std::size_t index = 0; index < pools.size(); ++index)
    if (node == nullptr || pools[index].selector.matches(node->labels)) found |= PoolSet{1} << index;
  return found;
}

std::vector<std::string_view> named_nodes(const Placement& placement) {
  std::vector<std::string_view> names;
  for (const Placement::Term& term : placement.terms) {
    const auto named =
        std::find_if(term.names.begin(), term.names.end(), [](auto& one) { return one.op == Operator::in; });
    if (named == term.names.end() || names.size() + named->values.size() > max_named_nodes) return {};
    names.insert(names.end(), named->values.begin(), named->values.end());
  }
  return names;
}

std::string how_to_avoid(const Quota::Pool& pool) {
  std::vector<std::string> ways;
  if (!pool.selector.requirements.empty()) {
    const Requirement& first = pool.selector.requirements.front();
    const std::string values = first.values.empty() ? "" : fmt::format(" ({})", join_some(first.values, 5));
    ways.push_back(fmt::format("give it a nodeSelector or a required node affinity that means {} {}{}", first.key,
                               opposite(first.op), values));
  }
  const auto taint =
      std::find_if(pool.taints.begin(), pool.taints.end(), [](auto& one) { return one.effect != "PreferNoSchedule"; });
  if (taint != pool.taints.end())
    ways.push_back(fmt::format("do not tolerate {}={}:{}", taint->key, taint->value, taint->effect));
  return ways.empty() ? "" : fmt::format("To keep the pod out of pool {}, {}.", pool.name, join(ways, ", or "));
}

}  // namespace allot
