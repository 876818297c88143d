// The reserve, groups, caps by label and units, against a plain recount that shares no code with quota/.

#include <numeric>

#include "dice.h"
#include "team.h"

namespace allot::budgets_property_test {

using namespace sample;

constexpr int group_size = 3;
constexpr int replicas = 2;

struct PlainPod {
  std::string name;
  std::string ns;
  int cpu = 0;
  int gpus = 0;
  std::string user;
  std::string model;  // What it is pinned to, or empty.
  bool is_bound = false;
  std::string group;
  bool is_of_workload = false;
  int version = 0;

  // A cpu costs 1, a GPU of the pool h100 costs 5, and one of t4 costs 2.
  int credits() const { return cpu + gpus * (model == "t4" ? 2 : 5); }

  TeamPod written() const {
    std::string placement = model.empty() ? "" : "'nodeSelector':{'gpu':'" + model + "'},";
    if (is_bound) placement = "'nodeName':'" + model + "',";
    return {.name = name,
            .requests = fmt::format("'cpu':'{}','x.io/gpu':'{}'", cpu, gpus),
            .ns = ns,
            .labels = fmt::format("'user':'{}'{}", user, group.empty() ? "" : ",'allot.dev/group':'" + group + "'"),
            .group_size = group.empty() ? 0 : group_size,
            .owner = is_of_workload ? "web" : "",
            .more_spec = placement,
            .version = version};
  }
};

using Pods = std::vector<PlainPod>;
using Picks = std::function<bool(const PlainPod&)>;

// Each name counts once, by its dearest version among those picked.
int used(const Pods& pods, const Picks& picks) {
  std::map<std::string, int> by_name;
  for (const PlainPod& pod : pods)
    if (picks(pod)) by_name[pod.name] = std::max(by_name[pod.name], pod.credits());
  return std::accumulate(by_name.begin(), by_name.end(), 0, [](int sum, auto& one) { return sum + one.second; });
}

// The pods of a group are all alike.
int awaited(const Pods& pods, const Picks& picks) {
  std::map<std::string, std::pair<int, int>> groups;
  for (const PlainPod& pod : pods)
    if (!pod.group.empty() && picks(pod)) groups[pod.group] = {groups[pod.group].first + 1, pod.credits()};
  int sum = 0;
  for (const auto& [name, group] : groups) sum += std::max(group_size - group.first, 0) * group.second;
  return sum;
}

class Budgets : Team {
 public:
  explicit Budgets(unsigned seed) : dice_(seed) {
    for (const std::string model : {"h100", "t4"})
      state.put(object("nodes", namespace_text(model, "'gpu':'" + model + "'")));
    for (const std::string ns : {"a", "b", "c"}) relabel_namespace(ns);
    state.put(object("replicasets.apps", fmt::format("{{'metadata':{{'name':'web','uid':'web'}},'spec':{{'replicas':{},"
                                                     "'template':{{'spec':{{'containers':[{{'name':'c'}}]}}}}}}}}",
                                                     replicas)));
    edit_limits();
    judge.ledger.count_in_slices(dice_.one_of<std::size_t>({Totals::at_once, 20}));
  }

  void step() {
    const int choice = dice_.below(100);
    if (choice < 45) {
      try_write(new_pod(), nullptr);
    } else if (choice < 55) {
      relabel_pod();
    } else if (choice < 77) {
      finish_write();
    } else if (choice < 86) {
      remove_pod();
    } else if (choice < 91) {
      bind_pod();
    } else if (choice < 95) {
      relabel_namespace(dice_.one_of({"a", "b", "c"}));
    } else if (choice < 98) {
      hand_reservations_over();
    } else {
      edit_limits();
    }
    if (dice_.percent(70))
      while (judge.ledger.totals().is_counting()) judge.ledger.count_on();
  }

  std::map<std::string, int> seen;  // How often each kind of answer was compared.

 private:
  struct PlainLimit {
    int hard;
    int reserve;
    Picks picks;
  };

