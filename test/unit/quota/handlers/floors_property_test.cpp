#include "dice.h"
#include "team.h"

namespace allot::floors_property_test {

using namespace sample;

// A chain of shares, each with one sibling. The lead of the last share does anything that allot lets them do.
class Organisation : Team {
 public:
  explicit Organisation(unsigned seed) : dice_(seed) {
    int floor = dice_.between(20, 40);
    set_quota(fmt::format("'hard':{{'cpu':{}}},'sharesFrom':'lead0'", floor));
    const int depth = dice_.between(1, 6);
    for (int level = 0; level < depth; ++level) {
      const std::string ns = fmt::format("lead{}", level);
      const int siblings = dice_.between(1, std::max(floor / 3, 1));
      floor = std::max(floor - siblings - dice_.below(2), 0);
      put_share(share_text(ns, "sibling", own_share_, fmt::format("'l{}':'sibling'", level),
                           fmt::format("'floor':{{'cpu':{}}}", siblings)));
      put_share(share_text(ns, "chain", own_share_, fmt::format("'l{}':'chain'", level),
                           fmt::format("'floor':{{'cpu':{}}},'sharesFrom':'lead{}'", floor, level + 1)));
      outsiders_.push_back(fmt::format("outsider{}", level));
      state.put(team_namespace(outsiders_.back(), fmt::format("{},'l{}':'sibling'", labels_, level)));
      labels_ += fmt::format(",'l{}':'chain'", level);
      own_share_ = ns + "/chain";
    }
    own_floor_ = floor;
    for (int level = 0; level <= depth; ++level) rights_.may_edit_shares[fmt::format("lead{}", level)] = level == depth;
    home_ = fmt::format("lead{}", depth);
    for (const std::string ns : {"n0", "n1", "n2"}) state.put(team_namespace(ns, labels_of(ns, parts_[ns] = ns)));
  }

  void step() {
    const int choice = dice_.below(100);
    if (choice < 50) {
      add_pod(dice_.percent(85) ? dice_.among(parts_).first : dice_.among(outsiders_), dice_.between(1, 4));
    } else if (choice < 80) {
      edit_share();
    } else {
      move_namespace();
    }
    for (const std::string& ns : outsiders_) {
      const Level& share = *judge.ledger.totals().memberships(ns).at(0).level;
      const Quantity rest = free_of(share.floor(0), share.lines[0].used.stored);
      if (rest.is_positive() && probe({"rest", "'cpu':'" + rest.to_string() + "'", ns}) != 200)
        FAIL(ns << " cannot have the last " << rest.to_string() << " of its floor");
    }
  }

  int refused_edits = 0;
  int allowed_edits = 0;

 private:
  std::string labels_of(const std::string& ns, const std::string& part) const {
    return fmt::format("{},'own':'{}','part':'{}'", labels_, ns, part);
  }

  void add_pod(const std::string& ns, int cpu) {
    const TeamPod pod{fmt::format("p{}", ++pods_), fmt::format("'cpu':'{}'", cpu), ns};
    if (probe(pod) == 200) store(pod);
  }

  void try_as_lead(const Review& review) {
    const Verdict verdict = ask(review, "lead", {.role = Role::leader, .rights = rights_});
    REQUIRE(verdict.action != Verdict::Action::authorize);
    if (verdict.allowed()) judge.store(review);
    allowed_edits += verdict.allowed() ? 1 : 0;
    refused_edits += verdict.denial().value_or("").find("takes room from the floors") != std::string::npos ? 1 : 0;
  }

  void edit_share() {
    const std::string picks = fmt::format("'{}':'n{}'", dice_.one_of({"own", "part"}), dice_.below(4));
    try_as_lead(write(Quota::share_resource_name,
                      share_text(home_, dice_.one_of({"s0", "s1"}), own_share_, picks,
                                 fmt::format("'floor':{{'cpu':{}}}", dice_.between(0, own_floor_)))));
  }

  void move_namespace() {
    auto& [ns, part] = dice_.among(parts_);
    const std::string next = fmt::format("n{}", dice_.below(4));
    try_as_lead(write("namespaces", namespace_text(ns, labels_of(ns, next)), namespace_text(ns, labels_of(ns, part))));
    part = *find_label(state.namespace_labels(ns), "part");
  }

  Dice dice_;
  std::string labels_ = "'team':'x'";
  std::string own_share_ = "team";
  std::string home_;
  int own_floor_ = 0;
  Rights rights_{false};
  std::vector<std::string> outsiders_;
  std::map<std::string, std::string> parts_;
  int pods_ = 0;
};

TEST_CASE("whatever one lead edits and moves, every share outside theirs can reach its floor") {
  int refused = 0;
  int allowed = 0;
  for (unsigned seed = 1; seed <= 100; ++seed) {
    INFO("seed " << seed);
    Organisation organisation(seed);
    for (int step = 0; step < 60; ++step) organisation.step();
    refused += organisation.refused_edits;
    allowed += organisation.allowed_edits;
  }
  CHECK(refused > 100);
  CHECK(allowed > 500);
}

}  // namespace allot::floors_property_test
