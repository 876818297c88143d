#include "server/replica/chore.h"

#include <optional>

#include "server/system/backoff.h"
#include "server/system/trouble_log.h"

namespace allot {

std::jthread start_chore(ApiServer& server, std::string purpose, std::function<Duration(Client&)> step) {
  return std::jthread([&server, purpose = std::move(purpose), step = std::move(step)](const std::stop_token& stop) {
    Client client(server, stop);
    Backoff backoff(std::chrono::milliseconds(100), std::chrono::seconds(1));
    TroubleLog trouble(log::Level::warn);
    for (Duration pause{}; sleep_for(stop, pause);) {
      try {
        pause = step(client);
        backoff.reset();
        trouble.clear();
      } catch (const std::exception& error) {
        const auto* api_error = dynamic_cast<const ApiError*>(&error);
        if (!stop.stop_requested())
          trouble.report(root_cause(error), fmt::format("cannot {}: {}", purpose, error.what()));
        pause = backoff.next(api_error != nullptr ? api_error->retry_after() : std::chrono::seconds());
      }
    }
  });
}

}  // namespace allot
