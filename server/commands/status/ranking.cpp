#include "server/commands/status/ranking.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "admission/kinds/storage/claim.h"
#include "admission/kinds/workloads/workload.h"
#include "admission/known_kinds.h"

namespace allot {
namespace {

using Ranking = Overview::Ranking;

std::string title_of(const Object& object) {
  const Kind* kind = find_kind(object.resource);
  return fmt::format("{}/{}",
                     as<Workload>(&object) != nullptr ? as<Workload>(&object)->kind()
                     : kind != nullptr                ? kind->name
                                                      : object.resource,
                     object.name);
}

class Ranker {
 public:
  Ranker(const State& state, const Account& account, std::uint32_t meter, std::size_t most, Ranking& ranking)
      : state_(state), account_(account), meter_(meter), most_(most), ranking_(ranking) {}

  // NOLINTNEXTLINE(misc-no-recursion): a tree's depth is bounded.
  void add_level(const Level& level, std::size_t depth) {
    std::vector<Candidate> candidates;
    for (const Level* share : level.children)
      candidates.push_back({"QuotaShare/" + share->quota->name, used_by(*share), share});
    for (const auto& [ns, member] : level.outside)
      candidates.push_back(
          {"Namespace/" + std::string(ns), member->usage[meter_].used.stored, nullptr, std::string(ns)});
    add_largest(std::move(candidates), depth);
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void add_workloads(const std::string& ns, std::size_t depth) {
    std::vector<Candidate> candidates;
    for (Holder& holder : workloads_as_holders(state_, account_, ns))
      candidates.push_back({std::move(holder.name), holder.used[meter_]});
    add_largest(std::move(candidates), depth);
  }

 private:
  struct Candidate {
    std::string name;
    Quantity used;
    const Level* share = nullptr;
    std::string ns;
  };

  // A share need not have a line for the key.
  // NOLINTNEXTLINE(misc-no-recursion)
  Quantity used_by(const Level& level) const {
    if (const auto line = level.line_of(meter_)) return level.lines[*line].used.stored;
    Quantity sum;
    for (const Level* share : level.children) sum += used_by(*share);
    for (const auto& [ns, member] : level.outside) sum += member->usage[meter_].used.stored;
    return sum;
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void add_largest(std::vector<Candidate> candidates, std::size_t depth) {
    std::erase_if(candidates, [](const Candidate& one) { return !one.used.is_positive(); });
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](auto& left, auto& right) { return left.used > right.used; });
    Quantity rest;
    for (std::size_t index = 0; index < candidates.size(); ++index) {
      const Candidate& one = candidates[index];
      if (index >= most_) {
        rest += one.used;
        continue;
      }
      ranking_.holders.push_back({depth, one.name, one.used});
      if (one.share != nullptr) add_level(*one.share, depth + 1);
      if (!one.ns.empty()) add_workloads(one.ns, depth + 1);
    }
    if (rest.is_positive())
      ranking_.holders.push_back({depth, fmt::format("{} more", candidates.size() - most_), rest});
  }

  const State& state_;
  const Account& account_;
  const std::uint32_t meter_;
  const std::size_t most_;
  Ranking& ranking_;
};

}  // namespace

std::vector<Holder> workloads_as_holders(const State& state, const Account& account, const std::string& ns) {
  std::unordered_map<Uid, const Object*> workloads;
  state.for_each_workload(ns, [&](const Workload& workload) {
    if (workload.uid) workloads[workload.uid] = &workload;
  });
  const auto owner_of = [&](const Object* object) {
    const auto* owner = find_in(workloads, object->owner);
    return owner != nullptr ? *owner : object;
  };
  std::map<std::string, Amounts> sums;
  for (const std::string_view resource : {Pod::resource_name, Claim::resource_name}) {
    if (!account.metering().looks_at(resource)) continue;
    for (const ObjectPtr& object : state.in(resource, ns)) {
      const Amounts amounts = account.measure(*object);
      Amounts& sum = sums[title_of(*owner_of(owner_of(object.get())))];
      sum.resize(amounts.size());
      for (std::size_t index = 0; index < sum.size(); ++index) sum[index] += amounts[index];
    }
  }
  std::vector<Holder> holders;
  for (auto& [name, sum] : sums) holders.push_back({name, false, std::move(sum)});
  return holders;
}

std::vector<Ranking> rank_holders_of(const Judge& judge, const Overview& overview, const std::string& key,
                                     std::size_t most) {
  const QuotaKey wanted(key);
  std::vector<Ranking> rankings;
  std::set<const Level*> ranked;
  for (const Overview::QuotaUsage& usage : overview.quotas) {
    const auto [account, level] = judge.ledger.totals().locate(*usage.quota);
    const auto line = std::find_if(usage.lines.begin(), usage.lines.end(),
                                   [&](const LineView& one) { return QuotaKey(one.key) == wanted; });
    if (account == nullptr) continue;
    // A share is part of the ranking of the first level above it that has the key.
    const bool is_ranked_above = ranked.contains(level->parent);
    if (is_ranked_above || line != usage.lines.end()) ranked.insert(level);
    if (is_ranked_above || line == usage.lines.end()) continue;
    Ranker ranker(judge.state, *account, line->meter, most, rankings.emplace_back(Ranking{usage.quota, *line}));
    if (usage.quota->is_shared())
      ranker.add_level(*level, 0);
    else
      ranker.add_workloads(usage.quota->ns, 0);
  }
  std::stable_sort(rankings.begin(), rankings.end(),
                   [](const Ranking& left, const Ranking& right) { return left.line.used > right.line.used; });
  return rankings;
}

}  // namespace allot
