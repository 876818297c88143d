#include "server/webhook/replica/chores.h"

#include "server/system/chore.h"

namespace allot {
namespace {

using namespace std::chrono_literals;

Task<std::optional<Duration>> tick(Live& live) {
  const bool is_busy = live.with([](Replica& replica, Instant now) { return replica.tick(now, wall_now()); });
  co_return is_busy ? 200us : 50ms;
}

}  // namespace

Chores::Chores(Live& live, ApiServer& server, const TlsIdentity& identity, const Replica::Options& options,
               const Executors& executors, std::function<bool()> is_trusted)
    : election_(live, server, identity, options),
      usage_writer_(live, server),
      informers_(live, server),
      settler_(live, server, informers_),
      probes_(live, server),
      publisher_(live, server, options.leadership.identity) {
  election_.start(executors.control, std::move(is_trusted));
  start_chore(executors.control, {.purpose = "keep time", .step = [&live] { return tick(live); }});
  usage_writer_.start(executors.background);
  informers_.start(executors.cache);
  settler_.start(executors.cache);
  probes_.start(executors.background, options.probes_plugin);
  publisher_.start(executors.background);
}

Task<> Chores::hand_over(Duration patience) {
  co_await usage_writer_.finish();
  co_await election_.hand_over(patience);
}

}  // namespace allot
