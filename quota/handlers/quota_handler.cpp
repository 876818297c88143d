#include "quota/handlers/quota_handler.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/pods/binding.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/known_kinds.h"
#include "quota/handlers/holding.h"
#include "quota/handlers/hours_check.h"
#include "quota/handlers/room_check.h"
#include "quota/handlers/unspecified.h"

namespace allot {
namespace {

using Action = Verdict::Action;

constexpr std::size_t max_denials = 20;
constexpr std::string_view scheduler_user = "system:kube-scheduler";

bool grows(const Charge& before, const Charge& after) {
  const std::vector<std::string> keys = after.keys_used();
  return std::any_of(keys.begin(), keys.end(), [&](const std::string& key) {
    const Meter meter{QuotaKey(key)};
    return after.measure(meter) > before.measure(meter);
  });
}

bool is_larger(const Account& account, const Charge& one, const Charge& other) {
  const Amounts ours = account.measure(one);
  const Amounts theirs = account.measure(other);
  return !std::equal(ours.begin(), ours.end(), theirs.begin(), std::less_equal());
}

// Kubernetes puts these into every namespace, and no pod there starts without them.
bool is_standard_object(const Review& review) {
  const auto is = [&](std::string_view resource, std::string_view name, std::string_view controller) {
    return review.resource == resource && review.name == name &&
           (review.user == "system:kube-controller-manager" ||
            review.user == "system:serviceaccount:kube-system:" + std::string(controller));
  };
  return is("configmaps", "kube-root-ca.crt", "root-ca-cert-publisher") ||
         is("serviceaccounts", "default", "service-account-controller");
}

// The cache would keep such a policy without its limits, and so could not enforce them.
Verdict judge_policy_size(const State& state, const Review& review) {
  const Object& written = *review.object;
  const bool is_no_larger = review.old_object && written.weight() <= review.old_object->weight();
  if (is_no_larger || state.allowance().has_room_for(written, state.find(written.resource, written.ns, written.name)))
    return Verdict::allow();
  return Verdict::deny({{Rule::not_judged,
                         fmt::format("the {} of namespace {} would be too large for allot to keep, so it could not "
                                     "enforce this one. Remove some, or some of their keys",
                                     written.resource, written.ns),
                         Finding::Subject::of(written)}});
}

class QuotaCheck {
 public:
  QuotaCheck(const State& state, Ledger& ledger, const QuotaSettings& settings, const Review& review,
             const Context& context)
      : state_(state),
        ledger_(ledger),
        settings_(settings),
        review_(review),
        context_(context),
        memberships_(ledger.totals().memberships(review.ns)),
        object_(review.object),
        charge_(*object_),
        old_(review.old_object ? std::optional<Charge>(*review.old_object) : std::nullopt) {}

  Verdict judge_write() {
    check_group_stays();
    // Any other update of a pod can only move it between scopes, pools or the values of a label.
    const bool moves = old_ && (!old_->has_same_scopes(charge_) || enters_pool() || changes_label_in_use());
    if (old_ && review_.pod_spec && !review_.resizes && !moves) return verdict_;
    const bool under_quota = any_membership([&](const Membership& membership) {
      return is_ours(membership) && membership.metering().looks_at(object_->resource);
    });
    if (under_quota && context_.synced) check_specified();
    if (under_quota && as<DeviceClaim>(object_) != nullptr) check_claim_is_the_schedulers();
    if (!verdict_.allowed()) return verdict_;

    const bool consumes = !old_ || grows(*old_, charge_) || any_membership([&](const Membership& membership) {
      return membership.metering().covers(charge_) && !membership.metering().covers(*old_);
    });
    if (!consumes && !moves && !grows_from(*old_)) return verdict_;
    if (!context_.synced) return wait("allot is still reading the cluster; try again");
    if (const Object* shed = settings_.enforce_resource_quota
                                 ? state_.allowance().any_shed(review_.ns, Allowance::Part::quotas)
                                 : nullptr;
        shed != nullptr && object_->resource != Quota::resource_name)
      return Verdict::deny(
          {{Rule::not_judged,
            fmt::format(
                "the ResourceQuotas of this namespace are too large for allot to keep, so it cannot check quota {}. "
                "Remove some, or some of their keys",
                shed->name)}});
    if (consumes && !settings_.limited.empty())
      if (Verdict verdict = check_limited(settings_.limited, limited_by(), charge_); !verdict.allowed()) return verdict;
    if (!under_quota) return context_.must_reserve ? reserve() : verdict_;

    if (const auto reason = why_uncounted(state_, settings_, object_->resource))
      return Verdict::warn({{Rule::not_judged,
                             fmt::format("the quota on {} is not enforced by allot: {}", object_->resource, *reason)}});
    // A quota that is not enforced delays nothing.
    if (const auto resource = still_counting())
      return !binds() ? verdict_ : wait(fmt::format("allot is still counting {}; try again", *resource));
    return check_room();
  }

