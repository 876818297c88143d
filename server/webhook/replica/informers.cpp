#include "server/webhook/replica/informers.h"

#include <algorithm>

#include "quota/keys/counted_keys.h"
#include "server/kube/list.h"
#include "server/system/chore.h"
#include "server/webhook/replica/watch_event.h"

namespace allot {
namespace {

using namespace std::chrono_literals;
using WatchAction = WatchHealth::Step::Action;
using Found = WatchHealth::Found;

}  // namespace

class Informers::Informer {
 public:
  Informer(Live& live, ApiServer& server, std::string resource)
      : live_(live), client_(server), resource_(std::move(resource)) {
    if (is_always_watched(resource_)) served = served_as(*find_kind(resource_));
  }

  void interrupt() {
    client_.cancel();
    wake.notify();
  }

  Task<std::optional<Duration>> step() {
    const auto step = live_.with([&](Replica& replica, Instant now) {
      described_by_ = replica.judge().describe(resource_);
      return replica.cache().next_step(resource_, now);
    });
    metadata_only_ = find_kind(resource_) == nullptr && !described_by_;
    if (!step) {
      co_await sweep({});
      const bool is_done =
          live_.with([&](Replica& replica, Instant) { return replica.cache().is_done_with(resource_); });
      co_return is_done ? std::nullopt : std::optional(0s);
    }
    try {
      co_return co_await carry_out(*step);
    } catch (const ApiError& error) {
      if (error.stopped()) co_return 0s;
      co_return recover_from(error, *step);
    } catch (const std::exception& error) {
      co_return recover_from(ApiError(error.what(), 504), *step);
    }
  }

  Signal wake;
  std::optional<ServedResource> served;

 private:
  void report(const std::function<void(WatchHealth&, Instant)>& event) {
    live_.with([&](Replica& replica, Instant now) {
      replica.cache().report(resource_, now, [&](WatchHealth& health) { event(health, now); });
    });
  }

  Task<Duration> carry_out(const WatchHealth::Step& step) {
    if (step.action == WatchAction::discover) co_return co_await discover();
    if (step.action == WatchAction::list) co_await list();
    if (step.action == WatchAction::watch) co_await watch(step);
    if (step.action == WatchAction::clear) {
      co_await sweep({});
      report([](WatchHealth& health, Instant now) { health.on_cleared(now); });
    }
    co_return 0s;
  }

  Task<Duration> discover() {
    served = co_await find_resource(client_, resource_);
    const bool is_watchable = served && served->allows("list") && served->allows("watch");
    const bool may_be_cluster_scoped = find_kind(resource_) != nullptr || (described_by_ && !described_by_->namespaced);
    const bool is_usable = is_watchable && (served->namespaced || may_be_cluster_scoped);
    const std::string cause = !served        ? "the cluster does not serve " + resource_
                              : is_watchable ? resource_ + " is not namespaced"
                                             : resource_ + " cannot be watched";
    const Found found = is_usable ? Found::served : served ? Found::not_countable : Found::absent;
    bool has_just_gone = false;
    report([&](WatchHealth& health, Instant now) {
      const bool was_absent = health.is_absent();
      health.on_discovered(found, cause, now);
      has_just_gone = !was_absent && health.is_absent();
    });
    if (is_usable) co_return 0s;
    served.reset();
    if (is_expected_absent())
      log::debug("{}", cause);
    else
      trouble_.report(cause, cause);
    if (has_just_gone) co_return 0s;  // Its objects are cleared at once.
    if (is_expected_absent()) co_return 30s;
    co_return group_of(resource_) == "allot.dev" || is_built_in(resource_) ? 2s : 15s;
  }

  // Older clusters have no devices, and most have few of the operators whose kinds allot can forecast.
  bool is_expected_absent() const {
    const std::string_view group = group_of(resource_);
    return described_by_ || group == "resource.k8s.io" ||
           (is_always_watched(resource_) && !is_built_in(resource_) && group != "allot.dev");
  }

  Task<> list() {
    std::vector<Uid> listed;
    const std::function<void(const Field&)> on_item = [&](const Field& item) {
      const ObjectPtr object = take(read_stored(resource_, item, wall_now(), described_by_.get()));
      listed.push_back(object->uid);
      live_.with([&](Replica& replica, Instant) { replica.cache().store(object); });
    };
    const std::function<void()> on_page = [&] {
      report([](WatchHealth& health, Instant now) { health.on_page(now); });
    };
    const std::string path = served->path();
    const std::string text = co_await list_all(client_, path, metadata_only_, on_item, on_page);
    const auto version = parse_whole<ResourceVersion>(text);
    if (!version) throw BadInput("the list's resourceVersion is no number: " + in_quotes(text));
    co_await sweep(std::move(listed));
    report([&](WatchHealth& health, Instant now) { health.on_listed(*version, now); });
  }

  Task<> sweep(std::vector<Uid> listed) {
    std::sort(listed.begin(), listed.end());
    Cache::Sweep sweep{std::move(listed)};
    while (live_.with([&](Replica& replica, Instant) { return replica.cache().sweep(resource_, sweep); }))
      co_await let_others_in();
  }

