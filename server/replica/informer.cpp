#include "server/replica/informer.h"

#include <algorithm>
#include <random>

#include "admission/objects/cluster_objects.h"
#include "admission/objects/kinds.h"
#include "admission/objects/pod.h"
#include "admission/objects/service.h"
#include "server/kube/discovery.h"
#include "server/kube/list.h"
#include "server/system/clock.h"
#include "server/system/log.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using Trouble = Watch::Trouble;

bool is_essential(std::string_view resource) {
  for (const std::string_view name :
       {Pod::resource_name, Service::resource_name, Claim::resource_name, Namespace::resource_name,
        Quota::resource_name, Quota::cluster_resource_name, LimitRange::resource_name})
    if (name == resource) return true;
  return false;
}

// Bookmarks are no heartbeat, so the only sign that a quiet watch lives is that the server ends it on time.
std::chrono::seconds watch_length() {
  thread_local std::minstd_rand random(std::random_device{}());
  return std::chrono::seconds(std::uniform_int_distribution(20, 30)(random));
}

}  // namespace

Informer::Informer(Live& live, ApiServer& server, std::string resource)
    : live_(live), server_(server), resource_(std::move(resource)), metadata_only_(find_kind(resource_) == nullptr) {
  const std::scoped_lock lock(live_.mutex);
  watch_ = &live_.watches[resource_];
  *watch_ = {.essential = is_essential(resource_), .heard = boot_now(), .interrupt = [this] { round_.request_stop(); }};
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Informer::~Informer() {
  thread_ = {};
  const std::scoped_lock lock(live_.mutex);
  live_.watches.erase(resource_);
}

void Informer::retire() {
  thread_ = {};
  {
    const std::scoped_lock lock(live_.mutex);
    *watch_ = {.interrupt = [] {}};
    live_.reassess(boot_now());
  }
  erase_all_but({});
}

// A round lasts until the informer is stopped or interrupted.
void Informer::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::stop_source round;
    {
      const std::scoped_lock lock(live_.mutex);
      round_ = round;
    }
    const std::stop_callback end_round(stop, [&] { round.request_stop(); });
    Client client(server_, round.get_token());
    must_list_ = true;
    for (Duration pause = 0s; sleep_for(round.get_token(), pause);) {
      try {
        follow(client);
        pause = 15s;  // The kind cannot be watched, and may never be.
      } catch (const ApiError& error) {
        if (!error.stopped()) pause = recover_from(error);
      } catch (const std::exception& error) {
        must_list_ = true;
        pause = recover_from(ApiError(error.what()));
      }
    }
  }
}

// Returns only if there is nothing to watch.
void Informer::follow(Client& client) {
  if (path_.empty() && !discover(client)) return;
  if (must_list_) list(client);
  for (;;) watch(client);
}

bool Informer::discover(Client& client) {
  std::optional<ServedResource> served;
  if (is_always_watched(resource_)) {
    served = served_as(*find_kind(resource_));
  } else if (served = find_resource(client, std::string(group_of(resource_)), std::string(plural_of(resource_)));
             !served) {
    report_absent();
    return false;
  } else if (!served->namespaced || !served->allows("list") || !served->allows("watch")) {
    report(Trouble::not_countable, resource_ + (served->namespaced ? " cannot be watched" : " is not namespaced"));
    return false;
  }
  path_ = served->path();
  const std::scoped_lock lock(live_.mutex);
  watch_->served = std::move(served);
  return true;
}

// Each object is stored as it arrives and the missing ones go last, so that usage is never too low on the way.
void Informer::list(Client& client) {
  const Instant began = boot_now();
  {
    const std::scoped_lock lock(live_.mutex);
    watch_->listing = true;
  }
  std::vector<Uid> listed;
  const std::string version = list_all(client, path_, metadata_only_, [&](const Field& item) {
    const StoredObject stored = read_stored(resource_, item, wall_now());
    listed.push_back(stored.object->uid);
    store(stored);
  });
  erase_all_but(std::move(listed));
  must_list_ = false;

  const std::scoped_lock lock(live_.mutex);
  watch_->listing = false;
  watch_->listed = began;
  watch_->heard = boot_now();
  watch_->reached = std::stoull(version);
  // Versions go back if etcd is restored. A list is the present in any case, so nothing newer is left to wait for.
  watch_->newest = std::min(watch_->newest, watch_->reached);
  if (began >= watch_->must_reach_since) watch_->must_reach = 0;
  live_.reassess(watch_->heard);
}

