#include "quota/forecast/plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>

#include "admission/objects/claim.h"

namespace allot::forecasting {
namespace {

using Type = Workload::Type;

constexpr std::string_view replica_sets = Workload::resource_of(Type::replica_set);

template <class Visit>
void for_each_prefixed(const Shelf& objects, std::string_view prefix, Visit visit) {
  for (auto at = objects.lower_bound(prefix); at != objects.end() && (*at)->name.starts_with(prefix); ++at) visit(**at);
}

void add_gauges(const ModelPod& model, Budget& budget) {
  budget.add_gauge("pods");
  for (const auto& entry : model.pod.footprint->requests) budget.add_gauge("requests." + entry.name);
  for (const auto& entry : model.pod.footprint->limits) budget.add_gauge("limits." + entry.name);
  if (model.ephemeral_claims.empty() && model.lasting_claims.empty()) return;
  budget.add_gauge(Claim::resource_name);
  budget.add_gauge("requests.storage");
}

// Fills in a Plan from the state.
class Planner {
 public:
  Planner(const Scene& scene, Plan& plan)
      : scene_(scene), plan_(plan), workload_(plan.workload), wanted_(plan.wanted.pods) {
    replaces_pods_ = workload_.strategy.type != Strategy::Type::keep && !workload_.paused;
  }

  void run() {
    drop_stand_ins();
    const bool has_replica_set = take_pods();
    if (workload_.type == Type::deployment && !workload_.paused && !has_replica_set) need_replica_set();
    // The order in which old pods go is not known, and the small ones first is the worst case.
    for (const auto& [cost, count] : old_by_cost_) plan_.old.push_back({count, cost});
    plan_.rolls = replaces_pods_ && wanted_ > 0 && (plan_.template_changed || !plan_.old.empty());

    plan_.faults = plan_.model.faults;
    const bool admissible = plan_.faults.empty() && !plan_.no_replica_set;
    plan_.replacements = {std::min(old_pods_, wanted_ - plan_.kept), plan_.cost, admissible};
    const Batch missing{wanted_ - plan_.kept - plan_.replacements.count, plan_.cost, admissible};
    if (plan_.model.lasting_claims.empty()) {
      plan_.missing = {missing};
    } else {
      add_lasting_claims(missing);
    }
    if (plan_.rolls && plan_.template_changed && workload_.type != Type::stateful_set) top_up_old_pods();
  }

 private:
  const Shelf& stored(std::string_view resource) const { return scene_.state.in(resource, workload_.ns); }

  void drop_stand_ins() {
    for (const auto resource : {Pod::resource_name, Claim::resource_name, replica_sets})
      for_each_prefixed(stored(resource), stand_in_prefix(workload_), [&](const Object& stand_in) {
        add_times(plan_.others, plan_.budget.cost(stand_in), -1);
        plan_.dropped.push_back(&stand_in);
      });
  }

  // The index among a StatefulSet's wanted ordinals that `name` ends in.
  std::optional<std::int64_t> index_of(std::string_view name, std::size_t prefix_size) const {
    const std::string_view digits = name.substr(std::min(prefix_size, name.size()));
    std::int64_t ordinal = -1;
    std::from_chars(digits.data(), digits.data() + digits.size(), ordinal);
    if (ordinal < workload_.first_ordinal || ordinal - workload_.first_ordinal >= wanted_ ||
        digits != std::to_string(ordinal))
      return std::nullopt;
    return ordinal - workload_.first_ordinal;
  }

