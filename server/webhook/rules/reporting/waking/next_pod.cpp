#include "server/webhook/rules/reporting/waking/next_pod.h"

#include <fmt/core.h>

#include <algorithm>

#include "quota/forecast/model/model_pod.h"
#include "quota/handlers/quota_handler.h"

namespace allot {
namespace {

std::string controller_account(Workload::Type type) {
  const std::string_view name = type == Workload::Type::replica_set    ? "replicaset"
                                : type == Workload::Type::stateful_set ? "statefulset"
                                : type == Workload::Type::daemon_set   ? "daemon-set"
                                                                       : "job";
  return fmt::format("system:serviceaccount:kube-system:{}-controller", name);
}

// The cache keeps no template of a Deployment's ReplicaSet or a CronJob's Job, so the controller's stands in for it.
const Workload* template_holder(const State& state, const Workload& workload) {
  if (!workload.controlled) return &workload;
  const Workload* holder = nullptr;
  for (const auto type : {Workload::Type::deployment, Workload::Type::rollout, Workload::Type::cron_job})
    for (const ObjectPtr& object : state.in(Workload::resource_of(type), workload.ns))
      if (object->uid == workload.owner) holder = as<Workload>(object);
  return holder;
}

std::string first_missing_pod(const State& state, const Workload& set) {
  for (std::int64_t ordinal = set.first_ordinal;; ++ordinal)
    if (std::string name = fmt::format("{}-{}", set.name, ordinal); state.get<Pod>(set.ns, name) == nullptr)
      return name;
}

// Outside enforce mode allot refuses nothing, but the API server's plugin still enforces ResourceQuotas.
bool would_be_admitted(Judge& judge, const Review& review, Instant now) {
  const bool allot_refuses = mode_for(judge.state, judge.settings, review) == Mode::enforce;
  const bool plugin_refuses = !judge.settings.quota.enforce_resource_quota;
  QuotaSettings settings = judge.settings.quota;
  settings.enforce_resource_quota = true;
  const Verdict verdict = judge_quota(judge.state, judge.ledger, settings, review, {.now = now, .role = Role::leader});
  return std::none_of(verdict.denials.begin(), verdict.denials.end(), [&](const Finding& denial) {
    return allot_refuses || (plugin_refuses && denial.quota.resource == Quota::resource_name);
  });
}

}  // namespace

NextPod::NextPod(const Review& refused) : pod_(refused.object), user_(refused.user), owner_(refused.workload) {}

std::optional<NextPod> NextPod::model(const ClusterFacts& facts, const Workload& workload) {
  const Workload* stored = template_holder(facts.state, workload);
  if (stored == nullptr) return std::nullopt;
  const Workload holder = forecasting::with_template(facts.state, *stored);
  if (!forecasting::can_forecast(facts.state, holder)) return std::nullopt;
  forecasting::ModelPod made =
      forecasting::make_model_pod(facts, forecasting::stored_policy(facts, holder.ns), holder, *holder.pod_template,
                                  &holder, forecasting::Family(facts, holder, false));
  made.pod.owner = workload.uid;

  NextPod next;
  next.pod_ = std::make_shared<Pod>(std::move(made.pod));
  next.user_ = controller_account(workload.type);
  next.owner_ = fmt::format("{}/{}", workload.kind(), workload.name);
  if (made.lasting_claims.empty()) return next;
  const std::string pod_name = first_missing_pod(facts.state, workload);
  for (forecasting::ModelPod::LastingClaim& lasting : made.lasting_claims) {
    lasting.claim.name += "-" + pod_name;
    next.claims_.push_back(std::make_shared<Claim>(std::move(lasting.claim)));
  }
  return next;
}

bool NextPod::fits(Judge& judge, Instant now, std::int32_t copies) const {
  Review review{.ns = pod_->ns, .user = user_, .dry_run = true};
  const auto is_admitted = [&](ObjectPtr object) {
    review.resource = object->resource;
    review.name = object->name;
    review.object = std::move(object);
    return would_be_admitted(judge, review, now);
  };
  for (const ObjectPtr& claim : claims_)
    if (judge.state.find(claim->resource, claim->ns, claim->name) == nullptr && !is_admitted(claim)) return false;

  review.pod_spec.emplace();  // The room that a pod needs follows from the object alone.
  review.workload = owner_;
  if (copies == 1) return is_admitted(pod_);
  const auto several = std::make_shared<Pod>(*as<Pod>(pod_));
  several->copies = copies;
  return is_admitted(several);
}

}  // namespace allot