  void edit_limits() {
    hard_ = dice_.between(25, 60);
    reserve_ = dice_.between(0, 12);
    for (int* cap : {&user_cap_, &anns_cap_, &project_cap_, &share_user_cap_}) *cap = dice_.between(10, 40);
    const auto credits = [](int amount) { return fmt::format("{{'unit.allot.dev/credits':{}}}", amount); };
    set_quota(fmt::format(
        "'hard':{},'reserve':{{'amounts':{}}},'sharesFrom':'leads','perLabel':[{{'pod':'user','hard':{},'overrides':{{'"
        "ann':{}}}}},"
        "{{'namespace':'project','hard':{}}}],'pools':{{'h100':{{'nodeSelector':{{'matchLabels':{{'gpu':'h100'}}}}}},'"
        "t4':{{"
        "'nodeSelector':{{'matchLabels':{{'gpu':'t4'}}}}}}}},'units':{{'credits':[{{'key':'cpu','weight':1}},{{'key':"
        "'h100.pool.allot.dev/requests.x.io/gpu','weight':5}},{{'key':'t4.pool.allot.dev/requests.x.io/"
        "gpu','weight':2}}]}}",
        credits(hard_), credits(reserve_), credits(user_cap_), credits(anns_cap_), credits(project_cap_)));
    put_share(share_text("leads", "lab", "team", "'lab':'yes'",
                         fmt::format("'perLabel':[{{'pod':'user','hard':{}}}]", credits(share_user_cap_))));
  }

  void relabel_namespace(const std::string& ns) {
    is_member_[ns] = dice_.percent(90);
    is_in_lab_[ns] = dice_.percent(50);
    project_[ns] = dice_.one_of({"p", "q"});
    state.put(team_namespace(ns, fmt::format("'team':'{}','lab':'{}','project':'{}'", is_member_[ns] ? "x" : "y",
                                             is_in_lab_[ns] ? "yes" : "no", project_[ns])));
  }

  std::vector<PlainLimit> limits_of(const PlainPod& pod) {
    if (!is_member_[pod.ns]) return {};
    const auto among_members = [this](const Picks& picks) -> Picks {
      return [this, picks](const PlainPod& one) { return is_member_[one.ns] && picks(one); };
    };
    std::vector<PlainLimit> limits{
        {hard_, reserve_, among_members([](auto&) { return true; })},
        {pod.user == "ann" ? anns_cap_ : user_cap_, 0, among_members([&](auto& one) { return one.user == pod.user; })},
        {project_cap_, 0, among_members([&](auto& one) { return project_[one.ns] == project_[pod.ns]; })}};
    if (is_in_lab_[pod.ns])
      limits.push_back(
          {share_user_cap_, 0, among_members([&](auto& one) { return is_in_lab_[one.ns] && one.user == pod.user; })});
    return limits;
  }

  Pods pods(bool with_in_flight) const {
    Pods all;
    for (const auto& [name, pod] : stored_) all.push_back(pod);
    if (with_in_flight) all.insert(all.end(), in_flight_.begin(), in_flight_.end());
    return all;
  }

  int growth_of(const PlainPod& pod) const {
    std::map<std::string, int> siblings;
    for (const PlainPod& one : pods(true))
      if (one.is_of_workload) siblings.emplace(one.name, one.credits());
    std::vector<int> sizes;
    for (const auto& [name, size] : siblings) sizes.push_back(size);
    std::sort(sizes.rbegin(), sizes.rend());
    return pod.is_of_workload && sizes.size() >= replicas ? std::max(pod.credits() - sizes[replicas - 1], 0)
                                                          : pod.credits();
  }

  bool fits(const PlainPod& pod, const PlainPod* old, bool with_in_flight) {
    const Pods before = pods(with_in_flight);
    Pods after = before;
    after.push_back(pod);
    for (const auto& [hard, reserve, picks] : limits_of(pod)) {
      if (old != nullptr && picks(*old)) continue;
      const int taken = used(before, picks) + awaited(before, picks);
      const int need = used(after, picks) + awaited(after, picks) - taken;
      if (used(after, picks) > hard) return false;
      if (awaited(after, picks) < awaited(before, picks) || taken + need <= hard - reserve) continue;
      const int growth = need - pod.credits() + growth_of(pod);
      if (taken + need > hard || (growth > 0 && taken + growth > hard - reserve)) return false;
      ++seen["takes the reserve"];
    }
    return true;
  }

  PlainPod new_pod() {
    PlainPod pod{.name = fmt::format("web-{}", ++count_),
                 .ns = dice_.one_of({"a", "b", "c"}),
                 .cpu = dice_.between(1, 4),
                 .gpus = dice_.below(2),
                 .user = dice_.one_of({"ann", "bo", "cy"}),
                 .model = dice_.one_of({"", "h100", "t4"})};
    if (dice_.percent(30)) {
      const int group = dice_.below(3);
      return {pod.name, group == 0 ? "a" : "b", 1 + group, 0, group == 1 ? "ann" : "bo", "",
              false,    std::to_string(group)};
    }
    pod.is_of_workload = pod.ns == "a";
    return pod;
  }