  // Returns whether it has a ReplicaSet or Job of its template.
  bool take_pods() {
    std::vector<std::pair<const Pod*, bool>> pods;
    const auto add = [&](const Object* object, bool current) {
      if (const auto* pod = as<Pod>(object); pod != nullptr && pod->ns == workload_.ns) pods.emplace_back(pod, current);
    };
    bool has_current = false;
    for (const Object* child : scene_.owners.children(workload_)) {
      add(child, !plan_.template_changed);
      const auto* middle = as<Workload>(child);
      if (middle == nullptr || middle->ns != workload_.ns) continue;
      const bool current =
          middle->revision == Revision() ? !plan_.template_changed : middle->revision == workload_.revision;
      has_current = has_current || current;
      for (const Object* grandchild : scene_.owners.children(*middle)) add(grandchild, current);
    }
    // If some must go, the same ones go in every run.
    if (std::ssize(pods) > wanted_)
      std::sort(pods.begin(), pods.end(), [](const auto& a, const auto& b) { return a.first->name < b.first->name; });
    for (const auto& [pod, current] : pods) take(*pod, current);
    return has_current;
  }

  void take(const Pod& pod, bool current) {
    std::vector<const Object*> parts{&pod};
    Amounts cost = plan_.budget.cost(pod);
    for (const PodVolume& volume : pod.volumes) {
      if (!volume.claim_template) continue;
      const auto* claim = scene_.state.get<Claim>(pod.ns, volume.claim_name(pod.name));
      if (claim == nullptr) continue;
      parts.push_back(claim);
      add_times(cost, plan_.budget.cost(*claim), 1);
    }
    add_times(plan_.others, cost, -1);

    bool stays = current || !replaces_pods_;
    bool surplus = pod.deleting || workload_.type == Type::cron_job;
    if (workload_.type == Type::stateful_set) {
      const auto index = index_of(pod.name, workload_.name.size() + 1);
      surplus = surplus || !index;
      if (!surplus) {
        occupied_.push_back(*index);
        stays = stays || *index < workload_.strategy.partition;
      }
    }
    if (surplus || (stays && plan_.kept == wanted_)) {
      plan_.dropped.insert(plan_.dropped.end(), parts.begin(), parts.end());
    } else if (stays) {
      ++plan_.kept;
      add_times(plan_.kept_cost, cost, 1);
    } else {
      plan_.replaced.insert(plan_.replaced.end(), parts.begin(), parts.end());
      ++old_by_cost_[cost];
      ++old_pods_;
    }
  }

  void need_replica_set() {
    Object& replica_set = plan_.replica_set.emplace();
    replica_set.resource = replica_sets;
    replica_set.ns = workload_.ns;
    const Walk outcome =
        walk(plan_.budget, {.staying = plan_.others, .arriving = {{1, plan_.budget.cost(replica_set)}}}, 0);
    if (outcome.refusal) plan_.no_replica_set = outcome.refusal->line;
  }

  // A missing ordinal pays for each claim that it does not have yet. Runs of ordinals with none are one batch.
  void add_lasting_claims(Batch bare) {
    struct Saving {
      Amounts cost;
      std::size_t faulty = 0;
    };
    std::sort(occupied_.begin(), occupied_.end());
    std::map<std::int64_t, Saving> savings;  // By place among the missing ordinals.
    std::size_t faulty = 0;
    for (const ModelPod::LastingClaim& lasting : plan_.model.lasting_claims) {
      const Amounts cost = plan_.budget.cost(lasting.claim);
      const std::size_t is_faulty = lasting.faults.empty() ? 0 : 1;
      const std::string prefix = fmt::format("{}-{}-", lasting.claim.name, workload_.name);
      std::vector<std::int64_t>& places = plan_.claimed.emplace_back();
      for_each_prefixed(stored(Claim::resource_name), prefix, [&](const Object& claim) {
        const auto index = index_of(claim.name, prefix.size());
        if (!index) return;
        add_times(plan_.own_claims, plan_.budget.cost(claim), 1);
        const auto next = std::lower_bound(occupied_.begin(), occupied_.end(), *index);
        if (next != occupied_.end() && *next == *index) return;
        places.push_back(*index - (next - occupied_.begin()));
        Saving& saving = savings.try_emplace(places.back(), Saving{plan_.budget.nothing()}).first->second;
        add_times(saving.cost, cost, 1);
        saving.faulty += is_faulty;
      });
      std::sort(places.begin(), places.end());
      add_times(bare.cost, cost, 1);
      faulty += is_faulty;
      if (std::ssize(places) < bare.count)
        plan_.faults.insert(plan_.faults.end(), lasting.faults.begin(), lasting.faults.end());
    }
    add_times(plan_.others, plan_.own_claims, -1);

    std::int64_t done = 0;
    for (const auto& [place, saving] : savings) {
      if (place >= bare.count) break;
      plan_.missing.push_back({place - done, bare.cost, bare.admissible && faulty == 0});
      plan_.missing.push_back({1, bare.cost, bare.admissible && faulty == saving.faulty});
      add_times(plan_.missing.back().cost, saving.cost, -1);
      done = place + 1;
    }
    plan_.missing.push_back({bare.count - done, bare.cost, bare.admissible && faulty == 0});
  }

