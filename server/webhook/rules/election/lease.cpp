#include "server/webhook/rules/election/lease.h"

#include "admission/base/bad_input.h"

namespace allot {

Lease with_handover_written(Lease lease, Instant now) {
  if (lease.handover)
    lease.handover_text = write_handover_within(*lease.handover, now, Lease::max_handover_bytes).value_or("");
  lease.handover.reset();
  return lease;
}

Lease with_handover_read(Lease lease, Instant now) {
  if (lease.handover_text.empty()) return lease;
  try {
    lease.handover = std::make_shared<Handover>(read_handover(lease.handover_text, now));
  } catch (const BadInput& error) {
    lease.handover_fault = error.what();
  }
  return lease;
}

}  // namespace allot
