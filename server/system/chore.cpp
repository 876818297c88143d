#include "server/system/chore.h"

#include "server/system/loop.h"

namespace allot {
namespace {

Task<> keep_doing(std::unique_ptr<Chore> chore) {
  Signal never;
  Signal& wake = chore->wake != nullptr ? *chore->wake : never;
  for (;;) {
    const std::uint64_t seen = wake.count();
    std::optional<Duration> pause;
    try {
      pause = co_await chore->step();
      chore->backoff.reset();
      chore->trouble.clear();
    } catch (const std::exception& error) {
      if (!chore->purpose.empty())
        chore->trouble.report(root_cause(error), fmt::format("cannot {}: {}", chore->purpose, error.what()));
      const auto* known = dynamic_cast<const Trouble*>(&error);
      pause = chore->backoff.next(known != nullptr ? known->retry_after() : std::chrono::seconds());
    }
    if (!pause) co_return;
    if (*pause > Duration::zero())
      co_await wake.wait(seen, *pause);
    else
      co_await next_turn();
  }
}

}  // namespace

void start_chore(const Executor& executor, Chore chore) {
  spawn(executor, keep_doing(std::make_unique<Chore>(std::move(chore))));
}

}  // namespace allot
