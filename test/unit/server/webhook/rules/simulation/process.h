#pragma once

#include "server/webhook/rules/replica.h"
#include "store.h"

namespace allot::simulation {

class Process;

// What all processes share.
struct World {
  explicit World(unsigned seed) : schedule(seed) {}

  Schedule schedule;
  Network network{schedule};
  Store store{schedule};
  std::map<std::string, Process*> addresses;
  std::set<std::string> resources{"pods", "namespaces", "clusterquotas.allot.dev", "quotashares.allot.dev"};
  bool has_bookmarks = true;
  Duration delay_between_replicas{};  // Each way.
  Duration time_per_reservation{};    // That a standby takes to count one.
  Duration list_delay{};              // Until the first page of a list of pods.
};

// What is wrong with the watches of one process.
struct WatchTrouble {
  std::string resource;  // Empty for all.
  Duration lag{};
  bool flaps = false;
  int status = 0;  // With which they are refused,
  bool refuses_lists = false;
};

// One `allot serve`: a real Replica, and in place of server/webhook/replica/ and the webhook, the same steps in
// simulated time.
class Process : public Host {
 public:
  // An HTTP answer to a review: the verdict's code, or `elsewhere`.
  using Answer = std::function<void(int code)>;
  static constexpr int elsewhere = 503;

  Process(World& world, LeadershipOptions options);

  void serve_review(const Review& review, const Answer& answer);
  void terminate(Duration until_killed);

  const std::string& identity() const { return identity_; }
  Role role() const { return alive ? replica_.role(now()) : Role::paused; }
  bool is_ready() const { return alive && !stopping_ && !replica_.unfit(now()); }
  bool is_stopping() const { return stopping_; }
  Replica& replica() { return replica_; }

  Way to_api = Way::sound;
  Way to_peers = Way::sound;
  WatchTrouble watch_trouble;

 private:
  class Informer;
  struct Visit;
  // As server/system/signal.h.
  struct Signal {
    std::uint64_t count = 0;
    std::vector<std::shared_ptr<Callback>> waiting;
  };

  // Its own clock, which no other's compares with.
  Instant now() const { return world_.schedule.now() + clock_offset_; }
  void after(Duration delay, Callback callback) { world_.schedule.after(delay, this, std::move(callback)); }
  void wait(Signal& signal, std::uint64_t seen, Duration limit, Callback callback);
  void raise(Signal& signal, std::uint64_t count);
  // What Live does when it gives up the lock.
  void end_turn();
  void ask_api(Duration timeout, std::function<std::any()> serve, Network::Done done);
  void ask_peer(const std::string& address, Duration timeout,
                std::function<void(Process&, const Network::Respond&)> serve, Network::Done done);

  void tick();
  void settle();
  void look_up(const std::shared_ptr<Cache::Scan>& scan);

  // election.cpp
  void keep_lease(Duration backoff);
  void poll_leader();
  void take_update(const std::shared_ptr<Update>& update, std::uint64_t seen);
  void probe_standby();
  void check_silence();
  void answer_poll(const Poll& poll, Instant due, const Network::Respond& respond);

  // informer.cpp
  void take_orders();

  // webhook.cpp
  void rule(const std::shared_ptr<Visit>& visit);
  void confirm(const std::shared_ptr<Visit>& visit, Leadership::Ticket ticket);
  void forward(const std::shared_ptr<Visit>& visit, const Ruling& ruling);

  World& world_;
  const std::string identity_;
  const Duration clock_offset_;
  Replica replica_;
  Signal lease_, news_, confirmations_, role_;
  std::map<std::string, std::shared_ptr<Informer>> informers_;
  bool takes_orders_ = false;
  bool stopping_ = false;
};

}  // namespace allot::simulation
