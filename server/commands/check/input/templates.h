#pragma once

#include <string_view>

#include "server/manifests/manifests.h"

namespace allot {

// Whether the text has a variable that some tool fills in before a cluster sees it: ${NAME}, $(NAME) or {{ name }}.
bool has_placeholder(std::string_view text);

// Whether a file's text has Go's or Jinja's template syntax where YAML needs a key or a value.
bool is_text_template(std::string_view text);

bool is_openshift_template(const Manifest& manifest);

// Visits the objects of an OpenShift Template, with its parameters' defaults filled in. A required parameter with no
// default stays a placeholder. Throws BadInput.
void read_openshift_template(const Manifest& manifest, const ManifestVisitor& visit);

}  // namespace allot
