#pragma once

#include <functional>
#include <optional>
#include <string>

#include "server/system/backoff.h"
#include "server/system/signal.h"
#include "server/system/trouble_log.h"

namespace allot {

// Something that is done again and again.
struct Chore {
  // Returns the pause before the next step, or nothing to end.
  using Step = std::function<Task<std::optional<Duration>>()>;

  std::string purpose;  // Trouble is logged as "cannot <purpose>: <cause>". Empty if the step logs its own.
  Step step;
  Backoff backoff{std::chrono::milliseconds(100), std::chrono::seconds(1)};
  TroubleLog trouble{log::Level::warn};
  Signal* wake = nullptr;  // Ends a pause early.
};

// A step that throws is retried with back-off, on top of what the server asked for.
void start_chore(const Executor& executor, Chore chore);

}  // namespace allot