void Informer::watch(Client& client) {
  const std::chrono::seconds length = watch_length();
  const Instant began = boot_now();
  ApiRequest request{.timeout = length + 5s};
  if (metadata_only_) request.accept = accept_metadata;
  {
    const std::scoped_lock lock(live_.mutex);
    request.path = fmt::format("{}?watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}", path_,
                               length.count(), watch_->reached);
  }
  const auto apply = [&](std::string_view line) {
    const WatchEvent event = read_watch_event(parser_, line, resource_, wall_now());
    parser_.trim();
    if (event.type == WatchEvent::Type::error)
      throw ApiError(fmt::format("the watch ended with {}: {}", event.code, event.message), event.code);
    if (event.type == WatchEvent::Type::stored) store(event.stored);
    const std::scoped_lock lock(live_.mutex);
    if (event.type == WatchEvent::Type::deleted) {
      live_.judge.state.erase(resource_, event.stored.object->ns, event.stored.object->name);
      watch_->newest = std::max(watch_->newest, event.version);
    }
    const bool was_behind = watch_->is_behind();
    watch_->reached = std::max(watch_->reached, event.version);
    watch_->heard = boot_now();
    if (was_behind) live_.reassess(watch_->heard);
    return true;
  };
  client.stream(request, apply, [&] { report(Trouble::none, ""); }).require_ok("watch");
  if (boot_now() - began < 1s) throw ApiError("the server ended the watch at once");
  backoff_.reset();
  const std::scoped_lock lock(live_.mutex);
  watch_->heard = boot_now();
}

void Informer::store(const StoredObject& stored) {
  const Object& object = *stored.object;
  if (!stored.fault.empty()) {
    if (reported_faults_.size() > 1000) reported_faults_.clear();
    if (reported_faults_.emplace(object.uid, std::hash<std::string>{}(stored.fault)).second)
      log::write(log::Level::warn, "an object cannot be read whole",
                 {{"resource", resource_}, {"namespace", object.ns}, {"name", object.name}, {"cause", stored.fault}});
  }
  const std::scoped_lock lock(live_.mutex);
  watch_->newest = std::max(watch_->newest, object.resource_version);
  const Object* cached = live_.judge.state.find(resource_, object.ns, object.name);
  if (cached == nullptr || cached->resource_version != object.resource_version || cached->uid != object.uid)
    live_.judge.state.put(stored.object);
}

void Informer::erase_all_but(std::vector<Uid> listed) {
  constexpr int objects_per_turn = 200;
  std::sort(listed.begin(), listed.end());
  State& state = live_.judge.state;
  std::unique_lock lock(live_.mutex);
  int visited = 0;
  for (const std::string& ns : state.namespaces()) {
    for (ObjectPtr object;;) {
      if (++visited % objects_per_turn == 0) {
        lock.unlock();
        std::this_thread::sleep_for(100us);  // Lets in the reviews that wait for the lock.
        lock.lock();
      }
      const State::Objects& objects = state.in(resource_, ns);
      const auto next = object ? objects.upper_bound(object) : objects.begin();
      if (next == objects.end()) break;
      object = *next;
      if (!std::binary_search(listed.begin(), listed.end(), object->uid)) state.erase(resource_, ns, object->name);
    }
  }
}

// Returns how long to pause.
Duration Informer::recover_from(const ApiError& error) {
  if (error.status() == 410) {
    log_trouble(log::Level::info, root_cause(error),
                fmt::format("listing {} again, since its history is gone: {}", resource_, error.what()));
    must_list_ = true;
  } else if (error.status() == 404) {
    path_.clear();
    report_absent();
  } else if (error.timed_out() && !must_list_) {
    must_list_ = true;
    report(Trouble::failing, fmt::format("the watch of {} went silent: {}", resource_, error.what()),
           root_cause(error));
  } else {
    // Writes to a forbidden kind come to pass unreserved, so it must not count again while it is still catching up.
    must_list_ = must_list_ || error.status() == 403 || error.status() == 504;
    // The right to watch a counted kind is granted on its own, so no other kind speaks for it.
    const bool is_own = error.status() == 403 && !is_always_watched(resource_);
    report(error.status() == 403 ? Trouble::forbidden : Trouble::failing,
           fmt::format("cannot watch {}: {}", resource_, error.what()), is_own ? "" : root_cause(error));
  }
  return backoff_.next(error.retry_after());
}

// What is not served has no objects, which is as good as a list.
void Informer::report_absent() {
  must_list_ = true;
  const Instant began = boot_now();
  erase_all_but({});
  if (is_essential(resource_) && resource_ != Quota::cluster_resource_name)
    return report(Trouble::failing, "the server is no Kubernetes API server: it does not serve " + resource_);
  {
    const std::scoped_lock lock(live_.mutex);
    watch_->listed = watch_->essential ? std::optional(began) : std::nullopt;
    watch_->heard = began;
    watch_->must_reach = watch_->newest = 0;
  }
  report(Trouble::not_served, "the cluster does not serve " + resource_);
}

// `cause` is what other kinds may have in common with this one, if anything.
void Informer::report(Trouble trouble, const std::string& message, const std::string& cause) {
  std::unique_lock lock(live_.mutex);
  const Trouble before = std::exchange(watch_->trouble, trouble);
  const Instant now = boot_now();
  if (before == Trouble::none || before == Trouble::not_served) watch_->troubled_since = now;
  if (trouble == Trouble::none) watch_->heard = now;
  if (before != trouble) watch_->cause = message;
  live_.reassess(now);
  lock.unlock();

  if (trouble != Trouble::none)
    trouble_log_.report(cause.empty() ? message : cause, message);
  else if (trouble_log_.clear())
    log::info("watching {} again", resource_);
}

}  // namespace allot
