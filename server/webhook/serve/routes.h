#pragma once

#include <atomic>
#include <list>

#include "server/webhook/certificates/certificates.h"
#include "server/webhook/serve/webhook.h"

namespace allot {

// What each path answers. Thread-safe. Shut the loops down before destroying it.
class Routes {
 public:
  struct Options {
    ApiServer* cluster = nullptr;
    // Only a client with a trusted certificate may have a review judged or read usage.
    bool verify_clients = false;
    std::vector<Executor> serving;
    Executor background;
  };

  Routes(Live& live, Certificates& certificates, const Options& options);

  Task<Answer> answer(const Request& request);
  void go_unready() { stopping_ = true; }

 private:
  Task<Answer> answer_standby(const Request& request);
  Task<Answer> answer_metrics(bool with_usage);
  Answer answer_readiness();

  Live& live_;
  Certificates& certificates_;
  const Options options_;
  Worker worker_{options_.background};
  Metrics metrics_;
  std::list<std::pair<Executor, Webhook>> webhooks_;
  std::atomic<int> scrapes_ = 0;
  std::atomic<bool> stopping_ = false;
};

}  // namespace allot
