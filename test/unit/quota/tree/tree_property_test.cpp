#include <catch2/catch.hpp>

#include "dice.h"
#include "plain_tree.h"
#include "reviews.h"

namespace allot::tree_property_test {

using namespace std::chrono_literals;
using plain::Amounts;
using plain::Key;
using plain::Name;
using plain::operator+;

struct PlainPod {
  Name name;
  int cpu = 0;  // In thousandths.
  bool shuns_gpus = false;
  std::string node;
  int version = 0;
};

// The real ledger, and beside it plain lists of all that it has been told.
class Organisation {
 public:
  explicit Organisation(unsigned seed) : dice_(seed) {
    judge_.advance_to(now_);
    for (const std::string ns : {"leads", "deputies", "n1", "n2", "n3", "n4"}) relabel(ns);
    edit_root();
    if (dice_.percent(10)) add_chain();
    for (int shares = dice_.below(10); shares > 0; --shares) edit_share();
    judge_.ledger.count_in_slices(dice_.one_of<std::size_t>({Totals::at_once, 20, 200}));
  }

  void step() {
    const int choice = dice_.below(100);
    if (choice < 45)
      write();
    else if (choice < 67)
      finish_write(dice_.percent(75));
    else if (choice < 73)
      remove_pod();
    else if (choice < 76)
      schedule_pod();
    else if (choice < 78)
      relabel_node();
    else if (choice < 84)
      relabel(dice_.among(policy_.namespaces).first);
    else if (choice < 92)
      edit_share();
    else if (choice < 94)
      remove_share();
    else if (choice < 96)
      edit_root();
    else
      judge_.advance_to(now_ += 1s * dice_.below(10));
    // Otherwise the next change comes while the last is still being counted.
    if (dice_.percent(60))
      while (judge_.ledger.totals().is_counting()) judge_.ledger.count_on();
    if (!judge_.ledger.totals().is_counting() && dice_.percent(30)) compare_totals();
  }

  std::map<int, int> verdicts;  // How often each code was compared.
  int refused_for_floors = 0;

 private:
  plain::Labels some_labels(int percent) {
    plain::Labels labels;
    for (const std::string key : {"team", "tier"})
      if (dice_.percent(percent)) labels[key] = dice_.one_of({"a", "b"});
    return labels;
  }
  plain::Limits some_limits(int percent, int most) {
    plain::Limits limits;
    for (const Key key : plain::keys)
      if (dice_.percent(key == plain::cpu ? percent : percent / 2))
        limits[key] = key == plain::cpu ? 500 * dice_.below(2 * most + 1) : 1000 * dice_.below(most + 1);
    return limits;
  }
  void give_limits(plain::Node& node, int percent, int most) {
    node.cpu_key = dice_.one_of({"cpu", "requests.cpu"});
    node.hard = some_limits(percent, most);
    node.per_namespace = some_limits(10, 8);
    for (const auto& [key, amount] : node.hard) {
      if (!node.per_namespace.contains(key) && dice_.percent(15))
        node.per_namespace_percent[key] = dice_.between(30, 100);
      if (dice_.percent(20)) node.raises.push_back({{{key, 1000 * dice_.between(1, 3)}}, now_ + 1s * dice_.below(20)});
    }
  }

  void relabel(const std::string& ns) {
    plain::Labels& labels = policy_.namespaces[ns] = some_labels(80);
    if (dice_.percent(90)) labels["dept"] = "ml";
    judge_.state.put(plain::namespace_object(ns, labels));
  }

  void edit_root() {
    policy_.root = {.name = policy_.root.name, .shares_from = dice_.percent(95) ? "leads" : ""};
    if (dice_.percent(70)) policy_.root.selector["dept"] = "ml";
    give_limits(policy_.root, 95, 16);
    judge_.state.put(policy_.root.object());
  }

  void put_share(const plain::Node& share) { judge_.state.put((policy_.shares[share.name] = share).object()); }

  // Some stand in the wrong namespace, have no parent, or form a cycle.
  void edit_share() {
    const plain::Node& parent =
        policy_.shares.empty() || dice_.percent(50) ? policy_.root : dice_.among(policy_.shares).second;
    const auto some_lead = [&] { return dice_.one_of({"leads", "deputies"}); };
    plain::Node share{.name = {dice_.percent(90) && !parent.shares_from.empty() ? parent.shares_from : some_lead(),
                               fmt::format("s{}", dice_.below(6))},
                      .parent = parent.name,
                      .selector = some_labels(55),
                      .floor = some_limits(70, 5),
                      .shares_from = dice_.percent(80) ? some_lead() : ""};
    give_limits(share, 40, 10);
    put_share(share);
  }

