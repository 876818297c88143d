#pragma once

#include "server/manifests/event.h"
#include "server/manifests/line_notes.h"
#include "server/manifests/text_input.h"

namespace allot {

// Bytes that are neither UTF-8 nor UTF-16, or a control character.
class NotText : public BadLine {
 public:
  using BadLine::BadLine;
};

// Reads the rest of `input` as YAML documents, with scalars typed and aliases expanded. Throws BadLine.
void read_yaml_events(TextInput& input, LineNotes& notes, const EventSink& sink);

}  // namespace allot