  // The scheduler binds a pod only where it was charged already. Anyone else may put it in a pool that it avoided.
  Verdict judge_binding(const Binding& binding) {
    if (review_.user == scheduler_user ||
        !any_membership([](const Membership& membership) { return membership.metering().has_pool_keys(); }))
      return Verdict::allow();
    if (context_.role == Role::follower && is_enforcing()) return forward_to_leader();
    Object name = binding;
    name.resource = Pod::resource_name;
    const Pod* pod = state_.get<Pod>(name.ns, name.name);
    const Reservations::OfName held = ledger_.reservations().of(name);
    // A review that names no uid is given its own.
    const bool names_uid = binding.uid && binding.uid != Uid::from(review_.uid);
    if (pod == nullptr && held.size() == 1 && held[0].type == Reservation::Type::write) {
      pod = as<Pod>(held[0].object);
    } else if (!names_uid && std::any_of(held.begin(), held.end(), std::mem_fn(&Reservation::is_create))) {
      pod = nullptr;
    }
    if (pod == nullptr && context_.role == Role::alone) return Verdict::allow();
    if (pod == nullptr || (names_uid && binding.uid != pod->uid))
      return wait("allot has not seen this pod yet; try again");
    // The API server refuses this too, unless a new pod has taken the name by the time that the binding gets there.
    if (!pod->node_name->empty() && !names_uid && context_.role != Role::alone && is_enforcing())
      return Verdict::deny({{Rule::immutable, fmt::format("pod {} is already assigned to node {}", pod->name,
                                                          in_quotes(*pod->node_name))}},
                           409, "Conflict");
    if (!pod->node_name->empty()) return Verdict::allow();

    old_ = *pod;
    const std::shared_ptr<Pod> bound = pod->bound_to(binding.node_name);
    if (!names_uid) bound->uid = {};
    object_ = bound;
    charge_ = *object_;
    type_ = Reservation::Type::binding;
    return enters_pool() || !names_uid ? check_room() : Verdict::allow();
  }

 private:
  bool any_membership(auto is_so) const { return std::any_of(memberships_.begin(), memberships_.end(), is_so); }
  bool is_ours(const Membership& membership) const {
    return settings_.enforce_resource_quota || membership.root().is_shared();
  }
  bool is_strict(const Membership& membership) const {
    return context_.thorough || membership.root().division.mode == Mode::enforce;
  }
  // Outside enforce mode no write is ever delayed, so none is reserved.
  bool is_enforcing() const { return context_.mode == Mode::enforce; }

  bool draws_hours(const Membership& membership) const {
    return context_.role == Role::leader && is_enforcing() && is_strict(membership) && !review_.dry_run;
  }

  bool binds() const {
    return any_membership([&](const Membership& membership) {
      return is_ours(membership) && is_strict(membership) && membership.metering().looks_at(charge_.resource);
    });
  }

  // A ClusterQuota can see growth where Kubernetes sees none.
  bool grows_from(const Charge& earlier) const {
    return any_membership([&](const Membership& membership) {
      return is_larger(*membership.account, charge_, earlier) ||
             !membership.metering().sees_same_labels(earlier, charge_);
    });
  }

