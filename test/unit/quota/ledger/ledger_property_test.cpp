#include <catch2/catch.hpp>

#include <deque>
#include <random>

#include "quota/ledger/handover.h"
#include "reviews.h"

namespace allot {
namespace {

using namespace sample;
using namespace std::chrono_literals;

constexpr int team_cpu = 9;
constexpr int own_cpu = 6;    // In namespace a.
constexpr int timed_cpu = 3;  // In namespace b, for pods with a deadline.
constexpr Duration window = 20s;

using Name = std::pair<std::string, std::string>;
using Pods = std::map<Name, PodShape>;

Name name_of(const PodShape& pod) { return {pod.ns, pod.name}; }

// Two replicas, each behind its own lagging watch, and a store that commits allowed writes late, or never.
class World {
 public:
  explicit World(unsigned seed) : random_(seed) {
    for (Replica& replica : replicas_) {
      State& state = replica.judge.state;
      for (const std::string ns : {"a", "b"}) state.put(team_namespace(ns));
      state.put(team_quota(fmt::format("'cpu':{}", team_cpu)));
      state.put(quota(fmt::format("'cpu':{}", own_cpu)));
      state.put(quota(fmt::format("'cpu':{}", timed_cpu), "b", "'scopes':['Terminating'],"));
    }
  }

  void step() {
    const int choice = pick(100);
    Replica& some = replicas_.at(pick(2));
    if (choice < 30)
      admit();
    else if (choice < 48)
      finish_write(pick(4) != 0);
    else if (choice < 54)
      remove();
    else if (choice < 82)
      deliver(some);
    else if (choice < 84)
      relist(some);
    else if (choice < 91)
      look_up();
    else if (choice < 93)
      hand_over();
    else
      now_ += 1s * pick(8);
  }

  void come_to_rest() {
    now_ += window + 1s;
    in_flight_.clear();
    for (Replica& replica : replicas_)
      while (!replica.events.empty()) deliver(replica);
    lookups_.clear();
    while (!overdue().empty() && ++rounds_to_rest_ < 1000) look_up();
  }

  int stored_cpu(std::string_view ns, bool timed_only = false) const {
    int total = 0;
    for (const auto& [name, pod] : stored_)
      if ((ns.empty() || pod.ns == ns) && (!timed_only || !pod.more_spec.empty())) total += std::stoi(pod.cpu);
    return total;
  }
  bool within_limits() const {
    return stored_cpu("") <= team_cpu && stored_cpu("a") <= own_cpu && stored_cpu("b", true) <= timed_cpu;
  }
  const Ledger& ledger() { return leader().judge.ledger; }

 private:
  struct Event {
    PodShape pod;
    bool deleted = false;
    int reaches = 0;  // The version up to which the cache is whole after it.
  };
  struct Replica {
    Judge judge;
    std::deque<Event> events;
    Pods cached;
    int reached = 0;
    int newest = 0;
  };
  struct InFlight {
    PodShape pod;
    Instant deadline;
  };

  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  Replica& leader() { return replicas_.at(leader_); }
  std::vector<Reservation> overdue() {
    std::vector<Reservation> all = leader().judge.ledger.all();
    std::erase_if(all, [&](const Reservation& one) { return one.made >= now_ - window; });
    return all;
  }
  Name any_name() { return {pick(2) == 0 ? "a" : "b", fmt::format("p{}", pick(5))}; }

  void admit() {
    const Name name = any_name();
    PodShape wanted{
        .name = name.second, .cpu = std::to_string(pick(4)), .ns = name.first, .uid = std::to_string(++uids_)};
    Review review = create(wanted);
    if (const PodShape* old = find_in(stored_, name); old != nullptr && pick(4) != 0) {
      const std::string cpu = wanted.cpu;
      wanted = *old;
      if (pick(3) == 0)
        wanted.more_spec = "'activeDeadlineSeconds':9,";
      else
        wanted.cpu = cpu;
      review = write("pods", pod_text(wanted), pod_text(*old), wanted.cpu != old->cpu ? "resize" : "");
    }
    const Role role = leader().reached >= must_reach_ ? Role::leader : Role::paused;
    if (leader().judge.judge(review, {.now = now_, .role = role}).allowed())
      in_flight_.push_back({wanted, now_ + window});
  }