  // Its last two are too deep to bind.
  void add_chain() {
    Name parent = policy_.root.name;
    for (int depth = 1; depth <= 10; ++depth) {
      plain::Node share{{"leads", fmt::format("d{}", depth)},
                        parent,
                        {{"team", "a"}},
                        {{plain::cpu, 1000 * (10 - depth)}},
                        some_limits(80, 3)};
      share.shares_from = "leads";
      put_share(share);
      parent = share.name;
    }
  }

  void remove_share() {
    if (policy_.shares.empty()) return;
    const Name name = dice_.among(policy_.shares).first;
    policy_.shares.erase(name);
    judge_.state.erase(Quota::share_resource_name, name.first, name.second);
  }

  void relabel_node() {
    const std::string name = dice_.one_of({"x", "y"});
    if (dice_.percent(20)) {
      has_gpus_.erase(name);
      return judge_.state.erase("nodes", "", name);
    }
    has_gpus_[name] = dice_.percent(50);
    judge_.state.put(sample::object("nodes", sample::namespace_text(name, has_gpus_[name] ? "'gpu':'yes'" : "")));
  }

  static sample::PodShape shape_of(const PlainPod& pod) {
    return {.name = pod.name.second,
            .cpu = fmt::format("{}m", pod.cpu),
            .ns = pod.name.first,
            .version = pod.version,
            .more_spec =
                fmt::format("'nodeName':'{}','nodeSelector':{{{}}},", pod.node, pod.shuns_gpus ? "'gpu':'no'" : "")};
  }
  Amounts amounts_of(const PlainPod& pod) const {
    const bool in_pool = pod.node.empty() ? !pod.shuns_gpus : !has_gpus_.contains(pod.node) || has_gpus_.at(pod.node);
    return {pod.cpu, 1000, in_pool ? 1000 : 0};
  }

  // With `written` in the place of what is stored under its name, or beside what is in flight there.
  plain::Usage usage(bool with_in_flight, const PlainPod* written = nullptr) const {
    std::map<Name, Amounts> charges;
    const auto charge = [&](const PlainPod& pod) {
      charges[pod.name] = plain::larger_of(charges[pod.name], amounts_of(pod));
    };
    for (const auto& [name, pod] : stored_) charge(pod);
    for (const auto& [name, pod] : in_flight_)
      if (with_in_flight) charge(pod);
    if (written != nullptr) charge(*written);
    plain::Usage sums;
    for (const auto& [name, amounts] : charges) sums[name.first] = sums[name.first] + amounts;
    return sums;
  }

  void write() {
    const PlainPod* old = !stored_.empty() && dice_.percent(25) ? &dice_.among(stored_).second : nullptr;
    PlainPod pod = old != nullptr
                       ? *old
                       : PlainPod{.name = {dice_.among(policy_.namespaces).first, fmt::format("p{}", ++count_)},
                                  .shuns_gpus = dice_.percent(50),
                                  .node = dice_.one_of({"", "", "", "x", "y"})};
    pod.cpu = dice_.one_of({0, 1, 250, 500, 1000, 1000, 2000, 3000});
    const Review review =
        old != nullptr ? sample::resize(shape_of(*old), shape_of(pod).cpu) : sample::create(shape_of(pod));
    const std::optional<int> expected =
        judge_.ledger.totals().is_counting() ? std::nullopt : std::optional(recount(pod, old));

    const Verdict verdict = judge_.judge(review, {.role = Role::leader});
    if (expected && verdict.code != *expected)
      FAIL("got " << verdict.code << " for " << *expected << ": " << sample::pod_text(shape_of(pod)) << "\n"
                  << verdict.denial().value_or("") << "\n"
                  << policy_text());
    if (expected) ++verdicts[verdict.code];
    if (expected == 403 && verdict.denial()->find("kept for others") != std::string::npos) ++refused_for_floors;

    // Only a write that no quota looks at, or that does not grow, may go without a reservation.
    if (!verdict.allowed()) return;
    const bool grows = old == nullptr || pod.cpu > old->cpu;
    const Totals::Memberships memberships = judge_.ledger.totals().memberships(pod.name.first);
    if (grows && !memberships.empty() && memberships.front().metering().looks_at("pods"))
      in_flight_.emplace(pod.name, pod);
    else
      store(pod);
  }

