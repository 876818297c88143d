#pragma once

#include "server/manifests/event.h"
#include "server/manifests/text_input.h"

namespace allot {

// Reads the rest of `input` as YAML documents, with scalars typed and aliases expanded. Throws BadLine.
void read_yaml_events(TextInput& input, const EventSink& sink);

}  // namespace allot
