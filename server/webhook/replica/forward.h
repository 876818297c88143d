#pragma once

#include <optional>
#include <string>

#include "server/webhook/replica/live.h"
#include "server/webhook/replica/peers.h"

namespace allot {

// Sends a review to the leader that `ruling` names. Returns the AdmissionReview to answer with, or nothing if the case
// must be ruled on again.
Task<std::optional<std::string>> forward_review(Live& live, Peers& peers, Case& open, const Ruling& ruling,
                                                std::string_view body);

}  // namespace allot
