#include "server/webhook/serve/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>
#include <atomic>

#include "admission/known_kinds.h"
#include "server/system/log.h"
#include "server/webhook/serve/enforcement_gauges.h"
#include "server/webhook/serve/gauges.h"
#include "server/webhook/serve/usage_survey.h"

namespace allot {
namespace {

constexpr std::array<const char*, 8> ending_names{"allowed", "denied",    "throttled", "warned",
                                                  "audited", "forwarded", "malformed", "sent_elsewhere"};

void add_replica(Replica& replica, Instant now, Gauges& gauges) {
  const Role role = replica.role(now);
  const Judge& judge = replica.judge();
  gauges.set("allot_open_reservations", "Allowed writes that the watch has not shown yet.",
             judge.ledger.reservations().size());
  gauges.set("allot_ledger_owner", "1 while this replica reserves.", role == Role::leader || role == Role::alone);
  gauges.set("allot_objects_not_kept_whole", "Objects that are not forecast, since their namespace's are too large.",
             judge.state.allowance().shed_count());
  if (!replica.in_cluster()) return;

  for (const auto& [resource, watch] : replica.trust().watches())
    if (watch.is_listed())
      gauges.set("allot_cache_age_seconds", "Time since the API server last showed that a watch lives.",
                 in_seconds(now - watch.heard()), {{"resource", resource}});
  const Leadership& leadership = replica.leadership();
  gauges.set("allot_has_standby", "1 while this replica leads and a standby could take over at once.",
             leadership.has_standby());
  gauges.set("allot_is_standby", "1 while this replica is the leader's standby.", leadership.is_standby());
  gauges.set("allot_waiting_after_crash", "1 while this replica leads and waits out the commit window.",
             leadership.waits_after_crash());
  gauges.set("allot_admitting_after_crash", "1 while a quota can be passed, by --after-crash=admit.",
             leadership.is_guessing(now));
  const Registration registration = replica.surroundings().registration;
  gauges.set("allot_webhook_edited", "1 if an edit of the webhook's selectors lets a tenant escape by a label.",
             !registration.edit.empty());
  gauges.set("allot_webhook_registered", "1 while the webhook configuration has an entry that sends allot new pods.",
             registration.is == Registration::Is::present);
  constexpr std::array ways{"first_start", "handover", "standby", "slow", "admit"};
  for (std::size_t way = 0; way < ways.size(); ++way) {
    const auto* count = find_in(leadership.takeovers(), static_cast<Leadership::Takeover>(way));
    gauges.set("allot_takeovers_total", "Times that this replica took the Lease, by the way.",
               count != nullptr ? *count : 0, {{"way", ways.at(way)}});
  }
}

// Only one replica exports usage, so that a sum over all of them is right.
bool exports_usage(Replica& replica) { return !replica.in_cluster() || replica.leadership().term_number() != 0; }

}  // namespace

struct Metrics::Series {
  prometheus::Registry registry;
  prometheus::Histogram* duration = nullptr;
  std::vector<std::pair<std::string_view, std::array<prometheus::Counter*, ending_names.size()>>> reviews;

  std::atomic<std::uint64_t> refused_callers = 0;

