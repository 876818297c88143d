#pragma once

#include <algorithm>
#include <chrono>

#include "admission/base/time.h"

// The times that the drivers of a Replica keep: those of `allot serve`, and those of the simulation.
namespace allot::timing {

using std::chrono::milliseconds;

// The pause after a failed call for the Lease starts at the first, and doubles up to the second.
inline constexpr milliseconds first_lease_retry{50};
inline constexpr milliseconds longest_lease_retry{500};

inline Duration lease_timeout(Duration lease_duration) {
  return std::max<Duration>(lease_duration / 4, std::chrono::seconds(1));
}

// Flow control may hold a request in its queue for a quarter of the API server's limit of 60 s.
inline constexpr std::chrono::seconds watch_head_timeout{20};
inline constexpr std::chrono::seconds lookup_timeout{5};
inline constexpr milliseconds lookup_interval{250};

// A follower that is not the standby offers itself this often.
inline constexpr milliseconds offer_interval{500};
inline constexpr milliseconds pause_without_leader{100};
// Long enough for a new connection, which takes two more round trips. A standby notices silence sooner.
inline constexpr std::chrono::seconds poll_timeout{2};
// The leader and its standby look this often whether the other is late.
inline constexpr milliseconds check_interval{100};
// It is also the least time between two probes of a standby's port.
inline constexpr milliseconds probe_timeout{500};

// A review that waits is ruled on again after a pause, which starts at zero and grows by this function.
inline Duration longer_wait(Duration last) { return std::clamp<Duration>(2 * last, milliseconds(4), milliseconds(50)); }
// A review that awaits the standby looks again this often, and gives up in time for the API server's limit of 3 s.
inline constexpr milliseconds confirmation_interval{100};
inline constexpr milliseconds last_confirmation{2700};

}  // namespace allot::timing
