#include "server/webhook/replica/settler.h"

#include "admission/json/parser.h"
#include "server/kube/list.h"
#include "server/system/chore.h"

namespace allot {

using namespace std::chrono_literals;

void Settler::start(const Executor& executor) {
  start_chore(executor, {.purpose = "look up an overdue reservation", .step = [this] { return settle_overdue(); }});
  start_chore(executor, {.purpose = "read a large object again",
                         .step = [this] { return restore_shed(); },
                         .backoff = Backoff(1s, 1min)});
}

// Trouble with one resource must not hold up the others.
Task<std::optional<Duration>> Settler::settle_overdue() {
  const Instant before =
      live_.with([](Replica& replica, Instant now) { return now - replica.leadership().commit_window(); });
  Cache::Scan scan;
  while (live_.with([&](Replica& replica, Instant now) { return replica.cache().scan_overdue(before, now, scan); }))
    co_await let_others_in();

  std::exception_ptr failure;
  std::set<std::string> failed;
  for (const Cache::Lookup& lookup : scan.lookups) {
    const std::string& resource = lookup.overdue.front().object->resource;
    const std::optional<ServedResource> served = informers_.served(resource);
    try {
      if (served && !failed.contains(resource)) co_await look_up(*served, lookup);
    } catch (const ApiError& error) {
      if (error.status() == 0 || error.status() == 429) throw;
      failure = std::current_exception();
      failed.insert(resource);
    }
  }
  if (failure) std::rethrow_exception(failure);
  co_return timing::lookup_interval;
}

namespace {

// A Namespace is in none.
bool can_be_asked_about(const Object& object) { return object.ns.empty() || can_be_name(object.ns); }

std::string path_of(const ServedResource& served, const Object& object) {
  return object.ns.empty() ? served.path() : served.path_in(object.ns);
}

}  // namespace

Task<> Settler::look_up(const ServedResource& served, const Cache::Lookup& lookup) {
  const Object& first = *lookup.overdue.front().object;
  std::map<std::string, ObjectPtr> listed;  // The newest object is also kept under the name "".
  if (lookup.by_list && can_be_asked_about(first)) {
    const std::function<void(const Field&)> on_item = [&](const Field& item) {
      const auto object = std::make_shared<const Object>(read_bare_object(first.resource, item, {}));
      listed[object->name] = object;
      if (ObjectPtr& newest = listed[""]; !newest || newest->resource_version < object->resource_version)
        newest = object;
    };
    const std::string path = path_of(served, first);
    const std::function<void()> on_page;
    co_await list_all(client_, path, true, on_item, on_page);
  }
  std::size_t settled = 0;
  for (const Reservation& overdue : lookup.overdue) {
    const Object& object = *overdue.object;
    if (!lookup.by_list && !listed.contains(object.name)) listed[object.name] = co_await get(served, object);
    live_.with([&](Replica& replica, Instant) { replica.cache().settle(overdue, listed[object.name].get()); });
    if (++settled % 200 == 0) co_await let_others_in();
  }
}

// Null if there is no such object. A proxy's 404 has no NotFound status, and proves nothing.
Task<ObjectPtr> Settler::get(const ServedResource& served, const Object& object) {
  if (!can_be_asked_about(object) || !can_be_name(object.name)) co_return nullptr;
  const ApiRequest request{.path = path_of(served, object) + "/" + url_escape(object.name),
                           .accept = accept_metadata,
                           .timeout = timing::lookup_timeout};
  const ApiResponse response = co_await client_.call(request);
  if (response.status == 400 || (response.status == 404 && response.body.find("\"NotFound\"") != std::string::npos))
    co_return nullptr;
  response.require_ok("get " + object.resource);
  JsonParser parser = parser_for_stored();
  co_return std::make_shared<const Object>(read_bare_object(object.resource, parser.parse(response.body), {}));
}

// A list with one name, since allot's role may not get every kind that it watches.
Task<std::optional<Duration>> Settler::restore_shed() {
  const ObjectPtr shed = live_.with(
      [&](Replica& replica, Instant) { return replica.judge().state.allowance().next_to_restore(last_shed_); });
  const std::optional<ServedResource> served = shed ? informers_.served(shed->resource) : std::nullopt;
  if (!served) co_return last_shed_ ? 20ms : 1s;
  const std::string path =
      fmt::format("{}?fieldSelector={}", served->path_in(shed->ns), url_escape("metadata.name=" + shed->name));
  const std::function<void(const Field&)> on_item = [&](const Field& item) {
    const auto kind = live_.with([&](Replica& replica, Instant) { return replica.judge().describe(shed->resource); });
    const ObjectPtr whole = read_stored(shed->resource, item, wall_now(), kind.get()).object;
    live_.with([&](Replica& replica, Instant) { replica.cache().restore(whole); });
  };
  const std::function<void()> on_page;
  co_await list_all(client_, path, false, on_item, on_page);
  co_return 200ms;
}

}  // namespace allot