  bool changes_label_in_use() const {
    return any_membership([&](const Membership& one) { return !one.metering().sees_same_labels(*old_, charge_); });
  }

  bool enters_pool() const {
    return any_membership([&](const Membership& membership) {
      return (membership.account->pools_of(charge_) & ~membership.account->pools_of(*old_)) != 0;
    });
  }

  std::vector<const Quota*> limited_by() const {
    std::vector<const Quota*> quotas;
    for (const Membership& membership : memberships_) quotas.push_back(&membership.root());
    return quotas;
  }

  std::optional<std::string_view> still_counting() const {
    const auto is_syncing = [&](std::string_view resource) {
      return state_.coverage(resource).level == Coverage::Level::syncing;
    };
    if (is_syncing(object_->resource)) return object_->resource;
    // A pod's devices share their key with claims. A cluster that does not serve claims says so.
    const std::string_view claims = DeviceClaim::resource_name;
    const bool shares_key = review_.pod_spec && any_membership([&](const Membership& membership) {
                              return is_ours(membership) && membership.metering().looks_at(claims);
                            });
    return shares_key && settings_.is_sent(claims) && is_syncing(claims) && state_.coverage(claims).reason.empty()
               ? std::optional(claims)
               : std::nullopt;
  }

  void refuse(const Membership& membership, Finding finding) {
    finding.mode = membership.root().division.mode;
    if (!is_strict(membership)) return verdict_.let_pass.push_back(std::move(finding));
    if (verdict_.denials.size() < max_denials) verdict_.denials.push_back(std::move(finding));
    verdict_.action = Action::deny;
    verdict_.code = 403;
    verdict_.reason = "Forbidden";
  }

  Verdict with_let_pass(Verdict verdict) {
    verdict.let_pass = std::move(verdict_.let_pass);
    return verdict;
  }
  Verdict wait(std::string message) {
    return is_enforcing() ? with_let_pass(Verdict::retry(std::move(message), Action::wait)) : verdict_;
  }

  // A create under a name that exists cannot be stored, so it must hold no room. But the cache may be behind a delete.
  Verdict name_is_taken() {
    const std::string subject = fmt::format("{} {}", review_.resource, in_quotes(review_.name));
    if (context_.name_is_taken)
      return Verdict::deny({{Rule::repeated, subject + " already exists"}}, 409, "AlreadyExists");
    return Verdict::retry("allot could not find out whether " + subject + " still exists; try again", Action::look_up);
  }

  // A binding with no uid reaches whichever pod has the name by then, and it was judged for the earlier one.
  bool may_meet_earlier_binding(Reservations::OfName held) const {
    return std::any_of(held.begin(), held.end(), [&](const Reservation& binding) {
      if (binding.type != Reservation::Type::binding || binding.object->uid || as<Pod>(object_) == nullptr)
        return false;
      const Charge bound(*as<Pod>(object_)->bound_to(*binding.charge.pod()->traits.node));
      return any_membership([&](const Membership& one) { return is_larger(*one.account, bound, binding.charge); });
    });
  }

  void check_group_stays() {
    if (!old_ || old_->pod() == nullptr || charge_.pod() == nullptr) return;
    const auto fault = find_change_of_group(*old_->pod(), *charge_.pod());
    if (!fault) return;
    for (const Membership& membership : memberships_)
      if (const Quota& root = membership.root(); root.is_shared() && membership.metering().covers(charge_))
        refuse(membership, {Rule::immutable, fmt::format("failed quota: {}: {}", root.name, *fault), {}, root.ref()});
  }

  // The pods that a group lacks are like its largest, so they grow and move with a pod that is updated.
  std::optional<Groups::Change> change_of_group() const {
    auto change = ledger_.totals().books().groups.change_by(*object_, charge_, ledger_.totals().now());
    if (old_ && change && change->before.all.pod() == nullptr) change.reset();
    return change;
  }

