#pragma once

#include "server/webhook/rules/registration/entry_keeper.h"

namespace allot {

// How allot keeps its own entries in the webhook configuration.
struct RegistrationOptions {
  bool is_on = false;  // Otherwise someone registers allot by hand, and anyone may post a review.
  WebhookTarget target;
  EntrySettings entries;
  Duration secret_lifetime = EntryKeeper::default_secret_lifetime;
};

// Reads SERVICE:PORT or https://HOST:PORT into `target`. Throws BadInput.
void read_webhook_target(std::string_view text, WebhookTarget& target);

}  // namespace allot