  // As etcd does: a create needs the name to be free, and an update needs the version that it read.
  void finish_write(bool succeeds) {
    if (in_flight_.empty()) return;
    const auto chosen = in_flight_.begin() + pick(static_cast<int>(in_flight_.size()));
    InFlight write = *chosen;
    in_flight_.erase(chosen);
    const PodShape* current = find_in(stored_, name_of(write.pod));
    if (!succeeds || now_ > write.deadline || (current != nullptr ? current->version : 0) != write.pod.version) return;
    write.pod.version = ++version_;
    stored_.insert_or_assign(name_of(write.pod), write.pod);
    for (Replica& replica : replicas_) replica.events.push_back({write.pod, false, version_});
  }

  void remove() {
    auto gone = stored_.extract(any_name());
    if (!gone) return;
    gone.mapped().version = ++version_;
    for (Replica& replica : replicas_) replica.events.push_back({gone.mapped(), true, version_});
  }

  static void deliver(Replica& replica) {
    if (replica.events.empty()) return;
    const Event event = replica.events.front();
    replica.events.pop_front();
    if (event.deleted) {
      replica.judge.state.erase("pods", event.pod.ns, event.pod.name);
      replica.cached.erase(name_of(event.pod));
    } else {
      replica.judge.state.put(pod(event.pod));
      replica.cached.insert_or_assign(name_of(event.pod), event.pod);
    }
    replica.newest = std::max(replica.newest, event.pod.version);
    replica.reached = std::max(replica.reached, event.reaches);
  }

  // Events that were on their way are lost. The list arrives one object at a time, with reviews in between.
  void relist(Replica& replica) {
    replica.events.clear();
    for (const auto& [name, pod] : stored_) replica.events.push_back({pod});
    for (const auto& [name, pod] : replica.cached)
      if (!stored_.contains(name)) replica.events.push_back({pod, true});
    replica.events.push_back({{.name = "end-of-list"}, true, version_});
  }

  // The answer to a lookup arrives a step or more after it was true.
  void look_up() {
    for (const auto& [reservation, found] : std::exchange(lookups_, {}))
      leader().judge.ledger.settle(reservation, found.get(), leader().reached);
    for (const Reservation& one : overdue()) {
      const PodShape* found = find_in(stored_, Name{one.object->ns, one.object->name});
      lookups_.emplace_back(one, found != nullptr ? pod(*found) : nullptr);
    }
  }

  void hand_over() {
    const std::string text = write_handover({leader().judge.ledger.all()}, now_);
    must_reach_ = std::max(must_reach_, leader().newest);
    leader().judge.ledger.drop_reservations();
    lookups_.clear();
    leader_ = 1 - leader_;
    for (const Reservation& open : read_handover(text, now_).reservations) leader().judge.ledger.reserve(open);
  }

  std::mt19937 random_;
  Instant now_;
  Pods stored_;
  int version_ = 0;
  int uids_ = 0;
  std::vector<InFlight> in_flight_;
  std::vector<std::pair<Reservation, ObjectPtr>> lookups_;
  std::array<Replica, 2> replicas_;
  std::size_t leader_ = 0;
  int must_reach_ = 0;
  int rounds_to_rest_ = 0;
};

}  // namespace

TEST_CASE("in any order of events, stored usage never passes hard and every reservation ends") {
  int runs_that_filled_the_quota = 0;
  constexpr unsigned seeds = 300;
  for (unsigned seed = 1; seed <= seeds; ++seed) {
    INFO("seed " << seed);
    World world(seed);
    bool filled = false;
    for (int step = 0; step < 500; ++step) {
      world.step();
      if (!world.within_limits()) FAIL("over a limit at step " << step);
      filled = filled || world.stored_cpu("") == team_cpu;
    }
    runs_that_filled_the_quota += filled ? 1 : 0;
    world.come_to_rest();
    REQUIRE(world.ledger().reservations().size() == 0);
    const Tally& team = world.ledger().totals().all().at({"", "team"})->used(0);
    REQUIRE(team.stored == Quantity(world.stored_cpu("")));
    REQUIRE(team.in_flight().is_zero());
  }
  // A ledger that refused everything would pass all of the above.
  CHECK(runs_that_filled_the_quota > 30);
}

}  // namespace allot
