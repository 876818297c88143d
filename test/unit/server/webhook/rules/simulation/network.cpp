#include "network.h"

#include <utility>

namespace allot::simulation {

struct Network::Exchange {
  Call call;
  Serve serve;
  Done done;
  Callback reset;
};

void Network::call(const Call& call, Serve serve, Done done) {
  const auto exchange = std::make_shared<Exchange>(Exchange{call, std::move(serve), std::move(done)});
  finish(exchange, call.timeout, {.timed_out = true});
  send(exchange);
}

void Network::finish(const std::shared_ptr<Exchange>& exchange, Duration delay, Outcome outcome) {
  schedule_.after(delay, exchange->call.from, [exchange, outcome = std::move(outcome)]() mutable {
    if (exchange->done) std::exchange(exchange->done, nullptr)(std::move(outcome));
  });
}

Network::Mishap Network::draw_mishap(const Call& call) {
  using What = Mishap::What;
  sample::Dice& dice = schedule_.dice;
  if (!dice.percent(call.decisive ? decisive_mishap_percent : mishap_percent)) return {};
  Mishap mishap{
      dice.one_of({What::request_lost, What::request_late, What::request_late, What::answer_lost, What::answer_late}),
      dice.between(0s, dice.one_of<Duration>({500ms, 2s, 8s}))};
  if (dice.percent(50)) mishap.breaks_after = dice.between(0ms, dice.one_of<Duration>({5ms, 300ms}));
  return mishap;
}

void Network::send(const std::shared_ptr<Exchange>& exchange) {
  using What = Mishap::What;
  const Call& call = exchange->call;
  if (call.way == Way::silent || (call.to != nullptr && call.to->vanished)) return;
  if (call.way == Way::refusing || call.to == nullptr || !call.to->alive)
    return finish(exchange, latency(Way::sound), {});

  const Mishap mishap = script ? script(call) : draw_mishap(call);
  if (mishap.breaks_after)
    schedule_.after(*mishap.breaks_after, call.from, [this, exchange] {
      if (exchange->done && exchange->call.repeatable) return send(exchange);
      finish(exchange, 0s, {});
    });
  if (mishap.what == What::request_lost) return;

  const bool is_heard = !mishap.breaks_after && mishap.what != What::answer_lost && call.way != Way::losing_answers;
  const Duration back = call.delay + latency(call.way) + (mishap.what == What::answer_late ? mishap.lateness : 0s);
  if (is_heard) {
    exchange->reset = [this, weak = std::weak_ptr(exchange)] { finish(weak.lock(), latency(Way::sound), {}); };
    std::vector<std::weak_ptr<Callback>>& open = call.to->connections;
    if (open.size() == open.capacity()) std::erase_if(open, [](const auto& one) { return one.expired(); });
    open.push_back(std::shared_ptr<Callback>(exchange, &exchange->reset));
  }
  const Duration there = call.delay + latency(call.way) + (mishap.what == What::request_late ? mishap.lateness : 0s);
  schedule_.after(there, call.to, [=, this] {
    exchange->serve([=, this](std::any reply) {
      if (is_heard) finish(exchange, back, {std::move(reply)});
    });
  });
}

void Network::kill(Host& host, bool vanishes) {
  host.alive = false;
  host.vanished = vanishes;
  for (const auto& connection : std::exchange(host.connections, {}))
    if (const auto reset = connection.lock(); reset && !vanishes) (*reset)();
}

}  // namespace allot::simulation
