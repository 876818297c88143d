// The steps of server/webhook/serve/webhook.cpp and server/webhook/replica/forward.cpp.

#include <stdexcept>

#include "process.h"

namespace allot::simulation {

struct Process::Visit {
  Case open;
  Network::Respond answer;  // With a code, or with the text of a CarriedAnswer.
  Duration pause{};
};

void Process::serve_review(const Review& review, const Answer& answer) {
  const auto with_code = [answer](const std::any& code) { answer(std::any_cast<int>(code)); };
  rule(std::make_shared<Visit>(Visit{{.review = review, .started = now()}, with_code}));
}

void Process::rule(const std::shared_ptr<Visit>& visit) {
  using Next = Ruling::Next;
  const std::uint64_t seen = role_.count;
  const Ruling ruling = replica_.rule(visit->open, now(), WallTime());
  end_turn();
  switch (ruling.next) {
    case Next::answer:
      return visit->answer(ruling.verdict.code);
    case Next::elsewhere:
      return visit->answer(elsewhere);
    case Next::confirm:
      return confirm(visit, ruling.ticket);
    case Next::carry:
      return visit->answer(write_carried_answer({ruling.carried, std::to_string(ruling.verdict.code)}, now()));
    case Next::forward:
      return forward(visit, ruling);
    case Next::look_up:
      visit->open.name_is_taken = false;  // The answer that holds room.
      return rule(visit);
    case Next::wait:
      visit->pause = timing::longer_wait(visit->pause);
      return wait(role_, seen, std::min(visit->pause, ruling.limit), [this, visit] { rule(visit); });
    default:
      throw std::logic_error("a small pod in a known namespace needs no advice, namespace or authorizer");
  }
}

void Process::confirm(const std::shared_ptr<Visit>& visit, Leadership::Ticket ticket) {
  const Leadership::Confirmation confirmation = replica_.leadership().confirmation(ticket);
  if (confirmation == Leadership::Confirmation::confirmed) return visit->answer(200);
  if (confirmation == Leadership::Confirmation::lapsed || role() != Role::leader) return rule(visit);
  if (now() >= visit->open.started + timing::last_confirmation) return visit->answer(elsewhere);
  wait(confirmations_, confirmations_.count, timing::confirmation_interval, [=, this] { confirm(visit, ticket); });
}

void Process::forward(const std::shared_ptr<Visit>& visit, const Ruling& ruling) {
  const auto serve = [visit, session = ruling.session](Process& leader, const Network::Respond& respond) {
    Case open{.review = visit->open.review, .started = leader.now(), .forwarded = true, .standby_session = session};
    leader.rule(std::make_shared<Visit>(Visit{std::move(open), respond}));
  };
  const std::string leader = ruling.leader;
  const std::string session = ruling.session;
  ask_peer(leader, ruling.limit, serve, [=, this](Network::Outcome outcome) {
    if (const auto* text = std::any_cast<std::string>(&outcome.reply)) {
      const CarriedAnswer carried = read_carried_answer(*text, now());
      if (!replica_.leadership().on_carried(session, carried.news)) return rule(visit);
      return visit->answer(std::stoi(carried.answer));
    }
    if (const int* code = std::any_cast<int>(&outcome.reply); code != nullptr && *code != elsewhere)
      return visit->answer(*code);
    replica_.on_forward_failed(visit->open, leader, "no answer", outcome.timed_out, now());
    rule(visit);
  });
}

}  // namespace allot::simulation