  void try_write(const PlainPod& pod, const PlainPod* old) {
    const bool can_compare = !judge.ledger.totals().is_counting();
    const int expected = fits(pod, old, true) ? 200 : fits(pod, old, false) ? 429 : 403;
    const std::size_t open_before = judge.ledger.reservations().size();
    const Verdict verdict = ask(write("pods", pod.written().text(), old != nullptr ? old->written().text() : "null"),
                                replica_set_controller);
    if (can_compare && verdict.code != expected)
      FAIL("got " << verdict.code << " for " << expected << ": " << pod.written().text() << "\n"
                  << verdict.denial().value_or(""));
    for (const std::string word : {"for groups", "limit for user", "limit for project", "reserve:", "settle"})
      seen[word] += can_compare && verdict.denial().value_or("").find(word) != std::string::npos ? 1 : 0;
    if (!verdict.allowed()) return;
    if (judge.ledger.reservations().size() > open_before)
      in_flight_.push_back(pod);
    else
      keep(pod);
  }

  void keep(PlainPod pod) {
    pod.version = ++count_;
    std::erase_if(in_flight_, [&](const PlainPod& one) { return one.name == pod.name; });
    store((stored_[pod.name] = pod).written());
  }

  // One that is in no group, and has no write in flight.
  const PlainPod* some_settled_pod() {
    if (stored_.empty()) return nullptr;
    const PlainPod& pod = dice_.among(stored_).second;
    const bool is_busy =
        std::any_of(in_flight_.begin(), in_flight_.end(), [&](auto& one) { return one.name == pod.name; });
    return is_busy || !pod.group.empty() ? nullptr : &pod;
  }

  void relabel_pod() {
    const PlainPod* old = some_settled_pod();
    if (old == nullptr) return;
    PlainPod pod = *old;
    pod.user = pod.user == "ann" ? "bo" : "ann";
    try_write(pod, old);
  }

  void bind_pod() {
    const PlainPod* unbound = some_settled_pod();
    if (unbound == nullptr) return;
    PlainPod pod = *unbound;
    if (pod.model.empty()) pod.model = dice_.one_of({"h100", "t4"});
    pod.is_bound = true;
    const Account& account = *judge.ledger.totals().find({"", "team"});
    const auto charge_of = [&](const PlainPod& one) {
      return account.measure(*object("pods", one.written().text())).at(0);
    };
    if (charge_of(pod) > charge_of(*unbound)) FAIL("a binding raised the charge of " << unbound->written().text());
    keep(pod);
  }

  void finish_write() {
    if (in_flight_.empty()) return;
    const PlainPod pod = dice_.among(in_flight_);
    if (dice_.percent(75)) return keep(pod);
    std::erase_if(in_flight_, [&](const PlainPod& one) { return one.name == pod.name; });
    for (const Reservation& open : judge.ledger.all())
      if (open.object->name == pod.name) judge.ledger.release(open);
  }

  void remove_pod() {
    if (stored_.empty()) return;
    const PlainPod pod = dice_.among(stored_).second;
    stored_.erase(pod.name);
    std::erase_if(in_flight_, [&](const PlainPod& one) { return one.name == pod.name; });
    state.erase("pods", pod.ns, pod.name);
  }

  Dice dice_;
  int hard_ = 0, reserve_ = 0, user_cap_ = 0, anns_cap_ = 0, project_cap_ = 0, share_user_cap_ = 0;
  std::map<std::string, bool> is_member_, is_in_lab_;
  std::map<std::string, std::string> project_;
  std::map<std::string, PlainPod> stored_;
  Pods in_flight_;
  int count_ = 0;
};

TEST_CASE("with a reserve, groups, caps by label and a unit over pools, each verdict is that of a plain recount") {
  std::map<std::string, int> seen;
  for (unsigned seed = 1; seed <= 60; ++seed) {
    INFO("seed " << seed);
    Budgets budgets(seed);
    for (int step = 0; step < 150; ++step) budgets.step();
    for (const auto& [kind, count] : budgets.seen) seen[kind] += count;
  }
  for (const std::string kind :
       {"takes the reserve", "for groups", "limit for user", "limit for project", "reserve:", "settle"}) {
    INFO(kind);
    CHECK(seen[kind] > 20);
  }
}

}  // namespace allot::budgets_property_test
