#include "quota/charge/settings.h"

#include <fmt/core.h>

#include "admission/kinds/cluster/service.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"
#include "quota/keys/counted_keys.h"

namespace allot {

bool QuotaSettings::is_sent(std::string_view resource) const {
  return !counted || resource == Pod::resource_name || resource == Claim::resource_name ||
         resource == Service::resource_name || counted->contains(resource);
}

std::optional<std::string> why_uncounted(const State& state, const QuotaSettings& settings, std::string_view resource) {
  if (!settings.is_sent(resource)) return fmt::format("{} is not among allot's --counted-resources", resource);
  const Coverage& coverage = state.coverage(resource);
  return coverage.level == Coverage::Level::unavailable ? std::optional(coverage.reason) : std::nullopt;
}

Counting counting_of(const State& state, const QuotaSettings& settings, const Meter& meter) {
  using Is = Counting::Is;
  const QuotaKey& key = meter.key;
  if (key.counts_nothing()) {
    const QuotaKey written(key.text);
    if (written.measure == QuotaKey::Measure::unit) return {Is::not_counted, "there is no unit " + key.subject};
    const bool lacks_pool = !key.pool.empty() && !written.counts_nothing();
    return {Is::not_counted, lacks_pool ? "there is no pool " + key.pool : "Kubernetes counts nothing under this key"};
  }
  if (key.measure == QuotaKey::Measure::namespaces) return {};
  for (const Meter::Term& term : meter.terms)
    if (Counting of_term = counting_of(state, settings, term.meter); !of_term.counted()) return of_term;
  if (!can_be_counted(key.resource)) return {Is::not_counted, "no such resource is counted"};
  if (auto reason = why_uncounted(state, settings, key.resource)) return {Is::not_counted, std::move(*reason)};
  const Coverage& coverage = state.coverage(key.resource);
  if (coverage.level == Coverage::Level::syncing)
    return {coverage.reason.empty() ? Is::pending : Is::not_counted, coverage.reason};
  if (meter.device_classes.empty()) return {};
  const auto missed = why_uncounted(state, settings, DeviceClaim::resource_name);
  return {Is::counted, missed ? "ResourceClaims get round it, since " + *missed : ""};
}

}  // namespace allot