  Task<> watch(const WatchHealth::Step& step) {
    const ApiRequest request{
        .path = fmt::format("{}?watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                            served->path(), step.length.count(), step.from),
        .accept = metadata_only_ ? accept_metadata : "application/json",
        .timeout = timing::watch_head_timeout,
        .body_timeout = step.limit};
    const Client::OnLine on_line = [&](std::string_view line) {
      apply(line);
      return true;
    };
    const std::function<void()> on_open = [&] {
      is_open_ = true;
      report([](WatchHealth& health, Instant now) { health.on_opened(now); });
    };
    is_open_ = false;
    const ApiResponse response = co_await client_.stream(request, on_line, on_open);
    response.require_ok("watch");
    bool is_sound = true;
    report([&](WatchHealth& health, Instant now) { is_sound = health.on_ended(now); });
    if (!is_sound) throw ApiError("the server ended the watch at once");
    if (trouble_.clear()) log::info("watching {} again", resource_);
  }

  void apply(std::string_view line) {
    // Only one watch is read at a time, so all of a thread share the memory.
    thread_local JsonParser parser = parser_for_stored();
    WatchEvent event = read_watch_event(parser, line, resource_, wall_now(), described_by_.get());
    parser.trim();
    if (event.type == WatchEvent::Type::error)
      throw ApiError(fmt::format("the watch ended with {}: {}", event.code, event.message), event.code);
    const bool deleted = event.type == WatchEvent::Type::deleted;
    const ObjectPtr object = deleted ? event.stored.object : take(event.stored);
    live_.with([&](Replica& replica, Instant now) {
      replica.cache().on_event(resource_, object, deleted, event.version, now);
    });
  }

  ObjectPtr take(const StoredObject& stored) {
    if (stored.fault.empty()) return stored.object;
    const Object& object = *stored.object;
    if (reported_faults_.size() > 1000) reported_faults_.clear();
    if (reported_faults_.emplace(object.uid, std::hash<std::string>{}(stored.fault)).second)
      log::write(log::Level::warn, "an object cannot be read whole",
                 {{"resource", resource_}, {"namespace", object.ns}, {"name", object.name}, {"cause", stored.fault}});
    return stored.object;
  }

  // Returns the pause before the next step.
  Duration recover_from(const ApiError& error, const WatchHealth::Step& step) {
    const bool went_silent = error.timed_out() && step.action == WatchAction::watch && is_open_;
    const std::string message = went_silent ? fmt::format("the watch of {} went silent: {}", resource_, error.what())
                                            : fmt::format("cannot watch {}: {}", resource_, error.what());
    report([&](WatchHealth& health, Instant) { health.on_failure({error.status(), error.timed_out(), message}); });
    if (error.status() == 410) {
      log_trouble(log::Level::info, root_cause(error),
                  fmt::format("listing {} again, since its history is gone: {}", resource_, error.what()));
    } else if (error.status() != 404 || (is_built_in(resource_) && !is_expected_absent())) {
      // Each counted kind needs a right of its own, so its 403 is logged apart from those of other kinds.
      const bool is_own = error.status() == 403 && !is_always_watched(resource_);
      trouble_.report(is_own ? message : root_cause(error), message);
    }
    constexpr Duration longest_retry_after = 1min;
    return std::max(live_.with([&](Replica& replica, Instant) { return replica.cache().retry_pause(resource_); }),
                    std::min<Duration>(error.retry_after(), longest_retry_after));
  }

  Live& live_;
  Client client_;
  const std::string resource_;
  std::shared_ptr<const WorkloadKind> described_by_;
  bool metadata_only_ = true;
  bool is_open_ = false;
  TroubleLog trouble_{log::Level::warn};
  std::set<std::pair<Uid, std::size_t>> reported_faults_;
};

Informers::Informers(Live& live, ApiServer& server) : live_(live), server_(server) {}
Informers::~Informers() = default;

void Informers::start(const Executor& executor) {
  start_chore(executor,
              {.purpose = "start a watch", .step = [this] { return take_orders(); }, .wake = &live_.signals().orders});
}

Task<std::optional<Duration>> Informers::take_orders() {
  const Executor executor = co_await asio::this_coro::executor;
  const Cache::Orders orders = live_.with([](Replica& replica, Instant) { return replica.cache().take_orders(); });
  std::erase_if(informers_, [](const auto& entry) { return entry.second.expired(); });
  for (const std::string& resource : orders.interrupt)
    if (const auto* informer = find_in(informers_, resource)) informer->lock()->interrupt();
  for (const std::string& resource : orders.start) {
    const auto informer = std::make_shared<Informer>(live_, server_, resource);
    informers_[resource] = informer;
    start_chore(executor, {.step = [informer] { return informer->step(); }, .wake = &informer->wake});
  }
  co_return 1h;
}

std::optional<ServedResource> Informers::served(const std::string& resource) const {
  const auto* entry = find_in(informers_, resource);
  const auto informer = entry != nullptr ? entry->lock() : nullptr;
  return informer ? informer->served : std::nullopt;
}

}  // namespace allot
