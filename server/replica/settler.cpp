#include "server/replica/settler.h"

#include <algorithm>
#include <exception>

#include "admission/json/parser.h"
#include "admission/objects/kinds.h"
#include "server/system/clock.h"
#include "server/system/log.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

std::optional<Object> look_up(Client& client, const ServedResource& served, const Object& object) {
  if (!can_be_name(object.ns) || !can_be_name(object.name)) return std::nullopt;
  const ApiResponse response = client.call(
      {.path = served.path_in(object.ns) + "/" + url_escape(object.name), .accept = accept_metadata, .timeout = 5s});
  if (response.status == 404 || response.status == 400) return std::nullopt;
  response.require_ok("get " + object.resource);
  return read_bare_object(object.resource, parser_for_stored().parse(response.body), {});
}

}  // namespace

Duration Settler::operator()(Client& client) {
  std::unique_lock lock(live_.mutex);
  const std::vector<Reservation> overdue = live_.judge.ledger.made_before(boot_now() - commit_window_);
  lock.unlock();
  // Trouble with one resource must not hold up the others.
  std::exception_ptr failure;
  std::string failed_resource;
  for (const Reservation& reservation : overdue) {
    const std::string& resource = reservation.object->resource;
    try {
      if (resource != failed_resource && boot_now() >= excused_until_[resource]) settle(client, reservation);
    } catch (const ApiError& error) {
      if (error.status() == 0 || error.status() == 429) throw;
      failure = std::current_exception();
      failed_resource = resource;
    }
  }
  if (failure) std::rethrow_exception(failure);
  return 250ms;
}

void Settler::settle(Client& client, const Reservation& overdue) {
  const Object& object = *overdue.object;
  Ledger& ledger = live_.judge.ledger;
  const auto is_open = [&] {
    const auto held = ledger.reservations().of(object);
    return std::any_of(held.begin(), held.end(), [&](const Reservation& one) { return one.id == overdue.id; });
  };
  std::unique_lock lock(live_.mutex);
  if (!is_open()) return;
  const Watch* watch = find_in(live_.watches, object.resource);
  std::optional<Object> found;
  // A kind that is not being watched will be listed before it counts again, and that list has the write if any has.
  if (watch != nullptr && watch->trouble != Watch::Trouble::not_served && watch->served) {
    const ServedResource served = *watch->served;
    lock.unlock();
    found = look_up(client, served, object);
    lock.lock();
  }
  if (ledger.settle(overdue, found ? &*found : nullptr) || !is_open()) return;

  excused_until_[object.resource] = boot_now() + std::max<Duration>(commit_window_, 5s);
  watch = find_in(live_.watches, object.resource);
  // One that is failing or listing is doing what it can.
  if (watch == nullptr || watch->trouble != Watch::Trouble::none || watch->listing) return;
  watch->interrupt();
  lock.unlock();
  log::warn("the watch of {} is silent about {}/{}, which was stored over {}s ago; listing again", object.resource,
            object.ns, object.name, in_seconds(commit_window_));
}

}  // namespace allot
