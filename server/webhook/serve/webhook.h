#pragma once

#include "server/https/message.h"
#include "server/system/worker.h"
#include "server/webhook/replica/peers.h"
#include "server/webhook/replica/questions.h"
#include "server/webhook/serve/metrics.h"

namespace allot {

// Takes a review from request to answer, by doing what the replica rules: wait, forward, and ask the API server. Each
// serving thread has one.
class Webhook {
 public:
  // `cluster` may be null.
  Webhook(Live& live, ApiServer* cluster, const TlsIdentity& identity, Worker& worker, Metrics& metrics);

  Task<Answer> validate(const Request& request);
  // Answers a large review that allot has no time or memory for. `body` may be only its start.
  Answer turn_away(std::string_view body);

 private:
  // Each returns an answer if there is one, or else the case is ruled on again.
  Task<std::optional<Answer>> carry_out(Case& open, Ruling& ruling, const Request& request);
  Task<std::optional<Answer>> advise(Case& open, Ruling& ruling);
  Task<std::optional<Answer>> confirm(const Case& open, const Ruling& ruling);
  Task<std::optional<Answer>> authorize(Case& open, const Ruling& ruling);
  Task<std::optional<Answer>> forward(Case& open, const Ruling& ruling, std::string_view body);

  void read(std::string_view body, const Describe& describe, Case& open) const;
  // False if it got no turn in time.
  Task<bool> read_on_worker(std::string_view body, Case& open);
  Answer answer(const Case& open, const Verdict& verdict);
  Answer answer_unread(Case& open, std::string_view body, Verdict refusal);
  // Has the API server ask another replica.
  Answer pass_up(const Case& open, const std::string& why);

  Live& live_;
  std::optional<Questions> questions_;
  Peers peers_;
  Worker& worker_;
  Metrics& metrics_;
};

}  // namespace allot
