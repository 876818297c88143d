#include "cluster.h"

namespace allot::simulation {

Cluster::Cluster(unsigned seed, const plain::Policy& chosen, LeadershipOptions options, Features features)
    : World(seed), policy(chosen), flags(std::move(options)), tenants(*this, policy, features, flags.commit_window) {}

Process& Cluster::start(bool reuses_address) {
  std::string address = fmt::format("r{}", addresses.size());
  for (const auto& [used, process] : addresses)
    if (reuses_address && !process->alive) address = used;
  LeadershipOptions own = flags;
  own.identity = fmt::format("{}_{}", address, processes_.size());
  return *processes_.emplace_back(std::make_unique<Process>(*this, std::move(own)));
}

void Cluster::crash(Process& process, bool vanishes) {
  schedule.tell("{} {}", process.identity(), vanishes ? "vanishes" : "is killed");
  network.kill(process, vanishes);
}

void Cluster::freeze(Process& process, Duration length) {
  schedule.tell("{} freezes for {:.3f}s", process.identity(), in_seconds(length));
  process.frozen_until = schedule.now() + length;
}

std::vector<Process*> Cluster::running() const {
  std::vector<Process*> found;
  for (const auto& process : processes_)
    if (process->alive && !process->is_stopping()) found.push_back(process.get());
  return found;
}

Process* Cluster::holder() const {
  for (const auto& process : processes_)
    if (process->alive && store.lease && store.lease->holder == process->identity()) return process.get();
  return nullptr;
}

Process* Cluster::standby() const {
  if (holder() == nullptr || !holder()->replica().leadership().has_standby()) return nullptr;
  for (const auto& process : processes_)
    if (process->alive && process->replica().leadership().is_standby()) return process.get();
  return nullptr;
}

std::uint64_t Cluster::takeovers(Leadership::Takeover way) const {
  std::uint64_t count = 0;
  for (const auto& process : processes_)
    if (const auto* own = find_in(process->replica().leadership().takeovers(), way)) count += *own;
  return count;
}

int Cluster::write(const Tenants::Write& write) {
  int code = 0;
  tenants.send(write, [&](int told) { code = told; });
  while (code == 0) schedule.run_for(1ms);
  return code;
}

bool Cluster::is_at_rest() {
  if (holder() == nullptr || holder()->role() != Role::leader) return false;
  if (flags.standby && running().size() > 1 && standby() == nullptr) return false;
  for (const auto& process : processes_) {
    if (!process->alive) continue;
    Replica& replica = process->replica();
    for (const auto& [resource, watch] : replica.trust().watches())
      if (watch.is_failing()) return false;
    const auto& history = store.all("pods").history;
    if (!process->is_ready() || process->role() == Role::paused || replica.judge().ledger.reservations().size() != 0 ||
        (!history.empty() && replica.trust().watches().at("pods").reached() < history.back().version))
      return false;
  }
  return !tenants.has_writes_in_flight();
}

bool Cluster::come_to_rest() {
  // Pauses between tries end. A lost Lease costs two terms and a window, the writes that
  // failed another window, and a standby that failed often is shunned for up to a minute.
  const Duration limit = 20s + 2 * flags.lease_duration + 2 * flags.commit_window + 1min;
  constexpr Duration steady_for = 1s;
  Instant restless_at = schedule.now();
  const auto is_steady = [&] {
    if (!is_at_rest()) restless_at = schedule.now();
    return schedule.now() - restless_at >= steady_for || !tenants.fault().empty();
  };
  return schedule.run_until(is_steady, limit);
}

std::string Cluster::come_to_rest_and_fill() {
  if (!come_to_rest()) return "the cluster does not come to rest";
  std::vector<std::string> open;
  for (const auto& [ns, labels] : policy.namespaces) open.push_back(ns);
  while (!open.empty() && tenants.fault().empty()) {
    const std::string ns = schedule.dice.among(open);
    const Tenants::Write next = tenants.of_any_purpose({.ns = ns, .cpu = schedule.dice.between(1, 3)});
    const bool has_room = tenants.has_room(next);
    if (const int code = write(next); code != (has_room ? 200 : 403))
      return fmt::format("at rest, a pod in {} that has {} gets {}", ns, has_room ? "room" : "no room", code);
    schedule.run_for(5ms);
    if (!tenants.has_room({.ns = ns}) && !has_room) std::erase(open, ns);
  }
  return tenants.fault();
}

}  // namespace allot::simulation
