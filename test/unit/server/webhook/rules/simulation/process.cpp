// The life of a process, and the steps of server/webhook/replica/{live,chores,settler}.cpp.

#include "process.h"

namespace allot::simulation {

Process::Process(World& world, LeadershipOptions options)
    : world_(world),
      identity_(options.identity),
      clock_offset_(world.schedule.dice.between(1s, 1000h)),
      replica_({}, Replica::Options{.leadership = std::move(options), .home = "allot", .resources = world.resources}) {
  world_.addresses[address_in(identity_)] = this;
  world_.schedule.tell("{} starts", identity_);
  after(0s, [this] {
    tick();
    settle();
    keep_lease(0s);
    poll_leader();
    probe_standby();
    check_silence();
  });
}

void Process::terminate(Duration until_killed) {
  world_.schedule.tell("{} gets SIGTERM", identity_);
  stopping_ = true;
  after(0s, [this] {
    replica_.leadership().stand_down();
    end_turn();
  });
  world_.schedule.after(until_killed, nullptr, [this] { world_.network.kill(*this, false); });
}

void Process::wait(Signal& signal, std::uint64_t seen, Duration limit, Callback callback) {
  // A turn takes time, or a loop that never pauses would stop the clock.
  if (signal.count != seen || limit <= 0s) return after(20us, std::move(callback));
  std::erase_if(signal.waiting, [](const auto& one) { return !*one; });
  after(limit, [once = signal.waiting.emplace_back(std::make_shared<Callback>(std::move(callback)))] {
    if (*once) std::exchange(*once, nullptr)();
  });
}

void Process::raise(Signal& signal, std::uint64_t count) {
  if (std::exchange(signal.count, count) == count) return;
  for (const auto& once : signal.waiting)
    if (*once) after(world_.schedule.dice.between(10us, 200us), std::exchange(*once, nullptr));
  signal.waiting.clear();
}

void Process::end_turn() {
  const Leadership::Wakeups& wakeups = replica_.leadership().wakeups();
  raise(lease_, wakeups.lease);
  raise(news_, wakeups.news);
  raise(confirmations_, wakeups.confirmations);
  raise(role_, wakeups.role);
  if (replica_.cache().has_orders() && !std::exchange(takes_orders_, true)) after(50us, [this] { take_orders(); });
  for (const Note& note : replica_.take_notes()) world_.schedule.tell("{}: {}", identity_, note.text);
}

void Process::ask_api(Duration timeout, std::function<std::any()> serve, Network::Done done) {
  world_.network.call(
      {.from = this, .to = &world_.store, .timeout = timeout, .way = to_api},
      [serve = std::move(serve)](const Network::Respond& respond) { respond(serve()); }, std::move(done));
}

void Process::ask_peer(const std::string& address, Duration timeout,
                       std::function<void(Process&, const Network::Respond&)> serve, Network::Done done) {
  Process* peer = world_.addresses.at(address);
  const Way way = to_peers != Way::sound ? to_peers : peer->to_peers;
  world_.network.call(
      {.from = this,
       .to = peer,
       .timeout = timeout,
       .way = way,
       .repeatable = true,
       .delay = world_.delay_between_replicas},
      [peer, serve = std::move(serve)](const Network::Respond& respond) { serve(*peer, respond); }, std::move(done));
}

void Process::tick() {
  const bool is_busy = replica_.tick(now(), WallTime());
  end_turn();
  after(is_busy ? 1ms : 250ms, [this] { tick(); });
}

void Process::settle() {
  const auto scan = std::make_shared<Cache::Scan>();
  while (replica_.cache().scan_overdue(now() - replica_.leadership().commit_window(), now(), *scan)) {
  }
  end_turn();
  look_up(scan);
}

void Process::look_up(const std::shared_ptr<Cache::Scan>& scan) {
  if (scan->lookups.empty()) return after(timing::lookup_interval, [this] { settle(); });
  using Found = std::vector<ObjectPtr>;
  const auto find = [this, overdue = scan->lookups.back().overdue] {
    Found found;
    for (const Reservation& one : overdue) found.push_back(world_.store.find(*one.object));
    return found;
  };
  ask_api(timing::lookup_timeout, find, [this, scan](Network::Outcome outcome) {
    const std::vector<Reservation>& overdue = scan->lookups.back().overdue;
    if (const auto* found = std::any_cast<Found>(&outcome.reply))
      for (std::size_t index = 0; index < overdue.size(); ++index)
        replica_.cache().settle(overdue[index], (*found)[index].get());
    scan->lookups.pop_back();
    look_up(scan);
  });
}

}  // namespace allot::simulation