  void check_specified() {
    if (!review_.pod_spec || charge_.pod() == nullptr) return;
    for (const Membership& membership : memberships_) {
      if (verdict_.denials.size() == max_denials || !membership.metering().covers(charge_)) continue;
      const Quota& root = membership.root();
      const bool has_new_marks = !old_ || !membership.metering().sees_same_labels(*old_, charge_);
      if (const auto fault = root.is_shared() && has_new_marks
                                 ? find_bad_marks(membership.metering(), *object_, *charge_.pod())
                                 : std::nullopt) {
        refuse(membership,
               {Rule::must_specify, fmt::format("failed quota: {}: {}", root.name, *fault), {}, root.ref()});
        continue;
      }
      const PoolSet pools = membership.account->pools_of(charge_);
      // A pod that only changes its labels cannot mend its containers.
      if (old_ && !review_.resizes && old_->has_same_scopes(charge_) && membership.metering().covers(*old_) &&
          membership.account->pools_of(*old_) == pools)
        continue;
      for (const Level* level = membership.level; level != nullptr; level = level->parent) {
        const Unspecified missing = find_unspecified(membership.metering(), *level, pools, *review_.pod_spec);
        if (missing.first_key.empty()) continue;
        refuse(membership, {.rule = Rule::must_specify,
                            .message = fmt::format("failed quota: {}: {}", level->quota->name, missing.sentence),
                            .quota = level->quota->ref(),
                            .key = missing.first_key});
        break;
      }
    }
  }

  // Such a claim is not charged, so it must be the only one of a pod that is charged as much.
  void check_claim_is_the_schedulers() {
    const auto& claim = *as<DeviceClaim>(object_);
    const auto* old = as<DeviceClaim>(review_.old_object);
    if (!claim.for_extended_resource || (old != nullptr && old->for_extended_resource) ||
        review_.user == scheduler_user)
      return;
    const std::string_view owner = std::string_view(review_.workload).substr(review_.workload.find('/') + 1);
    const Pod* pod = state_.get<Pod>(claim.ns, owner);
    constexpr std::size_t most_to_look_at = 4096;
    const ObjectStore& claims = state_.in(claim.resource, claim.ns);
    const bool is_first = pod != nullptr && pod->uid == claim.owner && claims.size() <= most_to_look_at &&
                          std::none_of(claims.begin(), claims.end(), [&](const ObjectPtr& other) {
                            return other->owner == claim.owner && other->name != claim.name &&
                                   as<DeviceClaim>(other) != nullptr && as<DeviceClaim>(other)->for_extended_resource;
                          });
    DeviceClaim plain = claim;
    plain.for_extended_resource = false;
    for (const Membership& membership : memberships_)
      for (const Meter& meter : membership.metering().meters()) {
        if (meter.device_classes.empty() ||
            Charge(plain).measure(meter) <= (is_first ? Charge(*pod).measure(meter) : Quantity()))
          continue;
        return refuse(
            membership,
            {.rule = Rule::exceeded_quota,
             .message = fmt::format("failed quota: {}: this claim is marked as the scheduler's for a pod's {}, and its "
                                    "owner is not charged for it",
                                    membership.root().name, meter.key.subject),
             .quota = membership.root().ref(),
             .key = meter.key.text});
      }
  }

  bool has_unknown_writes(const Membership& membership) const {
    const auto& unknown = ledger_.reservations().unknown();
    return std::any_of(unknown.begin(), unknown.end(), [&](const Object* writes) {
      return membership.metering().looks_at(writes->resource) && membership.account->members().contains(writes->ns);
    });
  }

