#pragma once

#include <any>
#include <memory>
#include <optional>

#include "schedule.h"

namespace allot::simulation {

// How a way between two hosts treats what is sent along it.
enum class Way { sound, slow, silent, refusing, losing_answers };

// One end of a call.
struct Host : Runner {
  bool vanished = false;  // It died with its machine, so nothing resets its connections.
  std::vector<std::weak_ptr<Callback>> connections;
};

// Calls that may be slow, lost, carried out after their sender gave up, or sent twice.
class Network {
 public:
  struct Call {
    Host* from;
    Host* to;  // Null if nothing listens there.
    Duration timeout;
    Way way = Way::sound;
    bool repeatable = false;  // As in HttpClient: it is sent again if its connection breaks before an answer.
    bool decisive = false;    // A protocol turns on it, so it is worth more of the mishaps.
    bool is_write = false;
    Duration delay{};  // Each way.
  };
  struct Outcome {
    std::any reply;  // Empty if it failed.
    bool timed_out = false;
  };
  struct Mishap {
    enum class What { none, request_lost, request_late, answer_lost, answer_late };

    What what = What::none;
    Duration lateness{};
    std::optional<Duration>
        breaks_after;  // The sender hears that the connection broke, whatever became of the request.
  };
  using Respond = std::function<void(std::any reply)>;
  using Serve = std::function<void(const Respond&)>;
  using Done = std::function<void(Outcome)>;

  explicit Network(Schedule& schedule) : schedule_(schedule) {}

  // `serve` runs on the host that is called, any number of times, and `done` on the caller, once.
  void call(const Call& call, Serve serve, Done done);
  void kill(Host& host, bool vanishes);
  Duration latency(Way way) { return schedule_.dice.between(100us, way == Way::slow ? 450ms : 2ms); }

  int mishap_percent = 0;
  int decisive_mishap_percent = 0;
  std::function<Mishap(const Call&)> script;  // If set, it takes the place of chance.

 private:
  struct Exchange;

  Mishap draw_mishap(const Call& call);
  void send(const std::shared_ptr<Exchange>& exchange);
  void finish(const std::shared_ptr<Exchange>& exchange, Duration delay, Outcome outcome);

  Schedule& schedule_;
};

}  // namespace allot::simulation