  // The old template has a head start: a Deployment even scales its old ReplicaSet to a new `replicas` first.
  void top_up_old_pods() {
    Batch more = plan_.earlier;
    const std::int64_t target = workload_.type == Type::deployment ? wanted_ : std::min(wanted_, more.count);
    if (more.count == 0) return;
    more.count = std::max<std::int64_t>(0, target - old_pods_ - plan_.kept);
    Course course = plan_.rolling();
    course.arriving = {more};
    more.count = walk(plan_.budget, course, std::numeric_limits<std::int64_t>::max()).made;
    plan_.old.insert(plan_.old.begin(), std::move(more));
  }

  const Scene& scene_;
  Plan& plan_;
  const Workload& workload_;
  std::int64_t wanted_;
  bool replaces_pods_ = false;
  std::int64_t old_pods_ = 0;
  std::map<Amounts, std::int64_t> old_by_cost_;
  std::vector<std::int64_t> occupied_;  // The indexes of a StatefulSet that have a pod.
};

}  // namespace

Plan::Plan(const Scene& scene, const Policy& policy, const Workload& after, const Workload* before, bool gauges)
    : workload(after),
      wanted(pods_wanted(scene, after)),
      model(make_model_pod(scene, policy, after)),
      budget(scene, policy) {
  if (gauges) add_gauges(model, budget);
  cost = model.cost(budget);
  others = budget.used();
  own_claims = kept_cost = earlier.cost = budget.nothing();
  if (before == &after) {
    earlier = {wanted.pods, cost, model.faults.empty()};
  } else if (before != nullptr && before->pod_template) {
    const ModelPod was = make_model_pod(scene, policy, *before);
    earlier = {pods_wanted(scene, *before).pods, was.cost(budget), was.faults.empty()};
    template_changed = before->revision != after.revision;
  }
  Planner(scene, *this).run();
}

Course Plan::settling() const {
  Course course{others, kept, {}, {replacements}};
  add_times(course.staying, own_claims, 1);
  add_times(course.staying, kept_cost, 1);
  course.arriving.insert(course.arriving.end(), missing.begin(), missing.end());
  return course;
}

Course Plan::rolling() const {
  Course course = settling();
  course.leaving = old;
  std::rotate(course.arriving.begin(), course.arriving.begin() + 1, course.arriving.end());
  return course;
}

Course Plan::recreating() const {
  Course course = settling();
  add_times(course.staying, kept_cost, -1);
  course.arriving.front().count += std::exchange(course.kept, 0);
  course.arriving.front().admissible = model.faults.empty();
  return course;
}

Course Plan::rolling_again() const { return {others, 0, {{wanted.pods, cost}}, {{wanted.pods, cost}}}; }

std::string stand_in_prefix(const Workload& workload) { return fmt::format("{}/{}/", workload.kind(), workload.name); }

}  // namespace allot::forecasting
