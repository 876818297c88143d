#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "server/kube/client.h"
#include "server/replica/live.h"

namespace allot {

// The two things that a review may have to ask the API server. Each callback runs once, on another thread, in little
// more than a second. Call these without the lock.
class Questions {
 public:
  using Answer = std::function<void(std::optional<bool>)>;  // Nothing if the API server did not say.

  Questions(Live& live, ApiServer& server);

  // Puts a Namespace that the watch has not shown yet into the state. Answers whether it exists.
  void fetch_namespace(std::string name, Answer answer);

  // `user_info` is a review's, as JSON.
  void may_edit_cluster_quotas(std::string user_info, Answer answer);

  // No callback runs after this.
  void stop() { threads_.clear(); }

 private:
  struct Question {
    std::function<bool(Client&, std::chrono::milliseconds timeout)> ask;
    Answer answer;
    Instant deadline;
  };

  void enqueue(decltype(Question::ask) ask, Answer answer);
  void work(ApiServer& server, const std::stop_token& stop);

  Live& live_;
  std::mutex mutex_;
  std::condition_variable_any queued_;
  std::deque<Question> queue_;  // No longer than the number of connections.
  std::vector<std::jthread> threads_;
};

}  // namespace allot