  int recount(const PlainPod& pod, const PlainPod* old) const {
    std::vector<Key> grown;
    for (const Key key : plain::keys)
      if (amounts_of(pod)[key] > (old != nullptr ? amounts_of(*old)[key] : 0)) grown.push_back(key);
    const plain::Tree tree(policy_, now_);
    const auto fits = [&](bool with_in_flight) {
      return tree.admits(pod.name.first, grown, usage(with_in_flight, &pod));
    };
    return fits(true) ? 200 : fits(false) ? 429 : 403;
  }

  // No other write to that name can be stored after it.
  void store(PlainPod pod) {
    pod.version = ++count_;
    in_flight_.erase(pod.name);
    judge_.state.put(sample::pod(shape_of(stored_[pod.name] = pod)));
  }

  void finish_write(bool is_stored) {
    if (in_flight_.empty()) return;
    const PlainPod pod = dice_.among(in_flight_).second;
    if (is_stored) return store(pod);
    in_flight_.erase(pod.name);
    const Object* found = judge_.state.find("pods", pod.name.first, pod.name.second);
    for (const Reservation& open : judge_.ledger.all())
      if (open.object->name == pod.name.second) judge_.ledger.settle(open, found, count_);
  }

  void remove_pod() {
    if (stored_.empty()) return;
    const Name name = dice_.among(stored_).first;
    stored_.erase(name);
    in_flight_.erase(name);
    judge_.state.erase("pods", name.first, name.second);
  }

  void schedule_pod() {
    if (stored_.empty()) return;
    PlainPod pod = dice_.among(stored_).second;
    if (pod.node.empty()) pod.node = dice_.one_of({"x", "y"});
    store(pod);
  }

  std::string policy_text() const {
    std::string text = policy_.root.text();
    for (const auto& [name, share] : policy_.shares) text += "\n" + share.text();
    return text;
  }

  void compare_totals() const {
    const plain::Tree tree(policy_, now_);
    const Account& account = *judge_.ledger.totals().find({"", "org"});
    if (account.levels().size() != tree.branches().size()) FAIL("other shares bind than should:\n" << policy_text());
    for (const Side side : {&Tally::stored, &Tally::all}) {
      const plain::Usage sums = usage(side == &Tally::all);
      for (const plain::Tree::Branch& branch : tree.branches()) {
        const auto& [ns, name] = branch.name;
        const Level* level =
            account.find({ns.empty() ? Quota::cluster_resource_name : Quota::share_resource_name, ns, name});
        if (level == nullptr || level->member_count != branch.members.size())
          FAIL(name << " has other members than it should:\n" << policy_text());
        compare(*level, side, tree.used(branch, sums), tree.held(branch, sums), ns.empty() ? Amounts() : branch.funded);
      }
    }
  }

  void compare(const Level& level, Side side, const Amounts& used, const Amounts& held, const Amounts& floor) const {
    static const Quantity milli = *Quantity::parse("1m");
    for (std::size_t line = 0; line < level.lines.size(); ++line) {
      const std::string_view name = level.lines[line].key;
      const Key key = name == "pods" ? plain::pods : name.ends_with("cpu") ? plain::cpu : plain::gpu_pods;
      const std::array found{level.lines[line].used.*side, level.held(line, side), level.floor(line)};
      if (found != std::array{milli * used[key], milli * held[key], milli * floor[key]})
        FAIL(fmt::format("{} of {}: used, held and floor are {}, {} and {}, and should be {}m, {}m and {}m\n{}", name,
                         level.quota->name, found[0].to_string(), found[1].to_string(), found[2].to_string(), used[key],
                         held[key], floor[key], policy_text()));
    }
  }

  sample::Dice dice_;
  Judge judge_;
  WallTime now_ = *parse_timestamp("2027-01-01T00:00:00Z");
  plain::Policy policy_;
  std::map<std::string, bool> has_gpus_;
  std::map<Name, PlainPod> stored_;
  std::multimap<Name, PlainPod> in_flight_;
  int count_ = 0;
};

TEST_CASE("over random trees, edits, relabels and writes in flight, the ledger agrees with a plain recount") {
  std::map<int, int> verdicts;
  int refused_for_floors = 0;
  for (unsigned seed = 1; seed <= 200; ++seed) {
    INFO("seed " << seed);
    Organisation organisation(seed);
    for (int step = 0; step < 200; ++step) organisation.step();
    for (const auto& [code, count] : organisation.verdicts) verdicts[code] += count;
    refused_for_floors += organisation.refused_for_floors;
  }
  for (const int code : {200, 403, 429}) CHECK(verdicts[code] > 200);
  CHECK(refused_for_floors > 200);
}

}  // namespace allot::tree_property_test
