#include "server/commands/suggest/existing_quotas.h"

#include <algorithm>

#include "admission/json/parser.h"

namespace allot {
namespace {

void raise_peaks(const std::map<std::string, Milli>* peaks, Needs& needs) {
  if (peaks == nullptr) return;
  for (const auto& [key, peak] : *peaks) {
    const auto is_it = [wanted = QuotaKey(key)](const auto& need) { return QuotaKey(need.first) == wanted; };
    const auto need = std::find_if(needs.begin(), needs.end(), is_it);
    if (need != needs.end()) need->second.peak = Quantity::parse(milli_text(peak)).value_or(Quantity());
  }
}

// Each amount under every spelling that the quota's `hard` has for its key, or else under its own.
ResourceList respelt(const ResourceList& amounts, const Quota& quota) {
  std::vector<ResourceList::Entry> entries;
  for (const auto& [key, amount] : amounts) {
    const std::size_t before = entries.size();
    for (const auto& entry : quota.hard)
      if (quota.key(entry.name) == QuotaKey(key)) entries.push_back({entry.name, amount});
    if (entries.size() == before) entries.push_back({key, amount});
  }
  return ResourceList(std::move(entries));
}

}  // namespace

void ExistingQuotas::take(const Object& object, const Field& json) {
  if (object.resource == usage_record_resource) records_.add(json);
  if (const auto* quota = as<Quota>(&object); quota != nullptr && !quota->is_share())
    manifests_[quota->ref()] = to_json(json);
}

void ExistingQuotas::finish(WallTime now) {
  const RecordReader::Result read = std::move(records_).finish();
  for (const UsageMonth& month : read.months) {
    if (month.start < add_months(now, -months_of_peaks)) continue;
    for (const auto& [key, row] : month.rows) {
      if (key.is_level() && !key.share->empty()) continue;
      Milli& peak = (key.is_level() ? quota_peaks_[month.quota] : namespace_peaks_[*key.ns])[*key.resource];
      peak = std::max(peak, row.total().peak);
    }
  }
}

void ExistingQuotas::add_peaks_of_quota(const std::string& name, Needs& needs) const {
  raise_peaks(find_in(quota_peaks_, name), needs);
}

void ExistingQuotas::add_peaks_of_namespace(const std::string& ns, Needs& needs) const {
  raise_peaks(find_in(namespace_peaks_, ns), needs);
}

void ExistingQuotas::write_changed(JsonWriter& out, const Quota& quota, const ResourceList& sizes,
                                   const ResourceList& reserve) const {
  JsonParser parser = parser_for_stored();
  const Field stored = parser.parse(manifests_.at(quota.ref()));
  out.member("apiVersion", quota.is_shared() ? "allot.dev/v1alpha1" : "v1");
  out.member("kind", quota.kind());
  out.object("metadata", [&] {
    out.member("name", quota.name);
    out.member_unless_empty("namespace", quota.ns);
    // `kubectl apply` would remove those that a manifest leaves out.
    for (const std::string_view list : {"labels", "annotations"}) {
      std::vector<std::pair<std::string_view, Field>> kept;
      for (const auto& entry : stored["metadata"][list].members())
        if (entry.first != "kubectl.kubernetes.io/last-applied-configuration") kept.push_back(entry);
      if (kept.empty()) continue;
      out.object(list, [&] {
        for (const auto& [key, value] : kept) out.member(key, value);
      });
    }
  });
  out.object("spec", [&] {
    for (const auto& [name, value] : stored["spec"].members())
      if (name != "hard" && value) out.member(name, value);
    ResourceList hard = quota.hard;
    hard.replace_with(respelt(sizes, quota));
    out.member("hard", hard);
    if (!stored["spec"]["reserve"]) write_reserve(out, respelt(reserve, quota));
  });
}

bool can_be_resized(const Quota& quota) { return quota.scopes.empty() && !quota.division.pod_selector; }

std::vector<std::string> sizable_keys(const Quota& quota) {
  std::vector<std::string> keys;
  for (const auto& entry : quota.hard) {
    const QuotaKey& key = quota.key(entry.name);
    if (key.pool.empty() && (is_usual_key(key.meaning) || key.measure == QuotaKey::Measure::limit ||
                             key.measure == QuotaKey::Measure::request))
      keys.push_back(key.meaning);
  }
  return keys;
}

void add_stored_terms(const Account& account, Needs& needs) {
  const Quota::Portions& reserve = account.quota().division.reserve.amounts;
  for (auto& [key, need] : needs)
    for (const std::uint32_t meter : account.metering().find(QuotaKey(key))) {
      const std::string& spelling = account.metering().meters()[meter].key.text;
      need.stored_reserve = reserve.amounts.amount_of(spelling);
      need.reserve_percent = reserve.percents.amount_of(spelling).to_double();
      need.for_floors = {};
      for (const Level* share : account.root().children)
        if (const auto line = share->line_of(meter))
          need.for_floors += free_of(share->floors[*line].wanted, share->lines[*line].used.stored);
    }
}

void write_reserve(JsonWriter& out, const ResourceList& reserve) {
  if (!reserve.empty()) out.object("reserve", [&] { out.member("amounts", reserve); });
}

}  // namespace allot
