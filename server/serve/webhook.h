#pragma once

#include <memory>

#include "server/https/exchange.h"
#include "server/replica/live.h"
#include "server/replica/questions.h"
#include "server/serve/metrics.h"

namespace allot {

// Takes a review from request to answer, and does what handlers may not: wait, forward and ask the API server.
// Thread-safe. Every review is answered within the API server's timeout of 3 s.
class Webhook {
 public:
  // `questions` is null if there is no cluster.
  Webhook(Live& live, Questions* questions, Metrics& metrics) : live_(live), questions_(questions), metrics_(metrics) {}

  void validate(Exchange& exchange);

 private:
  struct Case;
  using CasePtr = std::shared_ptr<Case>;

  void decide(const CasePtr& open);
  void fetch_namespace(const CasePtr& open);
  void authorize(const CasePtr& open, const Verdict& otherwise);
  void wait(const CasePtr& open, const Verdict& otherwise);
  void forward(const CasePtr& open, const std::string& owner, const Verdict& otherwise);
  void answer(const Case& open, const Verdict& verdict);

  Live& live_;
  Questions* questions_;
  Metrics& metrics_;
};

}  // namespace allot
