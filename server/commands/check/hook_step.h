#pragma once

#include <deque>

#include "server/commands/check/outcome.h"

namespace allot {

// Runs hooks of one phase, one after another, and leaves in the state what they leave behind. Test hooks leave nothing,
// and what would stop one is a warning. A Job that is no hook may be among them, if a later wave waits for it.
void run_hooks(std::vector<const Entry*> hooks, Hook::Phase phase, Judge& judge, Forecaster& forecaster,
               std::deque<Outcome>& outcomes);

}  // namespace allot
