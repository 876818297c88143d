#pragma once

#include "server/manifests/event.h"
#include "server/manifests/line_notes.h"
#include "server/manifests/text_input.h"

namespace allot {

// Reads JSON objects for as long as one comes next, and leaves the rest. Throws BadLine.
void read_json_events(TextInput& input, LineNotes& notes, const EventSink& sink);

}  // namespace allot
