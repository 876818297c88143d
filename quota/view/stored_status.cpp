#include "quota/view/stored_status.h"

#include <algorithm>

#include "admission/json/parser.h"

namespace allot {
namespace {

void read_lines(const Field& status, LevelView& level) {
  const auto list = [&](std::string_view name) { return read_resource_list(status[name]); };
  const auto given = [](const Quantity* amount) { return amount != nullptr ? std::optional(*amount) : std::nullopt; };
  const ResourceList used = list("used");
  const ResourceList hard = list("hard");
  const ResourceList floor = list("floor");
  const ResourceList held = list("held");
  const ResourceList in_flight = list("inFlight");
  const ResourceList reserve = read_resource_list(status["reserve"]["amounts"]);
  const ResourceList awaited = list("keptForGroups");
  const ResourceList available = list("available");
  ResourceList keys = used;
  keys.fill_from(hard);
  for (const auto& [key, amount] : keys)
    level.lines.push_back({.key = key,
                           .basis = used.find(key) != nullptr ? LineView::Basis::reported : LineView::Basis::at_least,
                           .hard = given(hard.find(key)),
                           .reserve = reserve.amount_of(key),
                           .floor = floor.amount_of(key),
                           .used = used.amount_of(key),
                           .in_flight = in_flight.amount_of(key),
                           .awaited = awaited.amount_of(key),
                           .kept = free_of(held.amount_of(key), used.amount_of(key) + awaited.amount_of(key)),
                           .available = given(available.find(key))});
}

void read_holders(const Field& list, std::string_view amounts_field, LevelView& level) {
  for (const Field entry : list.items()) {
    const ResourceList amounts = read_resource_list(entry[amounts_field]);
    Holder& holder = level.holders.emplace_back(Holder{entry["name"].string(), entry["kind"].text() == "QuotaShare"});
    for (const LineView& line : level.lines) holder.used.push_back(amounts.amount_of(line.key));
  }
}

CapView read_cap_view(const Field& entry) {
  const bool is_of_pods = !entry["pod"].text().empty();
  CapView cap{is_of_pods,
              entry[is_of_pods ? "pod" : "namespace"].string(),
              read_resource_list(entry["hard"]),
              {},
              LineView::Basis::reported};
  const auto amount = [](const Field& field) { return Quantity::parse(field.text()).value_or(Quantity()); };
  for (const Field one : entry["largest"].items())
    cap.largest.push_back({one["value"].string(), one["key"].string(), amount(one["used"]), amount(one["hard"])});
  return cap;
}

}  // namespace

const StoredStatus::Condition* StoredStatus::condition(std::string_view type) const {
  const auto found = std::find_if(conditions.begin(), conditions.end(), [&](auto& one) { return one.type == type; });
  return found != conditions.end() ? &*found : nullptr;
}

const Quantity* StoredStatus::used(std::string_view key) const {
  const LineView* line = level.find(key);
  return line != nullptr && line->is_known() ? &line->used : nullptr;
}

StoredStatus read_status(const Quota& quota) try {
  JsonParser parser = parser_for_stored();
  const Field status = parser.parse(quota.status.empty() ? "null" : quota.status);
  StoredStatus read{
      .is_current = !quota.is_shared() || status["observedGeneration"].integer().value_or(0) == quota.generation,
      .mode = status["mode"].string(),
      .exempt = status["exempt"].string(),
      .writer_namespace = status["writer"]["namespace"].string(),
      .writer_namespace_uid = Uid::from(status["writer"]["namespaceUID"].text()),
      .would_refuse = read_would_refuse(status)};
  read.level.members = std::max<std::int64_t>(status["namespaceCount"].integer().value_or(0), 0);
  read_lines(status, read.level);
  read_holders(status["namespaces"], "used", read.level);
  read_holders(status["largestHolders"], "held", read.level);
  for (const Field entry : status["perLabel"].items()) read.caps.push_back(read_cap_view(entry));
  for (const Field one : status["conditions"].items())
    read.conditions.push_back({one["type"].string(), one["status"].string(), one["reason"].string(),
                               one["message"].string(), read_timestamp(one["lastTransitionTime"])});
  return read;
} catch (const BadInput& fault) {
  return {.fault = fault.what()};
}

}  // namespace allot
