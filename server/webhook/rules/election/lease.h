#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "quota/ledger/handover.h"

namespace allot {

// The Lease `allot`, as far as allot reads and writes it.
struct Lease {
  // The API server takes 256 KiB of annotations.
  static constexpr std::size_t max_handover_bytes = 240 << 10;

  std::string resource_version;  // Empty for one that is yet to be created.
  std::string uid;               // Without it, the API server would take a write to a deleted Lease as a create.
  std::string holder;            // ADDRESS_ID. Empty once released.
  std::chrono::seconds duration{};
  std::string acquire_time;
  std::int64_t transitions = 0;
  Duration commit_window{};        // The holder's, which its successor must wait out.
  std::string standby;             // The session whose standby may take over at once.
  std::uint64_t write_number = 0;  // By which the holder knows a write of its own that got no answer.

  // A clean release leaves a handover. Leadership uses the value and the API server stores the text. The functions
  // below turn one into the other, which takes too long to be done under the lock.
  std::shared_ptr<const Handover> handover;
  std::string handover_text;
  std::string handover_fault;  // Why the text cannot be read.
};

// The text stays empty if the handover cannot be made to fit.
Lease with_handover_written(Lease lease, Instant now);
Lease with_handover_read(Lease lease, Instant now);

inline std::string address_in(const std::string& identity) { return identity.substr(0, identity.rfind('_')); }

}  // namespace allot
