// The steps of server/webhook/replica/informers.cpp, and the API server's side of a list and a watch.

#include <algorithm>

#include "process.h"

namespace allot::simulation {

class Process::Informer {
 public:
  Informer(Process& process, std::string resource)
      : process_(process),
        world_(process.world_),
        cache_(process.replica_.cache()),
        resource_(std::move(resource)),
        stored_(world_.store.all(resource_)) {}

  // Also ends the call or the pause that it is in.
  void step() {
    ++call_;
    const WatchHealth::Step next = cache_.next_step(resource_, process_.now()).value();
    using Action = WatchHealth::Step::Action;
    if (next.action == Action::watch) return watch(next);
    if (next.action == Action::list) return list();
    discover();
  }

 private:
  struct Listing {
    std::vector<ObjectPtr> objects;
    ResourceVersion version;
    std::size_t next = 0;
  };

  // Unless the call has ended by then.
  void later(Duration delay, auto callback) {
    process_.after(delay, [this, call = call_, callback] {
      if (call == call_) callback();
    });
  }
  void ask(Duration timeout, std::function<std::any()> serve, auto done) {
    process_.ask_api(timeout, std::move(serve), [this, call = call_, done](Network::Outcome outcome) {
      if (call != call_) return;
      if (!outcome.reply.has_value()) return fail(0, outcome.timed_out);
      done(outcome.reply);
    });
  }
  void report(const std::function<void(WatchHealth&)>& event) {
    cache_.report(resource_, process_.now(), event);
    process_.end_turn();
  }
  const WatchTrouble& trouble() const {
    static const WatchTrouble none;
    const WatchTrouble& any = process_.watch_trouble;
    return any.resource.empty() || any.resource == resource_ ? any : none;
  }
  bool is_reachable() const { return process_.to_api == Way::sound || process_.to_api == Way::slow; }

  void fail(int status, bool timed_out) {
    ++call_;
    report([&](WatchHealth& health) { health.on_failure({status, timed_out, "it failed"}); });
    later(cache_.retry_pause(resource_), [this] { step(); });
  }

  void discover() {
    ask(
        5s, [] { return true; },
        [this](const std::any&) {
          report([&](WatchHealth& health) { health.on_discovered(WatchHealth::Found::served, "", process_.now()); });
          step();
        });
  }

  void list() {
    const auto serve = [this] {
      auto listing = std::make_shared<Listing>(Listing{.version = world_.store.version()});
      for (const auto& [name, object] : stored_.objects) listing->objects.push_back(object);
      return listing;
    };
    ask(5s, serve, [this](const std::any& reply) {
      later(resource_ == "pods" ? world_.list_delay : 0s,
            [this, listing = std::any_cast<std::shared_ptr<Listing>>(reply)] { take_page(listing); });
    });
  }

  void take_page(const std::shared_ptr<Listing>& listing) {
    constexpr std::size_t page = 4;
    if (trouble().refuses_lists || !is_reachable()) return fail(trouble().status, false);
    const std::vector<ObjectPtr>& objects = listing->objects;
    for (const std::size_t end = std::min(listing->next + page, objects.size()); listing->next < end; ++listing->next)
      cache_.store(objects[listing->next]);
    if (listing->next < objects.size()) {
      report([&](WatchHealth& health) { health.on_page(process_.now()); });
      return later(world_.network.latency(process_.to_api) + trouble().lag / 10,
                   [this, listing] { take_page(listing); });
    }
    Cache::Sweep sweep;
    for (const ObjectPtr& object : objects) sweep.listed.push_back(object->uid);
    std::sort(sweep.listed.begin(), sweep.listed.end());
    while (cache_.sweep(resource_, sweep)) {
    }
    report([&](WatchHealth& health) { health.on_listed(listing->version, process_.now()); });
    step();
  }

  void watch(const WatchHealth::Step& step) {
    ask(
        timing::watch_head_timeout, [] { return true; },
        [this, step](const std::any&) {
          if (trouble().status != 0) return fail(trouble().status, false);
          report([&](WatchHealth& health) { health.on_opened(process_.now()); });
          if (trouble().flaps) return end_watch();
          const auto is_past = [&](const Store::Event& event) { return event.version <= step.from; };
          next_event_ = static_cast<std::size_t>(
              std::partition_point(stored_.history.begin(), stored_.history.end(), is_past) - stored_.history.begin());
          later(step.length, [this, step] {
            if (!is_reachable()) return later(step.limit - step.length, [this] { fail(0, true); });
            if (world_.has_bookmarks && next_event_ == stored_.history.size())
              cache_.on_event(resource_, nullptr, false, world_.store.version(), process_.now());
            end_watch();
          });
          take_events();
        });
  }

  void end_watch() {
    bool is_sound = false;
    report([&](WatchHealth& health) { is_sound = health.on_ended(process_.now()); });
    if (!is_sound) return fail(0, false);
    step();
  }

  void take_events() {
    if (process_.to_api == Way::refusing || trouble().flaps || trouble().status != 0)
      return fail(trouble().status, false);
    if (next_event_ == stored_.history.size())
      return stored_.waiting.push_back([this, call = call_] {
        if (call == call_) later(world_.network.latency(process_.to_api), [this] { take_events(); });
      });
    const Store::Event& event = stored_.history[next_event_];
    if (!is_reachable() || event.at + trouble().lag > world_.schedule.now())
      return later(200ms, [this] { take_events(); });
    ++next_event_;
    cache_.on_event(resource_, event.object, event.deleted, event.version, process_.now());
    process_.end_turn();
    if (next_event_ == stored_.history.size()) return take_events();
    later(100us, [this] { take_events(); });
  }

  Process& process_;
  World& world_;
  Cache& cache_;
  const std::string resource_;
  Store::Collection& stored_;
  std::uint64_t call_ = 0;
  std::size_t next_event_ = 0;
};

void Process::take_orders() {
  takes_orders_ = false;
  const Cache::Orders orders = replica_.cache().take_orders();
  for (const std::string& resource : orders.interrupt) informers_.at(resource)->step();
  for (const std::string& resource : orders.start)
    (informers_[resource] = std::make_shared<Informer>(*this, resource))->step();
}

}  // namespace allot::simulation
