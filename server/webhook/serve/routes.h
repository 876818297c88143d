#pragma once

#include <atomic>
#include <list>

#include "server/webhook/certificates/certificates.h"
#include "server/webhook/serve/registration/review_paths.h"
#include "server/webhook/serve/scrapers.h"
#include "server/webhook/serve/webhook.h"

namespace allot {

// What each path answers. Thread-safe. Shut the loops down before destroying it.
class Routes {
 public:
  struct Options {
    ApiServer* cluster = nullptr;
    // Only a client with a trusted certificate may have a review judged.
    bool verify_clients = false;
    std::vector<Executor> serving;
    Executor background;
    Executor work;  // For large reviews and forecasts.
    // If set, only replicas and those who know one of these paths may have a review judged.
    ReviewPaths* review_paths = nullptr;
  };

  Routes(Live& live, Certificates& certificates, const Options& options);

  // With `review_paths`, every request must pass this first.
  Task<std::optional<Answer>> screen(const Request& request);
  Task<Answer> answer(const Request& request);
  std::optional<Answer> answer_overload(const Request& request);
  void go_unready() { stopping_ = true; }

 private:
  Webhook& webhook_of_this_thread();
  bool is_for_review(std::string_view path) const;
  Task<Answer> answer_standby(const Request& request);
  Task<Answer> answer_metrics(const Request& request);
  Task<std::string> render_metrics(bool is_trusted, std::string authorization);
  Answer answer_readiness();

  Live& live_;
  Certificates& certificates_;
  const Options options_;
  Worker worker_{options_.work};
  Metrics metrics_;
  std::optional<Scrapers> scrapers_;  // For the background thread.
  std::list<std::pair<Executor, Webhook>> webhooks_;
  std::atomic<int> scrapes_ = 0;
  std::atomic<bool> stopping_ = false;
};

}  // namespace allot
