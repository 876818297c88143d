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

void Network::send(const std::shared_ptr<Exchange>& exchange) {
  enum class Mishap { none, request_lost, request_late, answer_lost, answer_late };
  sample::Dice& dice = schedule_.dice;
  const Call& call = exchange->call;
  if (call.way == Way::silent || (call.to != nullptr && call.to->vanished)) return;
  if (call.way == Way::refusing || call.to == nullptr || !call.to->alive)
    return finish(exchange, latency(Way::sound), {});

  const Mishap mishap = dice.percent(call.decisive ? decisive_mishap_percent : mishap_percent)
                            ? dice.one_of({Mishap::request_lost, Mishap::request_late, Mishap::request_late,
                                           Mishap::answer_lost, Mishap::answer_late})
                            : Mishap::none;
  // The sender may hear at once that the connection broke, whatever becomes of the request.
  const bool breaks = mishap != Mishap::none && dice.percent(50);
  if (breaks)
    schedule_.after(dice.between(0ms, dice.one_of<Duration>({5ms, 300ms})), call.from, [this, exchange] {
      if (exchange->done && exchange->call.repeatable) return send(exchange);
      finish(exchange, 0s, {});
    });
  if (mishap == Mishap::request_lost) return;

  const Duration lateness = mishap == Mishap::none ? 0s : dice.between(0s, dice.one_of<Duration>({500ms, 2s, 8s}));
  const bool is_heard = !breaks && mishap != Mishap::answer_lost && call.way != Way::losing_answers;
  const Duration back = latency(call.way) + (mishap == Mishap::answer_late ? lateness : 0s);
  if (is_heard) {
    exchange->reset = [this, weak = std::weak_ptr(exchange)] { finish(weak.lock(), latency(Way::sound), {}); };
    std::vector<std::weak_ptr<Callback>>& open = call.to->connections;
    if (open.size() == open.capacity()) std::erase_if(open, [](const auto& one) { return one.expired(); });
    open.push_back(std::shared_ptr<Callback>(exchange, &exchange->reset));
  }
  schedule_.after(latency(call.way) + (mishap == Mishap::request_late ? lateness : 0s), call.to, [=, this] {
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
