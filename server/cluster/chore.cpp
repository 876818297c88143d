#include "server/cluster/chore.h"

#include <optional>

#include "server/kube/backoff.h"
#include "server/log.h"

namespace allot {

std::jthread start_chore(ApiServer& server, std::string purpose, std::function<Duration(Client&)> step) {
  return std::jthread([&server, purpose = std::move(purpose), step = std::move(step)](const std::stop_token& stop) {
    Client client(server, stop);
    Backoff backoff(std::chrono::milliseconds(100), std::chrono::seconds(1));
    std::optional<int> reported_status;
    for (Duration pause{}; sleep_for(stop, pause);) {
      try {
        pause = step(client);
        backoff.reset();
        reported_status.reset();
      } catch (const std::exception& error) {
        const auto* api_error = dynamic_cast<const ApiError*>(&error);
        const int status = api_error != nullptr ? api_error->status() : 0;
        if (std::exchange(reported_status, status) != status && !stop.stop_requested())
          log::warn("cannot {}: {}", purpose, error.what());
        pause = backoff.next(api_error != nullptr ? api_error->retry_after() : std::chrono::seconds());
      }
    }
  });
}

}  // namespace allot
