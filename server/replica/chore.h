#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <thread>

#include "admission/base/time.h"
#include "server/kube/client.h"

namespace allot {

// Runs `step` on a thread and a connection of its own, again and again, after the pause that it returns. A step that
// throws is retried with back-off. Its trouble is logged as "cannot <purpose>: <cause>".
std::jthread start_chore(ApiServer& server, std::string purpose, std::function<Duration(Client&)> step);

}  // namespace allot
