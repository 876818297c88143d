#include "server/serve/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>

#include "admission/base/text.h"
#include "server/system/clock.h"

namespace allot {
namespace {

using prometheus::MetricFamily;

constexpr std::array<const char*, 7> outcome_names{"allowed", "denied",    "throttled", "warned",
                                                   "audited", "forwarded", "malformed"};

MetricFamily gauge(std::string name, std::string help) {
  return {std::move(name), std::move(help), prometheus::MetricType::Gauge, {}};
}

void add(MetricFamily& family, double value, std::vector<prometheus::ClientMetric::Label> labels = {}) {
  prometheus::ClientMetric& metric = family.metric.emplace_back();
  metric.label = std::move(labels);
  metric.gauge.value = value;
}

MetricFamily gauge(std::string name, std::string help, double value) {
  MetricFamily family = gauge(std::move(name), std::move(help));
  add(family, value);
  return family;
}

// Just what must be copied under the lock.
struct QuotaKey {
  std::shared_ptr<const Quota> quota;
  std::size_t index;
  std::optional<double> used;  // Nothing where allot does not count.
};

std::vector<QuotaKey> quota_keys(const Judge& judge, std::size_t& left_out) {
  std::vector<QuotaKey> keys;
  for (const auto& [name, account] : judge.ledger.totals().all()) {
    if (keys.size() + account.meters.size() > Metrics::max_quota_keys) {
      ++left_out;
      continue;
    }
    for (std::size_t index = 0; index < account.meters.size(); ++index) {
      const Meter& meter = account.meters[index];
      const bool counted = meter.what != Meter::What::nothing && judge.state.is_complete(meter.resource);
      keys.push_back(
          {account.quota, index, counted ? std::optional(account.total.stored[index].to_double()) : std::nullopt});
    }
  }
  return keys;
}

void add_quotas(const std::vector<QuotaKey>& keys, std::vector<MetricFamily>& families) {
  MetricFamily hard = gauge("allot_quota_hard", "The limit of one key of a quota, in cores, bytes or objects.");
  MetricFamily used = gauge("allot_quota_used", "What stored objects use of one key of a quota.");
  for (const QuotaKey& key : keys) {
    const auto& entry = key.quota->hard[key.index];
    const std::vector<prometheus::ClientMetric::Label> labels{{"kind", std::string(key.quota->kind())},
                                                              {"name", printable(key.quota->name, 512)},
                                                              {"namespace", printable(key.quota->ns, 512)},
                                                              {"resource", printable(entry.name, 512)}};
    add(hard, entry.amount.to_double(), labels);
    if (key.used) add(used, *key.used, labels);
  }
  families.push_back(std::move(hard));
  families.push_back(std::move(used));
}

}  // namespace

struct Metrics::Series {
  prometheus::Registry registry;
  prometheus::Histogram* duration = nullptr;
  std::vector<std::pair<std::string_view, std::array<prometheus::Counter*, outcome_names.size()>>> reviews;
};

Metrics::Metrics(const std::vector<Handler>& handlers) : series_(std::make_unique<Series>()) {
  auto& reviews = prometheus::BuildCounter()
                      .Name("allot_reviews_total")
                      .Help("Reviews answered, by the first handler that objected.")
                      .Register(series_->registry);
  std::vector<std::string_view> names{"", "input"};
  for (const Handler& handler : handlers) names.push_back(handler.name);
  for (const std::string_view name : names) {
    auto& counters =
        series_->reviews.emplace_back(name, std::array<prometheus::Counter*, outcome_names.size()>()).second;
    for (std::size_t index = 0; index < counters.size(); ++index)
      counters.at(index) =
          &reviews.Add({{"handler", std::string(name.empty() ? "none" : name)}, {"verdict", outcome_names.at(index)}});
  }
  series_->duration = &prometheus::BuildHistogram()
                           .Name("allot_review_duration_seconds")
                           .Help("From a whole request to its answer, waits included.")
                           .Register(series_->registry)
                           .Add({}, prometheus::Histogram::BucketBoundaries{0.00005, 0.0001, 0.00025, 0.001, 0.005,
                                                                            0.025, 0.1, 0.25, 0.5, 1, 1.5, 3});
}

Metrics::~Metrics() = default;

void Metrics::count(std::string_view handler, Outcome outcome, Duration took) {
  series_->duration->Observe(in_seconds(took));
  for (const auto& [name, counters] : series_->reviews)
    if (name == handler) return counters.at(static_cast<std::size_t>(outcome))->Increment();
}

std::string Metrics::render(Live& live, WallTime certificate_expiry, bool with_quotas) const {
  std::vector<MetricFamily> families = series_->registry.Collect();
  MetricFamily cache_age =
      gauge("allot_cache_age_seconds", "Time since the API server last showed that a watch lives.");
  std::size_t left_out = 0;

  std::unique_lock lock(live.mutex);
  const Instant now = boot_now();
  for (const auto& [resource, watch] : live.watches)
    if (watch.listed) add(cache_age, in_seconds(now - watch.heard), {{"resource", printable(resource, 512)}});
  const Role role = live.role(now);
  const std::size_t reservations = live.judge.ledger.reservations().size();
  const std::vector<QuotaKey> keys = with_quotas ? quota_keys(live.judge, left_out) : std::vector<QuotaKey>();
  lock.unlock();

  add_quotas(keys, families);
  families.push_back(std::move(cache_age));
  families.push_back(gauge("allot_quotas_not_reported", "Quotas left out of this scrape, to bound its size.",
                           static_cast<double>(left_out)));
  families.push_back(gauge("allot_open_reservations", "Allowed writes that the watch has not shown yet.",
                           static_cast<double>(reservations)));
  families.push_back(gauge("allot_ledger_owner", "1 while this replica reserves.",
                           role == Role::owner || role == Role::alone ? 1 : 0));
  families.push_back(gauge("allot_certificate_expiry_timestamp_seconds", "When the serving certificate expires.",
                           static_cast<double>(certificate_expiry.time_since_epoch().count())));
  std::erase_if(families, [](const MetricFamily& family) { return family.metric.empty(); });
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace allot