  std::mutex mutex;
  std::map<std::tuple<QuotaRef, std::string, Mode>, std::uint64_t> refusals;
};

Metrics::Metrics(const std::vector<std::string_view>& handlers) : series_(std::make_unique<Series>()) {
  auto& reviews = prometheus::BuildCounter()
                      .Name("allot_reviews_total")
                      .Help("Reviews answered, by the first handler that objected.")
                      .Register(series_->registry);
  std::vector<std::string_view> names{""};
  names.insert(names.end(), handlers.begin(), handlers.end());
  for (const std::string_view name : names) {
    auto& counters =
        series_->reviews.emplace_back(name, std::array<prometheus::Counter*, ending_names.size()>()).second;
    for (std::size_t index = 0; index < counters.size(); ++index)
      counters.at(index) =
          &reviews.Add({{"handler", std::string(name.empty() ? "none" : name)}, {"verdict", ending_names.at(index)}});
  }
  series_->duration = &prometheus::BuildHistogram()
                           .Name("allot_review_duration_seconds")
                           .Help("From a whole request to its answer, waits included.")
                           .Register(series_->registry)
                           .Add({}, prometheus::Histogram::BucketBoundaries{0.00005, 0.0001, 0.00025, 0.001, 0.005,
                                                                            0.025, 0.1, 0.25, 0.5, 1, 1.5, 3});
}

Metrics::~Metrics() = default;

void Metrics::count(std::string_view handler, Ending ending, Duration took) {
  series_->duration->Observe(in_seconds(took));
  for (const auto& [name, counters] : series_->reviews)
    if (name == handler) return counters.at(static_cast<std::size_t>(ending))->Increment();
}

void Metrics::count(const Review& review, const Verdict& verdict, Duration took) {
  Ending ending = verdict.code == 429 ? Ending::throttled : Ending::denied;
  if (verdict.allowed())
    ending = !verdict.audited().empty() ? Ending::audited : verdict.told().empty() ? Ending::allowed : Ending::warned;
  count(verdict.handler, ending, took);
  if (review.dry_run || verdict.code == 429) return;
  for (const Findings* findings : {&verdict.denials, &verdict.let_pass})
    if (!findings->empty() && !findings->front().quota.name.empty()) count_refusal(review.ns, findings->front());
}

void Metrics::count_refused_caller() { ++series_->refused_callers; }

void Metrics::count_refusal(const std::string& ns, const Finding& finding) {
  const std::scoped_lock lock(series_->mutex);
  auto& refusals = series_->refusals;
  std::tuple key(finding.quota, ns, finding.mode);
  if (refusals.size() >= max_refusal_series && !refusals.contains(key))
    key = {{finding.quota.resource, "", std::string(Refusals::others)}, std::string(Refusals::others), finding.mode};
  ++refusals[key];
}

Task<std::string> Metrics::render(Live& live, WallTime certificate_expiry, bool with_usage) const {
  Gauges gauges;
  std::optional<ObjectStore> cluster_quotas;
  const bool is_exporter = live.with([&](Replica& replica, Instant now) {
    add_replica(replica, now, gauges);
    add_reports(replica.reports(), gauges);
    if (replica.in_cluster() && exports_usage(replica))
      cluster_quotas = replica.judge().state.in(Quota::cluster_resource_name, "").snapshot();
    return exports_usage(replica);
  });
  if (cluster_quotas) add_enforcement(*cluster_quotas, with_usage, gauges);
  gauges.set("allot_usage_withheld",
             "1 if this scrape lacks the series of quotas, since its scraper may not read them.", !with_usage);
  gauges.set("allot_callers_refused_total", "Reviews that were refused unread, for a path that is not registered.",
             series_->refused_callers.load());
  gauges.set("allot_certificate_expiry_timestamp_seconds", "When the serving certificate expires.",
             certificate_expiry.time_since_epoch().count());
  gauges.set("allot_log_lines_dropped_total", "Log lines that were dropped, since their reader was too slow.",
             log::dropped_lines());
  UsageSurvey usage;
  while (with_usage && is_exporter &&
         live.with([&](Replica& replica, Instant) { return usage.look_on(replica.judge()); }))
    co_await let_others_in();
  usage.add_to(gauges);
  if (with_usage) {
    std::unique_lock lock(series_->mutex);
    const auto refusals = series_->refusals;
    lock.unlock();
    for (const auto& [key, count] : refusals) {
      const auto& [quota, ns, mode] = key;
      gauges.set(
          "allot_refusals_total", "Writes that a quota refused, or outside enforce mode would have.", count,
          {{"kind", std::string(find_kind(quota.resource)->name)},
           {"mode", std::string(mode_name(mode))},
           {"name", quota.resource == Quota::share_resource_name ? qualified_name(quota.ns, quota.name) : quota.name},
           {"namespace", ns}});
    }
  }
  co_return prometheus::TextSerializer().Serialize(series_->registry.Collect()) +
      prometheus::TextSerializer().Serialize(std::move(gauges).take());
}

}  // namespace allot