  // Stored usage refuses for good. Reservations may yet come to nothing, so they only make a write wait.
  Verdict check_room() {
    const Object& object = *object_;
    const Object* stored = state_.find(object.resource, object.ns, object.name);
    const Charge stored_charge = stored != nullptr ? Charge(*stored) : Charge();
    const Books& books = ledger_.totals().books();
    const Write write{review_,
                      object,
                      charge_,
                      old_ ? &*old_ : nullptr,
                      stored != nullptr ? &stored_charge : nullptr,
                      ledger_.reservations().of(object),
                      change_of_group()};
    Room delay;
    for (const Membership& membership : memberships_) {
      if (verdict_.denials.size() == max_denials || !membership.metering().covers(charge_)) continue;
      Room room = find_room(membership, write, books, context_.now);
      if (Room hours = find_hours(membership, write, draws_hours(membership)); hours.fit > room.fit)
        room = std::move(hours);
      if (room.fit == Room::Fit::fits && has_unknown_writes(membership))
        room = {
            Room::Fit::owner_held_back,
            {Rule::try_again,
             fmt::format("quota {} had more writes in flight than allot could hand over when it restarted; try again",
                         membership.root().name)}};
      if (room.fit == Room::Fit::exceeded)
        refuse(membership, std::move(room.finding));
      else if (room.fit > delay.fit && is_strict(membership))
        delay = std::move(room);
    }
    if (!verdict_.allowed() || !is_enforcing() || !(context_.must_reserve || binds())) return verdict_;
    if (context_.role == Role::leader && !old_ && !review_.dry_run) {
      if (stored != nullptr && is_always_watched(object.resource) && grows_from(stored_charge) &&
          context_.name_is_taken.value_or(true))
        return name_is_taken();
      if (may_meet_earlier_binding(write.held))
        return wait("a binding of an earlier pod of this name may still be on its way; try again");
    }
    // A standby's reservations may be some that the leader has ended.
    if (delay.fit == Room::Fit::fits || context_.role == Role::follower) return reserve();
    Verdict verdict =
        with_let_pass(Verdict::retry("", delay.fit == Room::Fit::held_by_reservations ? Action::wait : Action::deny));
    verdict.denials = {std::move(delay.finding)};
    return verdict;
  }

  Verdict reserve() {
    // An old object without a version, which only a review typed by hand has, is settled by any stored version.
    ResourceVersion old_version = review_.old_object ? review_.old_object->resource_version : 0;
    if (type_ == Reservation::Type::binding) old_version = 1;  // It is no create, and names no version.
    Reservation reservation{object_, old_version, context_.now, type_, charge_};
    const auto reads_labels = [](const Membership& one) { return !one.metering().pod_labels().empty(); };
    if (auto* pod = std::get_if<PodCharge>(&reservation.charge.kind);
        pod != nullptr && pod->traits.marks->group_size <= 0 && !any_membership(reads_labels))
      pod->forget_labels();
    Verdict verdict = hold_room(ledger_, settings_, review_, context_, std::move(reservation));
    if (!verdict.allowed()) return with_let_pass(std::move(verdict));
    for (const Membership& membership : memberships_)
      if (draws_hours(membership)) draw_hours(membership, charge_, old_ ? &*old_ : nullptr);
    return verdict_;
  }

  const State& state_;
  Ledger& ledger_;
  const QuotaSettings& settings_;
  const Review& review_;
  const Context& context_;
  const Totals::Memberships memberships_;
  ObjectPtr object_;
  Charge charge_;
  std::optional<Charge> old_;
  Reservation::Type type_ = Reservation::Type::write;
  Verdict verdict_;
};

}  // namespace

// Subresources are ignored, except a resize and a binding.
Verdict judge_quota(const State& state, Ledger& ledger, const QuotaSettings& settings, const Review& review,
                    const Context& context) {
  if (review.grace_seconds && review.resource == Pod::resource_name) return judge_grace(ledger.totals(), review);
  if (!review.object || review.ns.empty()) return Verdict::allow();
  if (const auto* binding = as<Binding>(review.object))
    return QuotaCheck(state, ledger, settings, review, context).judge_binding(*binding);
  if ((!review.subresource.empty() && !review.resizes) || is_standard_object(review)) return Verdict::allow();
  if (review.is_policy())
    if (Verdict verdict = judge_policy_size(state, review); !verdict.allowed()) return verdict;
  return QuotaCheck(state, ledger, settings, review, context).judge_write();
}

}  // namespace allot
