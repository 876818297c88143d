#include "admission/policy/quota.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

namespace allot {

QuotaRef Quota::ref() const {
  return {is_share() ? share_resource_name : is_shared() ? cluster_resource_name : resource_name, ns, name};
}

std::string Quota::short_title() const { return is_shared() ? title() : "quota " + name; }

void Quota::for_each_list(const std::function<void(const std::string&, const ResourceList&)>& visit) const {
  visit("hard", hard);
  visit("floor", division.floor);
  visit("perNamespace", division.per_namespace.amounts);
  for (std::size_t index = 0; index < division.raises.size(); ++index)
    visit(fmt::format("raises[{}].by", index), division.raises[index].by);
  visit("reserve.amounts", division.reserve.amounts.amounts);
  for (std::size_t index = 0; index < division.per_label.size(); ++index) {
    visit(fmt::format("perLabel[{}].hard", index), division.per_label[index].hard.amounts);
    for (const auto& [value, portions] : division.per_label[index].overrides)
      visit(fmt::format("perLabel[{}].overrides.{}", index, value), portions.amounts);
  }
  visit("hours.hard", division.hours.hard);
}

void Quota::for_each_key(const std::function<void(const std::string&, const std::string&)>& visit) const {
  for_each_list([&](const std::string& field, const ResourceList& list) {
    for (const auto& entry : list) visit(field + "." + entry.name, entry.name);
  });
  for (const Unit& unit : division.units)
    for (std::size_t index = 0; index < unit.terms.size(); ++index)
      visit(fmt::format("units.{}[{}].key", unit.name, index), unit.terms[index].key);
}

const QuotaKey& Quota::key(std::string_view text) const {
  return keys.at(std::partition_point(keys.begin(), keys.end(), [&](auto& one) { return one.text < text; }) -
                 keys.begin());
}

ResourceList Quota::raised(WallTime now) const {
  if (division.raises.empty()) return hard;
  std::map<std::string_view, Quantity> added;  // By meaning, since `hard` may have one key in two spellings.
  for (const Raise& raise : division.raises)
    for (const auto& [text, amount] : raise.by)
      if (now < raise.until) added[key(text).meaning] += amount;
  std::vector<ResourceList::Entry> entries(hard.begin(), hard.end());
  for (auto& [text, amount] : entries)
    if (const auto more = added.find(key(text).meaning); more != added.end()) amount += more->second;
  return ResourceList(std::move(entries));
}

bool Quota::has_same_spec(const Quota& other) const {
  const auto spec = [](const Quota& one) {
    return std::tie(one.hard, one.scopes, one.namespace_selector, one.division);
  };
  return spec(*this) == spec(other);
}

bool Quota::has_same_terms(const Quota& other) const {
  const auto rest = [](const Quota& one) {
    return std::tie(one.uid, one.generation, one.shed_kib, one.faults, one.unseen_used, one.unseen_kept);
  };
  return rest(*this) == rest(other) && has_same_spec(other);
}

// With what its totals take. The status is left out, or allot's own writes could push a namespace past its budget.
std::size_t Quota::weight() const {
  constexpr std::size_t per_key = 400;
  std::size_t bytes = weight_of(scopes) + (namespace_selector ? weight_of(namespace_selector->requirements) : 0);
  for_each_list([&](const std::string& field, const ResourceList& list) {
    const bool has_totals = !field.starts_with("raises") && field.find(".overrides.") == std::string::npos;
    bytes += has_totals ? per_key * list.size() + 4 * weight_of(list) : weight_of(list);
  });
  for (const Raise& raise : division.raises) bytes += sizeof raise + raise.reason.size();
  for (const LabelCap& cap : division.per_label) {
    bytes += per_key * (1 + cap.hard.percents.size() + cap.overrides.size());
    for (const auto& [value, portions] : cap.overrides) bytes += weight_of(portions.percents);
  }
  for (const std::string& user : division.reserve.users) bytes += sizeof user + user.size();
  return sizeof(Quota) + bytes;
}

std::shared_ptr<Object> Quota::shed() const {
  auto kept = with_only_metadata<Quota>(*this);
  kept->generation = generation;
  kept->division.parent = division.parent;
  kept->faults = {"the quotas of its namespace are too large for allot to keep"};
  return kept;
}

}  // namespace allot
